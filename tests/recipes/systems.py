"""Puts the recipes in place under a temporary folder, as a user would under /."""

import functools
import json
import os
import re
import shlex
import shutil
import socket
import sqlite3
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from server.harness import Server, wait_until
from support import require_program, run

RECIPES = Path(__file__).parents[2] / "recipes"
USER = "mail"  # stands in for the user and group spamsvm; every Debian system has it
KIM, JO = "kim@example.org", "jo@example.org"


def require(is_met, reason):
    if not is_met:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_mounts():
    can_mount = subprocess.run([require_program("unshare"), "--mount", "true"]).returncode == 0
    require(can_mount, "this needs a mount namespace, and none can be made here")


@functools.cache
def port_for(_root, _usual):
    return str(free_port())


def relocated(name, root):
    """A recipe's text, with its own paths moved below `root` and its user and port replaced."""
    text = (RECIPES / name).read_text()
    text = re.sub(
        r"(?:/run|/var/(?:lib|spool|backups)|/etc(?:/dovecot)?|/usr/local/bin)/spamsvm",
        rf"{root}\g<0>",
        text,
    )
    text = re.sub(r"(user=|-[og] )spamsvm", rf"\1{USER}", text)
    text = text.replace('["vmail"', '["nobody"')
    # Exim and Postfix's pipe run as USER. The server, which would too, runs as root here.
    text = text.replace('"Debian-exim"', f'"{USER}"')
    text = re.sub(r"(?<=inet:)spamsvm|(?<=--dest=)spamsvm|0\.0\.0\.0", "127.0.0.1", text)
    return re.sub("8894|11332|1783", lambda found: port_for(root, found[0]), text)


def furnish(root, model):
    root.chmod(0o755)
    shutil.copytree(model, root / "var/lib/spamsvm")
    (root / "home").mkdir()
    shutil.chown(root / "home", "nobody")
    return root


def install(name, root, folder):
    target = root / folder / Path(name).name
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(relocated(name, root))
    target.chmod((RECIPES / name).stat().st_mode & 0o111 | 0o644)
    return target


def start_as_systemd_would(root, *more):
    install("config.toml", root, "etc/spamsvm")
    unit = relocated("spamsvm.service", root)
    preparation, command = map(shlex.split, re.findall(r"(?m)^ExecStart\w*=\+?(.*)", unit))
    (root / "run/spamsvm").mkdir(parents=True, exist_ok=True)
    subprocess.run(preparation, check=True)
    return Server(root / "spamsvm.log", [*command[1:], *more], group=USER)


def taught(root):
    """How many ham and spam each user has taught."""
    lines = run("users", root / "var/lib/spamsvm", "--format", "json").stdout.splitlines()
    return {row["user"]: (row["ham"], row["spam"]) for row in map(json.loads, lines)}


def recorded_message(root, user):
    """What the server judged for this user, as its history has it."""
    model = root / "var/lib/spamsvm"
    wait_until(lambda: run("history", model, "--user", user, "--format", "json").stdout)
    with closing(sqlite3.connect(model / "history.sqlite")) as history:
        ((packed,),) = history.execute(
            "SELECT zlib FROM verdicts JOIN details USING (number) WHERE user = ?", [user]
        )
    return zlib.decompress(packed)


def inbox_of(root, user):
    return root / "home" / user.partition("@")[0] / "Maildir"


def new_kind_of_spam(number):
    return (
        b"From: sam@example.org\nTo: kim@example.org\nSubject: Seminar in your garden\n"
        b"Message-ID: <offer%d@example.org>\n\n"
        b"Our gazebo seminar comes to your garden this weekend, with dinner and a review of\n"
        b"the finest gazebos. The agenda is enclosed. Only %d gazebos are left.\n"
    ) % (number, number)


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
