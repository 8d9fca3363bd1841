"""spamsvm info"""

import json

import click

from spamsvm.actions import info as describing
from spamsvm.cli.options import format_option, model_option
from spamsvm.cli.terminal import say, warn
from spamsvm.model.readiness import DIFFERENT_MAILBOXES
from spamsvm.text import printable

_SAID_IN_WORDS = ("trained", "ready", "expected_spam_caught", "outlook", "different_mailboxes")
_SHOWN_IF_ANY = ("doubted", "folders", "users")


@click.command()
@model_option
@format_option("json")
def info(model: str, form: str) -> None:
    """Say whether the filter is ready, and what is in it.

    \b
    Example:
      spamsvm info
    """
    facts = describing.info(model)
    if form == "json":
        click.echo(json.dumps(facts))
        return
    say(facts["outlook"])
    if facts["different_mailboxes"]:
        warn(DIFFERENT_MAILBOXES)
    click.echo()
    settings = facts.pop("settings")
    for name, value in (facts | settings).items():
        if value is None or name in _SAID_IN_WORDS or (name in _SHOWN_IF_ANY and not value):
            continue
        if name.endswith("_cutoff"):
            shown = (
                f"{value:+.3f} and above" if name == "spam_cutoff" else f"{-value:+.3f} and below"
            )
        else:
            shown = f"{value:.4g}" if isinstance(value, float) else printable(str(value))
        click.echo(f"{name.replace('_', ' '):16} {shown}")
