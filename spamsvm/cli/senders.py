"""spamsvm senders allow, block, remove and list"""

import os
from collections.abc import Sequence

import click

from spamsvm.actions import senders as ruling
from spamsvm.cli import listing, options
from spamsvm.cli.terminal import progress_bars, say, warn
from spamsvm.errors import MailError
from spamsvm.stdin import standard_input
from spamsvm.store.automatic_rules import RuleChange
from spamsvm.text import printable

_MOST_NAMED, _MOST_PROBLEMS = 5, 50


def _rule_options(command: options.Function) -> options.Function:
    command = click.argument("given", metavar="[SENDER]...", nargs=-1)(command)
    return options.model_option(options.user_option("Only for this user's mail.")(command))


@click.group()
def senders() -> None:
    """Always or never let a sender's mail through.

    A SENDER is an address, or @domain, which covers its subdomains. With none, they are read from
    stdin: one a line, or a vCard, CSV or LDIF export of your contacts. `undo` takes a change
    back.

    \b
    Example:
      spamsvm senders allow kim@example.org @school.example
      spamsvm senders allow < contacts.vcf
    """


@senders.command()
@_rule_options
def allow(model: str, user: str, given: tuple[str, ...]) -> None:
    """Never junk these senders' mail, unless your server finds it forged.

    \b
    Example:
      spamsvm senders allow kim@example.org
    """
    _set(model, user, "allow", given, "Allowed")


@senders.command()
@_rule_options
def block(model: str, user: str, given: tuple[str, ...]) -> None:
    """Always junk these senders' mail.

    \b
    Example:
      spamsvm senders block @shop.example
    """
    _set(model, user, "block", given, "Blocked")


@senders.command()
@_rule_options
def remove(model: str, user: str, given: tuple[str, ...]) -> None:
    """Judge these senders' mail like any other again.

    \b
    Example:
      spamsvm senders remove @shop.example
    """
    _set(model, user, None, given, "Removed the rule for")


@senders.command("list")
@options.model_option
@options.user_option("List this user's own rules.")
@options.format_option("json", "csv")
def list_rules(model: str, user: str, form: str) -> None:
    """List the rules, also those that your corrections made.

    \b
    Example:
      spamsvm senders list
    """

    def line(row: listing.Row) -> str:
        start = f"{row['rule']:5}  {row['origin']:11}  {row['since']:%Y-%m-%d}"
        covers = f"  ({row['covers']})" if row["covers"] else ""
        return f"{start}  {printable(row['sender'] + covers)}"

    rows = (rule._asdict() for rule in ruling.rules(model, user))
    heading = f"{'rule':5}  {'origin':11}  {'since':10}  sender"
    listing.show(form, ruling.COLUMNS, rows, heading, line, "There are no rules for senders.")


def say_rule_changes(changes: Sequence[RuleChange]) -> None:
    if blocked := [change.address for change in changes if change.is_blocked]:
        say(
            f"Blocked {_named(blocked)}, for mail of the kind that you junked twice in a row. "
            "Rescuing one message, or 'spamsvm senders remove', lifts that."
        )
    if lifted := [change.address for change in changes if not change.is_blocked]:
        say(f"Lifted the block on {_named(lifted)}.")


def _set(model: str, user: str, rule: str | None, given: Sequence[str], verb: str) -> None:
    problems: list[str] = []
    if given in ((), ("-",)):
        given, problems = ruling.sorted_out(_piped()) if rule else (_piped(), [])
    if given:
        with progress_bars() as progress:
            _say_done(
                ruling.set_rules(model, rule, given, user=user, progress=progress), rule, verb
            )
    for problem in problems[:_MOST_PROBLEMS]:
        warn(problem)
    if problems:
        entries = f"{len(problems):,} entries were" if len(problems) > 1 else "1 entry was"
        raise MailError(f"{entries} left out; correct the list, and send it again")


def _say_done(done: ruling.Ruled, rule: str | None, verb: str) -> None:
    if done.changed:
        say(f"{verb} {_named(done.changed)}.")
    if done.unchanged and rule:
        say(f"{verb} already: {_named(done.unchanged)}.")
    elif done.unchanged:
        warn(
            f"there is no rule for {_named(done.unchanged)}; 'spamsvm senders list' shows them all"
        )


def _piped() -> list[str]:
    from spamsvm.mail.contacts import addresses_listed

    if os.isatty(0):
        raise click.UsageError("give a SENDER, or send a list of them to stdin")
    if not (found := addresses_listed(standard_input().read())):
        raise MailError(
            "stdin holds no address; send one a line, or a vCard, CSV or LDIF file of contacts"
        )
    return found


def _named(addresses: Sequence[str]) -> str:
    more = len(addresses) - _MOST_NAMED
    return printable(", ".join(addresses[:_MOST_NAMED])) + (
        f" and {more:,} more" if more > 0 else ""
    )
