from datetime import datetime

import click

from spamsvm.actions import forget as forgetting
from spamsvm.actions import learn as teaching
from spamsvm.cli import options
from spamsvm.cli.inputs import named_mail, tallied
from spamsvm.cli.terminal import progress_bars, say, say_skipped, warn
from spamsvm.errors import MailError, MissingClassError
from spamsvm.store.intake import fit_for
from spamsvm.workers import default_jobs

_mbox_option = click.option("--mbox", is_flag=True, help="Split stdin as an mbox.")


@click.command()
@options.model_option
@click.argument("label", type=click.Choice(["spam", "ham"]))
@options.paths_argument
@_mbox_option
def learn(model: str, label: str, paths: tuple[str, ...], mbox: bool) -> None:
    """Correct a mistake, with effect at once.

    Each message gets the verdict it is taught, and a later `train` does not undo that. With no
    PATH it reads one message from stdin. PATH:N is message N of an mbox.

    \b
    Example:
      spamsvm learn spam missed.eml
      spamsvm learn ham new.mbox:3
    """
    with tallied() as tally:
        mail = fit_for(label, named_mail(paths, tally, split_stdin=mbox), tally)
        with progress_bars() as progress:
            changes = teaching.learn(model, label, mail, default_jobs(), progress)
        known = changes.confirmed + changes.unchanged
        say(
            f"Learned as {label}: {changes.added:,} new, "
            f"{changes.relabelled:,} relabelled, {known:,} known."
        )
        say_skipped(tally.skipped)
        if not (changes.any or known or tally.failures):
            raise MailError("no messages were found; check the path")
        if not (changes.ham and changes.spam):
            say(f"There is no model yet: {MissingClassError(changes.ham, changes.spam)}.")


@click.command()
@options.model_option
@options.paths_argument
@click.option("--id", "ids", metavar="ID", multiple=True, help="The id that `classify` prints.")
@click.option(
    "--before",
    metavar="DATE",
    type=click.DateTime(),
    help="All that arrived before this day, given as YYYY-MM-DD.",
)
@_mbox_option
def forget(
    model: str, paths: tuple[str, ...], ids: tuple[str, ...], before: datetime | None, mbox: bool
) -> None:
    """Erase samples, and their effect on the model.

    `train` does not bring them back; `learn` does. With no PATH, --id or --before, it reads one
    message from stdin.

    \b
    Example:
      spamsvm forget private.eml
      spamsvm forget --before 2020-01-01
    """
    with tallied() as tally:
        reads_mail = paths or not (ids or before)
        mail = named_mail(paths, tally, split_stdin=mbox) if reads_mail else ()
        with progress_bars() as progress:
            changes = forgetting.forget(
                model,
                mail,
                ids=map(str.strip, ids),
                before=before.timestamp() if before else None,
                jobs=default_jobs(),
                progress=progress,
            )
        say(
            f"Forgot {changes.removed:,}. "
            f"The samples hold {changes.ham:,} ham and {changes.spam:,} spam."
        )
        if changes.unchanged:
            warn(f"{changes.unchanged:,} of those named were not among the samples")
        if not (changes.ham and changes.spam):
            warn(str(MissingClassError(changes.ham, changes.spam)))
