import json

import click

from spamsvm.actions.info import describe
from spamsvm.cli.options import format_option, model_option
from spamsvm.cli.terminal import say
from spamsvm.errors import MissingClassError
from spamsvm.text import printable


@click.command()
@model_option
@format_option("json")
def info(model: str, form: str) -> None:
    """Show where the model is and what is in it.

    \b
    Example:
      spamsvm info --format json
    """
    facts = describe(model)
    if form == "json":
        click.echo(json.dumps(facts))
        return
    settings, trained = facts.pop("settings"), facts.pop("trained")
    for name, value in (facts | settings).items():
        if value is not None:
            shown = f"{value:.4g}" if isinstance(value, float) else printable(str(value))
            click.echo(f"{name.replace('_', ' '):16} {shown}")
    if not trained:
        has_both = facts["ham"] and facts["spam"]
        cause = (
            "run 'spamsvm train'" if has_both else MissingClassError(facts["ham"], facts["spam"])
        )
        say(f"There is no model yet: {cause}.")
