"""spamsvm service install and remove: the user's systemd unit."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click
import platformdirs

from spamsvm.cli import options
from spamsvm.cli.imap import config_option
from spamsvm.cli.terminal import say
from spamsvm.errors import SpamSVMError

if TYPE_CHECKING:
    from spamsvm.imap.setup.accounts import Account

_NAME = "spamsvm.service"
_EARLIER_NAMES = ("spamsvm-imap.service", "spamsvm-web.service")  # which release 0.3 installed
_MARK = "# Written by 'spamsvm service install'. Keep your changes with 'systemctl --user edit'.\n"
_UNIT = """\
[Unit]
Description=spamsvm spam filter for IMAP accounts, and its page

[Service]
ExecStart={command}
Restart=on-failure
RestartSec=30
Nice=5

[Install]
WantedBy=default.target
"""
_START_SECONDS = 10


@click.group()
def service() -> None:
    """Keep the filter running in the background, with systemd.

    \b
    Example:
      spamsvm service install
    """


@service.command()
@config_option
@options.model_option
@options.dry_run_option
def install(config: str | None, model: str, dry_run: bool) -> None:
    """Watch your accounts and serve the page, from now on and after each login.

    It takes up new accounts by itself, and you can add them on the page.

    \b
    Example:
      spamsvm service install
    """
    from spamsvm.imap.setup import accounts

    path = os.path.abspath(accounts.config_path(config))
    watched, unit = accounts.read_accounts(path), _unit(os.path.abspath(model), path)
    if dry_run:
        click.echo(f"# {_path_of(_NAME)}\n{unit}")
        return
    if not shutil.which("systemctl"):
        raise SpamSVMError(
            "this system has no systemd; have it start 'spamsvm web --watch', or run "
            "'spamsvm imap sync' from cron"
        )
    _refuse_foreign(_NAME)
    _uninstall(_EARLIER_NAMES)
    accounts.write_file(_path_of(_NAME), os.fsencode(_MARK + unit))
    say(f"Wrote {_path_of(_NAME)}.")
    for step in (["daemon-reload"], ["enable", _NAME], ["restart", _NAME]):
        if failure := _failure_of(*step):
            raise SpamSVMError(
                f"systemd did not start it ({failure}); run 'loginctl enable-linger', log in as "
                "this user and not through su or sudo, and try again"
            )
    _require_running(model, watched)
    for account in watched:
        _require_password(account)
    if watched:
        say("It is running. 'spamsvm imap status' says what it does, and gives the page's link.")
    else:
        say("It is running, with no account. Add one on the page: 'spamsvm web --link'.")
    say("It stops when you log out. To keep it running, run 'loginctl enable-linger' once.")
    if not all(account.password_command or account.secret_file for account in watched):
        say("After a restart it waits until you log in, since that unlocks the keyring.")


@service.command()
@options.model_option
def remove(model: str) -> None:
    """Stop the service. Your accounts and all that was learned stay.

    \b
    Example:
      spamsvm service remove
    """
    _refuse_foreign(_NAME)
    if not any(map(_is_ours, names := (_NAME, *_EARLIER_NAMES))):
        say("The service is not installed.")
    elif failure := _uninstall(names):
        say(f"The service is removed. If it runs, it goes on until you log out ({failure}).")
    else:
        say("The service is stopped and removed. Your mail is no longer filtered.")


def _uninstall(names: Sequence[str]) -> str | None:
    """Removes those of the units that this command wrote. Returns what went wrong."""
    if not (ours := list(filter(_is_ours, names))):
        return None
    failure = _failure_of("disable", "--now", *ours)
    for name in ours:
        link = os.path.join(os.path.dirname(_path_of(name)), "default.target.wants", name)
        for path in filter(os.path.lexists, (link, _path_of(name))):
            os.unlink(path)
    _failure_of("daemon-reload")
    return failure


def _require_running(model: str, watched: Sequence[Account]) -> None:
    """systemd calls a start a success as soon as there is a process, however soon that ends."""
    from spamsvm.imap.status import status_of

    for second in range(_START_SECONDS):
        time.sleep(1)
        if _failure_of("is-active", _NAME):
            raise SpamSVMError(
                f"the service stopped as soon as it had started; 'journalctl --user -u {_NAME}' "
                "says why, such as that another program has the page's port"
            )
        if second > 1 and all(status_of(model, account.name).watching for account in watched):
            return


def _require_password(account: Account) -> None:
    """A service has no terminal, and lacks the variables that your shell sets."""
    from spamsvm.imap.setup.secrets import run_password_command

    if not account.password_command:
        return
    lines = _systemctl("show-environment").stdout.splitlines()
    variables = {name: _unquoted(value) for name, _, value in (it.partition("=") for it in lines)}
    try:
        run_password_command(
            account,
            env=variables,
            cwd=os.path.expanduser("~"),
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
    except SpamSVMError as error:
        raise SpamSVMError(
            f"the service is installed, but cannot log in to {account.name}: there "
            f"{str(error).partition(';')[0]}; a service has no terminal and another PATH, so give "
            "the program's whole path and the variables that it needs, and run this again"
        ) from None


def _unquoted(value: str) -> str:
    """systemctl writes a value with special characters as $'...', with the escapes of C."""
    if not value.startswith("$'"):
        return value
    return os.fsdecode(os.fsencode(value[2:-1]).decode("unicode_escape").encode("latin-1"))


def _unit(model: str, config: str) -> str:
    """-P keeps a folder called spamsvm in the home directory from being imported."""
    words = [_quoted(sys.executable), "-P", "-m", "spamsvm", "web", "--watch"]
    arguments = ["--model", model, "--config", config]
    words += [_quoted(argument.replace("$", "$$")) for argument in arguments]
    return _UNIT.format(command=" ".join(words))


def _quoted(word: str) -> str:
    """By the rules of systemd.syntax(7)."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(word.replace("%", "%%"))
    )
    return f'"{"".join(plain)}"'


def _path_of(name: str) -> str:
    return os.path.join(platformdirs.user_config_dir("systemd"), "user", name)


def _is_ours(name: str) -> bool:
    with suppress(FileNotFoundError), open(_path_of(name), "rb") as file:
        return file.readline() == _MARK.encode()
    return False


def _refuse_foreign(name: str) -> None:
    if os.path.exists(_path_of(name)) and not _is_ours(name):
        raise SpamSVMError(
            f"{_path_of(name)} was not written by this command; to let it take over, run "
            f"'systemctl --user disable --now {name}' and delete that file"
        )


def _systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["systemctl", "--user", *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", f"systemctl: {error.strerror}")


def _failure_of(*arguments: str) -> str | None:
    done = _systemctl(*arguments)
    return (done.stderr.strip() or f"status {done.returncode}") if done.returncode else None
