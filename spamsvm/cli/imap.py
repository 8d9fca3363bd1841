"""spamsvm imap add, sync and watch. IMAPClient is imported only once one of them runs."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from spamsvm.cli import options
from spamsvm.cli.terminal import fitted, progress_bars, say, warn
from spamsvm.errors import SpamSVMError
from spamsvm.text import printable

if TYPE_CHECKING:
    from spamsvm.imap.setup.accounts import Account
    from spamsvm.imap.sync.session import Job
    from spamsvm.imap.wire.folders import Layout

_USES = {
    "sent": "not learned; replies to it are never moved",
    "junk": "learned as spam",
    "inbox": "watched; what you read, answer or flag is learned as good",
    "unsure": "unsure mail",
    "own": "learned as good mail",
    "trash": "not learned",
    "aside": "left alone",
}

_config_option = click.option(
    "--config",
    metavar="FILE",
    type=click.Path(readable=False),
    help="The accounts. Default: config.toml in your configuration directory.",
)
_judge_option = click.option(
    "--judge-inbox", is_flag=True, help="Also judge the mail that is already in the inbox."
)
_names_argument = click.argument("names", metavar="[ACCOUNT]...", nargs=-1)


def _pass_options(command: options.Function) -> options.Function:
    command = options.model_option(options.dry_run_option(_judge_option(command)))
    return _names_argument(_config_option(command))


@click.group()
def imap() -> None:
    """Filter the mail in an IMAP account.

    New spam is moved to Junk. You teach the filter by moving mail into Junk or out of it, from
    any device. It deletes nothing, and marks nothing read.

    \b
    Example:
      spamsvm imap add
      spamsvm imap watch
    """


@imap.command()
@click.argument("name", metavar="[ACCOUNT]", required=False)
@click.option("--host", metavar="NAME", help="The IMAP server. Asked for if not given.")
@click.option("--user", metavar="NAME", help="Your login. Asked for if not given.")
@click.option("--port", type=int, metavar="N", help="Default: 993, or 143 with --starttls.")
@click.option("--starttls", is_flag=True, help="Encrypt with STARTTLS, as port 143 needs.")
@click.option("--ca-file", metavar="FILE", help="The certificate of a private authority.")
@click.option(
    "--password-command",
    metavar="COMMAND",
    help="Prints the password. Default: ask for it, and keep it in the system's keyring.",
)
@click.option("--oauth2", is_flag=True, help="The command prints an OAuth 2 token.")
@click.option("--junk", metavar="FOLDER", help="Where spam goes. Default: found by itself.")
@click.option("--unsure", metavar="FOLDER", help="Where unsure mail goes. Default: it stays.")
@_config_option
@options.model_option
@options.dry_run_option
def add(name: str | None, config: str | None, model: str, dry_run: bool, **given: Any) -> None:
    """Set up an account, test it, and show its folders.

    ACCOUNT is a name of your choice. With the name of an account that exists, it tests that one,
    and asks again for a password that is kept in the keyring.

    \b
    Example:
      spamsvm imap add
      spamsvm imap add work --password-command 'pass show work/mail'
    """
    from spamsvm.imap.setup import accounts, passwords

    path = accounts.config_path(config)
    existing = {account.name: account for account in accounts.read_accounts(path)}
    table = {key: value for key, value in given.items() if value not in (None, False)}
    if name in existing and table:
        raise SpamSVMError(f"there is an account {name} already; change it in {path}")
    if name in existing:
        account = existing[name]
    else:
        account = accounts.account_from(name or _free_name(existing), _asked(table), path)
        _refuse_twin(account, existing)
    typed = "" if account.password_command else click.prompt("Password", hide_input=True)
    _test(account, typed, dry_run)
    if dry_run:
        say("The account works. Nothing was saved.")
        return
    if typed:
        passwords.keep_in_keyring(account, typed)
    if account.name not in existing:
        accounts.add_account(account.name, table, path)
    say(f"The account works, and is saved as {account.name} in {path}.")
    say("Next, run 'spamsvm imap watch'. It learns these folders, and then files new spam.")


@imap.command()
@_pass_options
@options.jobs_option
def sync(names: tuple[str, ...], config: str | None, **settings: Any) -> None:
    """Make one pass over the accounts, as from cron.

    The first pass only learns, and goes on where it was if it is stopped. Later ones learn from
    your moves and file new spam. It exits with 1 if anything could not be done.

    \b
    Example:
      spamsvm imap sync --dry-run
      spamsvm imap sync --judge-inbox
    """
    from spamsvm.imap.sync import passes

    has_failed = False
    for job in _jobs(names, config, **settings):
        try:
            passes.sync(job)
        except SpamSVMError as error:
            has_failed = True
            _tell(f"Error: {job.account.name}: {error}", err=True)
        has_failed |= bool(job.report.problems)
    sys.exit(has_failed)


@imap.command()
@_pass_options
def watch(names: tuple[str, ...], config: str | None, **settings: Any) -> None:
    """File new spam as it arrives, until stopped.

    It learns the accounts first, and connects again whenever a connection breaks. 'spamsvm
    history' shows what it did.

    \b
    Example:
      spamsvm imap watch
    """
    from spamsvm.imap.sync import watching

    was_stopped = watching.watch(_jobs(names, config, **settings))
    os._exit(0 if was_stopped else 1)  # Python's own shutdown is unsafe beside working threads


def _jobs(names: tuple[str, ...], config: str | None, model: str, **settings: Any) -> list[Job]:
    from spamsvm.imap.report import Report, Screen
    from spamsvm.imap.sync.session import Job

    screen = Screen(_tell, lambda text: _tell(f"Warning: {text}", err=True), progress_bars)
    return [Job(it, model, Report(it.name, screen), **settings) for it in _chosen(names, config)]


def _chosen(names: tuple[str, ...], config: str | None) -> list[Account]:
    from spamsvm.imap.setup import accounts

    path = accounts.config_path(config)
    known = {account.name: account for account in accounts.read_accounts(path)}
    if not known:
        raise SpamSVMError(
            f"there is no account such as [imap.home] in {path}; set one up with 'spamsvm imap add'"
        )
    if unknown := [name for name in names if name not in known]:
        raise SpamSVMError(f"there is no account {unknown[0]}; {path} has {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(names or known)]


def _tell(text: str, *, err: bool = False) -> None:
    """Shows one line. Mail is filtered even if nobody listens."""
    with suppress(OSError):
        click.echo(printable(text), err=err)


def _free_name(existing: dict[str, Account]) -> str:
    names = ("home", *(f"account{number}" for number in range(2, len(existing) + 3)))
    return next(name for name in names if name not in existing)


def _asked(table: dict[str, Any]) -> dict[str, Any]:
    """Fills in the settings that were not given as options."""
    is_asking = not {"host", "user"} <= table.keys()
    if "host" not in table:
        answer = click.prompt("IMAP server, such as imap.example.org").strip()
        host, _, port = answer.partition(":")
        table |= {"host": host, "port": int(port)} if port.isdecimal() else {"host": answer}
    if table.get("port") == 143:
        table["starttls"] = True
    if "user" not in table:
        table["user"] = click.prompt("User name, often your address").strip()
    if is_asking and "password_command" not in table:
        question = "A command that prints the password, or Enter to use the system's keyring"
        if command := click.prompt(question, default="", show_default=False).strip():
            table["password_command"] = command
    if "ca_file" in table:
        table["ca_file"] = os.path.abspath(os.path.expanduser(table["ca_file"]))
    return table


def _refuse_twin(account: Account, existing: dict[str, Account]) -> None:
    for other in existing.values():
        if (other.address, other.port) == (account.address, account.port):
            raise SpamSVMError(
                f"this account is set up already; 'spamsvm imap add {other.name}' tests it"
            )


def _test(account: Account, typed: str, dry_run: bool) -> None:
    from spamsvm.imap.setup.passwords import password_of
    from spamsvm.imap.wire.connection import Connection

    with Connection(account, lambda: typed or password_of(account)) as connection:
        layout = connection.layout()
        connection.open(layout.inbox)
        is_wanted = not (layout.junk or account.junk or dry_run) and sys.stdin.isatty()
        if is_wanted and click.confirm("There is no folder for spam. Make Junk?", default=True):
            connection.create("Junk")
            layout = connection.layout()
    _show(layout)


def _show(layout: Layout) -> None:
    width = min(36, max(len(folder.name) for folder in layout.folders.values()) + 2)
    for folder in layout.folders.values():
        use = _USES[folder.role] + "; new spam goes here" * (folder == layout.junk)
        click.echo(f"  {fitted(folder.name, width)}  {use}")
    for problem in layout.problems:
        warn(problem)
