"""Puts the recipes in place under a temporary folder, as a user would under /."""

import os
import re
import shlex
import socket
from pathlib import Path

import pytest
from server.harness import Server

RECIPES = Path(__file__).parents[2] / "recipes"
USER = "mail"  # stands in for the user and group spamsvm; every Debian system has it


def require(is_met, reason):
    if not is_met:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def relocated(name, root):
    """A recipe's text, with its own paths moved below `root` and its user replaced."""
    text = (RECIPES / name).read_text()
    text = re.sub(r"(?:/run|/var/lib|/etc/dovecot|/usr/local/bin)/spamsvm", rf"{root}\g<0>", text)
    return text.replace("user=spamsvm", f"user={USER}")


def install(name, root, folder):
    target = root / folder / Path(name).name
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(relocated(name, root))
    target.chmod((RECIPES / name).stat().st_mode & 0o111 | 0o644)
    return target


def start_as_systemd_would(root):
    (command,) = re.findall(r"(?m)^ExecStart=(.*)", relocated("spamsvm.service", root))
    (root / "run/spamsvm").mkdir(parents=True, exist_ok=True)
    return Server(root / "spamsvm.log", shlex.split(command)[1:], group=USER)


def make_maildir(path):
    for folder in ("cur", "new", "tmp", ".Junk/cur", ".Junk/new", ".Junk/tmp"):
        (path / folder).mkdir(parents=True)


def mail_in(folder):
    paths = [*folder.glob("cur/*"), *folder.glob("new/*")]
    return [path.read_bytes() for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns)]


def holds(folder, *messages):
    """Whether a Maildir folder has these messages, whole and in order, below any added fields."""
    found = mail_in(folder)
    return len(found) == len(messages) and all(map(bytes.endswith, found, messages))


def sent_by(address, raw):
    return re.sub(rb"(?m)^From: .*", b"From: " + address, raw, count=1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
