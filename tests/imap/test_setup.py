"""imap add, status and remove, and the service."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import keyring.backends.fail
import pytest
from click.testing import CliRunner
from imap.owner import printing
from imap.proxy import Proxy
from imap.servers import PASSWORD
from support import require_program, run, sample

from spamsvm.cli import service as service_command
from spamsvm.imap.errors import UnreachableError
from spamsvm.imap.setup import secrets
from spamsvm.imap.setup.accounts import Account, read_accounts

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
    (uid,) = kim.client.search(["UNSEEN", "SUBJECT", "for you to check"])
    kim.client.add_flags([uid], ["\\Flagged"])
    kim.sync("--judge-inbox")
    kim.client.move([uid], "Junk")
    kim.sync()
    for listing in ("samples", "history"):
        assert b"for you to check" not in run(listing, kim.model, "--format", "json").stdout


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


SYSTEMCTL = """#!/bin/sh
echo "$@" >> "$0.log"
case $2 in
show-environment) echo PATH=/usr/bin:/bin; printf '%s\\n' "GREETING=\\$'a\\\\x20b'" ;;
is-active) test ! -e "$0.crashes" ;;
esac
"""


@pytest.fixture
def systemctl(monkeypatch, tmp_path):
    """Takes the place of the real one, which would start things, and returns what it was asked."""
    program = tmp_path / "bin/systemctl"
    program.parent.mkdir()
    program.write_text(SYSTEMCTL)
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
    config.write_text("")
    units.mkdir(parents=True)
    mark = (
        "# Written by 'spamsvm service install'. Keep your changes with 'systemctl --user edit'.\n"
    )
    (units / "spamsvm-imap.service").write_text(mark)
    assert "ExecStart" in service("install", "--config", config, "--dry-run")
    assert "loginctl enable-linger" in service("install", "--config", config)
    assert "disable --now spamsvm-imap.service" in systemctl()
    assert "--user enable spamsvm.service" in systemctl()

    environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), "SYSTEMD_LOG_LEVEL": "debug"}
    line = [analyze, "--user", "verify", *units.iterdir()]
    dump = subprocess.run(line, capture_output=True, text=True, env=environment, check=True).stdout
    assert r'/ä \"b\" 100% \$\$HOME.toml"' in dump  # the last dollar is undone at the start

    service("remove")
    assert "--user disable --now spamsvm.service" in systemctl() and not list(units.iterdir())
    (units / "spamsvm.service").write_text("# my own\n")
    assert "not written by this command" in service("install", "--config", config, status=1)
    assert (units / "spamsvm.service").read_text() == "# my own\n"


def test_install_notices_a_service_that_cannot_work(systemctl, tmp_path, monkeypatch):
    def install(command):
        config.write_text(f"[imap.a]\nhost='127.0.0.1'\nuser='k'\npassword_command='''{command}'''")
        done = CliRunner().invoke(service_command.service, ["install", "--config", str(config)])
        return str(done.exception or "")

    config = tmp_path / "config.toml"
    monkeypatch.setattr(service_command.time, "sleep", lambda _: None)
    monkeypatch.setenv("ONLY_IN_THE_SHELL", "word")
    assert install('test "$GREETING" = "a b" && echo word') == ""
    assert "cannot log in to a" in install("echo $ONLY_IN_THE_SHELL")
    (tmp_path / "bin/systemctl.crashes").touch()
    assert "journalctl" in install("echo word")


def test_a_keyring_that_starts_later_is_found(monkeypatch, vault):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    account = Account("a", "127.0.0.1", "kim")
    monkeypatch.setattr(keyring.core, "_keyring_backend", None)
    secrets.keep_secret(account, "word")
    keyring.set_keyring(keyring.backends.fail.Keyring())  # what the library chose at boot
    with pytest.raises(UnreachableError):
        secrets.read_secret(account)
    assert secrets.read_secret(account) == "word"


@pytest.mark.parametrize(
    ("refused", "unsure"), [(rb'CREATE "Unsure', "Folders/Unsure"), (b"CREATE", "")]
)
def test_a_refused_folder_does_not_end_the_set_up(new_owner, refused, unsure):
    kim = new_owner().fill()
    kim.add("Folders.Work", [])
    kim.config.unlink()
    keyboard, terminal = pty.openpty()
    with Proxy(kim.server) as proxy, open(keyboard, "wb", 0) as typing, open(terminal) as stdin:
        proxy.refuse(refused, b"NO operation not allowed")
        line = kim.line("add", "--host", f"127.0.0.1:{proxy.port}", "--user", kim.user)
        line += ["--ca-file", kim.server.certificate, "--password-command", printing(PASSWORD)]
        typing.write(b"\n")
        done = subprocess.run(line, stdin=stdin, capture_output=True, check=True, timeout=60)
    assert read_accounts(str(kim.config))[0].unsure == unsure
    assert (b"cannot make the folder" in done.stderr) == (not unsure)
    assert b"there is no folder" not in done.stderr
