"""spamsvm service install and remove: the user's systemd units."""

import os
import shutil
import subprocess
import sys

import click
import platformdirs

from spamsvm.cli import options
from spamsvm.cli.imap import config_option
from spamsvm.cli.terminal import say
from spamsvm.errors import SpamSVMError

_IMAP, _WEB = "spamsvm-imap.service", "spamsvm-web.service"
_MARK = "# Written by 'spamsvm service install'. Keep your changes with 'systemctl --user edit'.\n"
_UNIT = """\
[Unit]
Description={description}

[Service]
ExecStart={command}
# Status 1 means that only you can help, as with a refused password, and trying that again and
# again could lock the account.
Restart=on-failure
RestartPreventExitStatus=1 2
RestartSec=30
Nice=5

[Install]
WantedBy=default.target
"""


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

    Run it again after you add, change or remove an account.

    \b
    Example:
      spamsvm service install
    """
    from spamsvm.imap.setup import accounts

    path = os.path.abspath(accounts.config_path(config))
    watched = accounts.chosen_accounts((), path)
    units = _units(os.path.abspath(model), path)
    if dry_run:
        click.echo("\n".join(f"# {_path_of(name)}\n{text}" for name, text in units.items()))
        return
    if not shutil.which("systemctl"):
        raise SpamSVMError(
            "this system has no systemd; have it start 'spamsvm imap watch', or run "
            "'spamsvm imap sync' from cron"
        )
    for name in units:
        _refuse_foreign(name)
    for name, text in units.items():
        accounts.write_file(_path_of(name), os.fsencode(_MARK + text))
        say(f"Wrote {_path_of(name)}.")
    for step in (["daemon-reload"], ["enable", *units], ["restart", *units]):
        if failure := _systemctl(*step):
            raise SpamSVMError(
                f"systemd did not start it ({failure}); run 'loginctl enable-linger', log in as "
                "this user and not through su or sudo, and try again"
            )
    say("It is running. 'spamsvm imap status' says what it does, and gives the page's link.")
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
    if not (names := [name for name in (_IMAP, _WEB) if os.path.lexists(_path_of(name))]):
        say("The service is not installed.")
        return
    for name in names:
        _refuse_foreign(name)
    failure = _systemctl("disable", "--now", *names)
    for name in names:
        link = os.path.join(os.path.dirname(_path_of(name)), "default.target.wants", name)
        for path in filter(os.path.lexists, (link, _path_of(name))):
            os.unlink(path)
    _systemctl("daemon-reload")
    if failure:
        say(f"The service is removed. If it runs, it goes on until you log out ({failure}).")
    else:
        say("The service is stopped and removed. Your mail is no longer filtered.")


def _units(model: str, config: str) -> dict[str, str]:
    watch = ["imap", "watch", "--model", model, "--config", config]
    return {
        _IMAP: _unit("spamsvm spam filter for IMAP accounts", watch),
        _WEB: _unit("spamsvm's page", ["web", "--model", model]),
    }


def _unit(description: str, arguments: list[str]) -> str:
    """-P keeps a folder called spamsvm in the home directory from being imported."""
    words = [_quoted(sys.executable), "-P", "-m", "spamsvm"]
    words += [_quoted(argument.replace("$", "$$")) for argument in arguments]
    return _UNIT.format(description=description, command=" ".join(words))


def _quoted(word: str) -> str:
    """By the rules of systemd.syntax(7)."""
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(word.replace("%", "%%"))
    )
    return f'"{"".join(plain)}"'


def _path_of(name: str) -> str:
    return os.path.join(platformdirs.user_config_dir("systemd"), "user", name)


def _refuse_foreign(name: str) -> None:
    path = _path_of(name)
    if os.path.exists(path):
        with open(path, "rb") as file:
            if file.readline() != _MARK.encode():
                raise SpamSVMError(
                    f"{path} was not written by this command; to let it take over, run "
                    f"'systemctl --user disable --now {name}' and delete that file"
                )


def _systemctl(*arguments: str) -> str | None:
    """Returns what went wrong."""
    try:
        done = subprocess.run(
            ["systemctl", "--user", *arguments], capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        return f"systemctl: {error.strerror}"
    return (done.stderr.strip() or f"status {done.returncode}") if done.returncode else None
