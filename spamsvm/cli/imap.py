"""The commands of `spamsvm imap`. IMAPClient is imported only once one of them connects."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from spamsvm.cli import listing, options
from spamsvm.cli.terminal import progress_bars, say, warn
from spamsvm.errors import ModelError, SpamSVMError
from spamsvm.text import printable

if TYPE_CHECKING:
    from spamsvm.imap.sync.session import Job

config_option = click.option(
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
    return _names_argument(config_option(command))


@click.group()
def imap() -> None:
    """Filter the mail in an IMAP account.

    New spam is moved to Junk. You teach the filter by moving mail into Junk or out of it, from
    any device. It deletes nothing, and marks nothing read.

    \b
    Example:
      spamsvm imap add kim@example.org
      spamsvm imap watch
    """


@imap.command()
@click.argument("name", metavar="[ADDRESS]", required=False)
@click.option("--host", metavar="NAME", help="The IMAP server. Default: found by itself.")
@click.option("--user", metavar="NAME", help="Your login. Default: the address.")
@click.option("--port", type=int, metavar="N", help="Default: 993, or 143 with --starttls.")
@click.option("--starttls", is_flag=True, help="Encrypt with STARTTLS, as port 143 needs.")
@click.option("--ca-file", metavar="FILE", help="The certificate of a private authority.")
@click.option(
    "--password-command",
    metavar="COMMAND",
    help="Prints the password. Default: ask for it, and keep it in the system's keyring.",
)
@click.option("--oauth2", is_flag=True, help="The command prints an OAuth 2 token.")
@click.option("--secret-file", metavar="FILE", help="Keep the secret here, not in the keyring.")
@click.option("--client-id", metavar="ID", help="Sign in by OAuth 2, with this app of your own.")
@click.option("--issuer", metavar="URL", help="Of the tokens, if not Google or Microsoft.")
@click.option(
    "--flow",
    type=click.Choice(["browser", "device"]),
    help="Sign in by a link, or by a code typed on any device. Default: what suits the provider.",
)
@click.option("--junk", metavar="FOLDER", help="Where spam goes. Default: found by itself.")
@click.option("--unsure", metavar="FOLDER", help="Where unsure mail goes. Default: it stays.")
@config_option
@options.model_option
@options.dry_run_option
def add(name: str | None, config: str | None, model: str, dry_run: bool, **given: Any) -> None:
    """Set up an account, test it, and show its folders.

    It finds the server from the address. In place of one you can give a name of your choice. For
    an account that exists, it tests it, and asks for its password or signs in again.

    \b
    Example:
      spamsvm imap add kim@example.org
      spamsvm imap add work --password-command 'pass show work/mail'
    """
    from spamsvm.cli.imap_add import add_account
    from spamsvm.imap.setup.accounts import config_path

    settings = {key: value for key, value in given.items() if value not in (None, False)}
    add_account(name, settings, config_path(config), dry_run)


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
        has_failed |= bool(job.report.problems) or job.report.has_asked
    sys.exit(has_failed)


@imap.command()
@_pass_options
def watch(names: tuple[str, ...], config: str | None, **settings: Any) -> None:
    """File new spam as it arrives, until stopped.

    It learns the accounts first, and tries again after whatever goes wrong. 'spamsvm
    history' shows what it did.

    \b
    Example:
      spamsvm imap watch
    """
    from spamsvm.imap.sync import watching

    status = watching.watch(_jobs(names, config, **settings))
    os._exit(status)  # Python's own shutdown is unsafe beside working threads


@imap.command()
@_names_argument
@config_option
@options.model_option
@options.format_option("json", "csv")
def status(names: tuple[str, ...], config: str | None, model: str, form: str) -> None:
    """Say when each account was last looked at, what it did today, and what is wrong.

    \b
    Example:
      spamsvm imap status
    """
    from spamsvm.actions import links
    from spamsvm.imap import status as accounts_status
    from spamsvm.imap.setup import accounts
    from spamsvm.model import readiness
    from spamsvm.model.model import Model

    held = accounts_status.held(model)
    rows = []
    for account in accounts.chosen_accounts(names, accounts.config_path(config)):
        row = accounts_status.status_of(model, account.name)._asdict()
        row["held"] = [it.request for it in held if it.account == account.name]
        row["problem"] = row["problem"] or next(iter(row["held"]), None)
        rows.append(row)
    if form == "table":
        for row in rows:
            _show_status(row)
        with suppress(ModelError):  # `doctor` names a damaged model
            say(readiness.outlook(Model(model).summary))
        if link := links.link(model):
            click.echo(f"See and correct what it did: {link}")
    else:
        listing.show(form, list(rows[0]), rows, "", str, "")


@imap.command()
@click.argument("held_id", metavar="ID")
@config_option
@options.model_option
def confirm(held_id: str, config: str | None, model: str) -> None:
    """Say yes to a question of 'imap status', so that the mail is learned.

    \b
    Example:
      spamsvm imap confirm 5e1f09ab
    """
    _settle(model, held_id, True, "are learned")


@imap.command()
@click.argument("held_id", metavar="ID")
@config_option
@options.model_option
def dismiss(held_id: str, config: str | None, model: str) -> None:
    """Say no to a question of 'imap status'. The mail stays where it is, and teaches nothing.

    \b
    Example:
      spamsvm imap dismiss 5e1f09ab
    """
    _settle(model, held_id, False, "teach nothing")


@imap.command()
@click.argument("name", metavar="ACCOUNT")
@config_option
@options.model_option
def remove(name: str, config: str | None, model: str) -> None:
    """Remove an account, its state and its secret. Its mail and what it taught stay.

    \b
    Example:
      spamsvm imap remove kim@example.org
    """
    from spamsvm.imap.setup.accounts import config_path
    from spamsvm.imap.status import remove_account

    account = remove_account(model, config_path(config), name, warn)
    if not account.host:
        say(f"{name} is not in {config_path(config)}, so only the notes of its folders are erased.")
        return
    say(f"Removed {name}. Its mail is untouched, and what the filter learned from it stays.")
    if not account.password_command:
        say("If you made an app password for it, or signed in, revoke that at your provider.")


def _settle(model: str, held_id: str, confirmed: bool, outcome: str) -> None:
    from spamsvm.imap.status import settle, status_of

    held = settle(model, held_id, confirmed)
    when = "now" if status_of(model, held.account).watching else "the next pass"
    say(f"From {when} on, those {held.messages:,} messages {outcome}.")


def _show_status(row: listing.Row) -> None:
    moment = row["last_pass"]
    looked = f"last looked at {moment:%Y-%m-%d %H:%M}" if moment else "never looked at"
    say(f"{row['account']}: {'watched' if row['watching'] else 'not watched'}, {looked}.")
    lines = [
        "Today: {ham:,} good, {unsure:,} unsure and {spam:,} spam; {probably_wanted:,} probably "
        "wanted in Junk; {corrected:,} corrected by you, {learned:,} learned.".format_map(row)
    ]
    if row["problem"] not in (None, *row["held"]):
        lines.append(f"Problem: {row['problem']}.")
    elif not row["watching"]:
        lines.append("Unless cron runs 'spamsvm imap sync', run 'spamsvm service install'.")
    for line in (*lines, *row["held"]):
        say(line, bullet="  ")


def _jobs(names: tuple[str, ...], config: str | None, model: str, **settings: Any) -> list[Job]:
    from spamsvm.imap.progress import published
    from spamsvm.imap.report import Report, Screen
    from spamsvm.imap.setup import accounts
    from spamsvm.imap.status import status_of
    from spamsvm.imap.sync.session import Job

    screen = Screen(_tell, lambda text: _tell(f"Warning: {text}", err=True), progress_bars)
    chosen = accounts.chosen_accounts(names, accounts.config_path(config))

    def screen_of(name: str) -> Screen:
        if settings["dry_run"] or status_of(model, name).last_pass:
            return screen
        return screen._replace(progress=lambda: published(model, name, progress_bars))

    return [Job(it, model, Report(it.name, screen_of(it.name)), **settings) for it in chosen]


def _tell(text: str, *, err: bool = False) -> None:
    """Shows one line. Mail is filtered even if nobody listens."""
    with suppress(OSError):
        click.echo(printable(text), err=err)
