"""spamsvm backup, restore, export"""

from pathlib import Path

import click

from spamsvm.actions import backup as backing_up
from spamsvm.actions import export as exporting
from spamsvm.cli.options import model_option
from spamsvm.cli.terminal import progress_bars, say
from spamsvm.workers import default_jobs


@click.command()
@model_option
@click.argument("target", metavar="FILE", type=click.Path(dir_okay=False, readable=False))
def backup(model: str, target: str) -> None:
    """Write all that the filter was taught to one file.

    It can run at any time. The file holds your mail, so keep it private.

    \b
    Example:
      spamsvm backup ~/spamsvm.backup
    """
    ham, spam = backing_up.backup(model, target)
    say(f"Saved {ham:,} ham and {spam:,} spam in {target}.")


@click.command()
@model_option
@click.argument("source", metavar="FILE", type=click.Path(dir_okay=False, readable=False))
def restore(model: str, source: str) -> None:
    """Make the filter again from a backup.

    It works whatever state the model directory is in, and keeps the samples that were there.

    \b
    Example:
      spamsvm restore ~/spamsvm.backup
    """
    with progress_bars() as progress:
        done = backing_up.restore(model, source, default_jobs(), progress)
    say(f"Restored {done.ham:,} ham and {done.spam:,} spam.")
    if done.forgotten:
        say(f"Left out {done.forgotten:,} that you have forgotten since.")
    if done.kept:
        say(f"The samples from before are in {done.kept}; delete it when you no longer need it.")


@click.command()
@model_option
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def export(model: str, target: Path) -> None:
    """Write the samples to DIR/ham and DIR/spam, which `train` reads.

    Text is whole, but only the start of each attachment was stored. Users' own corrections go
    below DIR/users.

    \b
    Example:
      spamsvm export ~/samples
    """
    with progress_bars() as progress:
        written = exporting.export(model, target, progress)
    users = f", and the corrections of {written['users']:,} users," if written["users"] else ""
    say(f"Wrote {written['ham']:,} ham and {written['spam']:,} spam{users} to {target}.")
