"""imap add, status and remove, and the service."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from imap.owner import printing
from imap.servers import PASSWORD
from support import require_program, run, sample

from spamsvm.imap.setup.accounts import read_accounts

NO_TERMINAL = {"start_new_session": True}


@pytest.fixture
def new(new_owner):
    """An account that is not set up yet."""
    kim = new_owner().fill()
    kim.config.write_text("# mine\n")
    kim.adding = ["add", "--host", f"127.0.0.1:{kim.server.port}", "--user", kim.user]
    kim.trusting = [*kim.adding, "--ca-file", kim.server.certificate]
    return kim


def test_the_password_goes_to_the_keyring_and_leaves_with_the_account(new, vault):
    new.run(*new.trusting, stdin="wrong\n", status=1, **NO_TERMINAL)
    new.run(*new.trusting, "--dry-run", stdin=f"{PASSWORD}\n", **NO_TERMINAL)
    assert new.config.read_text() == "# mine\n" and not vault.exists()
    assert "new spam goes here" in new.run(*new.trusting, stdin=f"{PASSWORD}\n", **NO_TERMINAL)
    assert "set up already" in new.run(*new.trusting, status=1)
    assert "Learned 40 ham and 40 spam" in new.sync()
    written = [path for path in new.config.parent.rglob("*") if path.is_file()]
    assert not any("pä55".encode() in path.read_bytes() for path in written)
    (kept,) = new.model.glob("imap/*.sqlite")
    assert kept.stat().st_mode & 0o77 == 0 and b"example.org" not in kept.read_bytes()

    with new.watching():
        assert "being watched" in new.run("remove", "home", status=1)
    new.run("remove", "home")
    assert vault.read_text() == "{}" and not list(new.model.glob("imap/*"))
    assert new.config.read_text().strip() == "# mine" and len(new.labels()) == 80


def test_without_a_keyring_a_private_file_is_offered_before_the_password_is_asked(new):
    declined = new.run(*new.trusting, stdin="n\n", status=1, **NO_TERMINAL)
    assert "not encrypted" in " ".join(declined.split()) and "Password for" not in declined
    new.run(*new.trusting, stdin=f"y\n{PASSWORD}\n", **NO_TERMINAL)
    secret = Path(read_accounts(str(new.config))[0].secret_file)
    assert secret.stat().st_mode & 0o77 == secret.parent.stat().st_mode & 0o77 == 0
    new.sync()
    secret.chmod(0o644)
    assert "chmod 600" in new.sync(status=1)
    new.run("remove", "home")
    assert not secret.exists()


def test_a_bridge_is_trusted_by_its_fingerprint(new):
    adding = [*new.adding, "--password-command", printing(PASSWORD)]
    asking = ["x509", "-noout", "-fingerprint", "-sha256", "-in", new.server.certificate]
    fingerprint = subprocess.check_output(["openssl", *asking], text=True).split("=")[1].strip()
    assert fingerprint in new.run(*adding, stdin="n\n", status=1)
    new.run(*adding, stdin="y\n")
    new.sync()
    new.configure(ca_file=None, fingerprint=fingerprint[::-1], user="stranger")
    assert "not the one that you trusted" in new.sync(status=1)
    assert "stranger" not in (new.server.root / "log").read_text()


def test_on_a_terminal_it_offers_junk_and_a_folder_for_unsure_mail(new_owner):
    kim = new_owner("cyrus")
    kim.config.unlink()
    line = kim.line("add", "--host", f"127.0.0.1:{kim.server.port}", "--user", kim.user)
    line += ["--ca-file", kim.server.certificate, "--password-command", "echo any"]
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as typing, open(terminal) as stdin:
        typing.write(b"\n\n")
        subprocess.run(line, stdin=stdin, capture_output=True, check=True, timeout=60)
    assert kim.numbers("Junk") == kim.numbers("Unsure") == []
    assert read_accounts(str(kim.config))[0].unsure == "Unsure"


def test_the_digest_comes_once_a_period_and_is_neither_judged_nor_learned(kim):
    kim.configure(digest="daily")
    for number in (200, 201):
        kim.deliver("spam", number)
        kim.sync()
    kim.client.select_folder("INBOX")
    (uid,) = kim.client.search(["UNSEEN", "SUBJECT", "held back"])
    kim.client.add_flags([uid], ["\\Flagged"])
    kim.sync("--judge-inbox")
    kim.client.move([uid], "Junk")
    kim.sync()
    for listing in ("samples", "history"):
        assert b"held back" not in run(listing, kim.model, "--format", "json").stdout


def test_status_tells_of_today_and_of_a_problem_until_it_is_mended(new_owner):
    kim = new_owner().fill()
    assert "never looked at" in kim.run("status") and not kim.model.exists()
    kim.sync()
    kim.add("INBOX", [sample("spam", 200), sample("ham", 201)])
    kim.move(1, "INBOX", "Junk")
    kim.sync()
    row = kim.status()
    assert [row[it] for it in ("ham", "spam", "corrected", "problem")] == [1, 1, 1, None]
    kim.configure(password_command="echo wrong")
    kim.sync(status=1)
    assert "imap add home" in kim.status()["problem"] and "Problem:" in kim.run("status")
    assert kim.status()["last_pass"] == row["last_pass"]
    assert kim.run("status", "--format", "csv").startswith('"account","last_pass","watching"')
    kim.configure()
    kim.sync()
    assert kim.status()["problem"] is None


@pytest.fixture
def systemctl(monkeypatch, tmp_path):
    """Takes the place of the real one, which would start things, and returns what it was asked."""
    program = tmp_path / "bin/systemctl"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$@" >> "$0.log"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return lambda: program.with_name("systemctl.log").read_text()


def service(*arguments, status=0):
    line = [sys.executable, "-m", "spamsvm", "service", *arguments]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return " ".join((done.stdout + done.stderr).split())


def test_the_service_is_installed_and_removed(systemctl, tmp_path):
    analyze = require_program("systemd-analyze")
    config, units = tmp_path / 'ä "b" 100% $HOME.toml', tmp_path / "configuration/systemd/user"
    assert "imap add" in service("install", "--config", config, status=1)
    config.write_text('[imap.home]\nhost = "127.0.0.1"\nuser = "kim"\n')
    assert "ExecStart" in service("install", "--config", config, "--dry-run") and not units.exists()
    assert "loginctl enable-linger" in service("install", "--config", config)
    assert "--user enable spamsvm-imap.service spamsvm-web.service" in systemctl()

    environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}
    line = [analyze, "--user", "verify", *units.iterdir()]
    dump = subprocess.run(line, capture_output=True, text=True, env=environment, check=True).stdout
    assert r'/ä \"b\" 100% \$\$HOME.toml"' in dump  # the last dollar is undone at the start

    service("remove")
    assert "--user disable --now spamsvm-imap.service" in systemctl() and not list(units.iterdir())
    (units / "spamsvm-imap.service").write_text("# my own\n")
    assert "not written by this command" in service("install", "--config", config, status=1)
    assert (units / "spamsvm-imap.service").read_text() == "# my own\n"
