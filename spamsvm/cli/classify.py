"""spamsvm classify"""

import sys
from itertools import compress

import click

from spamsvm.actions import classify as classifying
from spamsvm.cli import options
from spamsvm.cli.inputs import listed_mail, named_mail, tallied
from spamsvm.cli.rows import FORMATS
from spamsvm.cli.terminal import progress_bars, say_skipped, warn
from spamsvm.decision.filter import Filter
from spamsvm.mail.mailboxes.found import Found


@click.command()
@options.model_option
@options.user_option("Use this user's own filter.")
@options.paths_argument()
@options.format_option("json", "csv", "mbox")
@click.option(
    "--only",
    type=click.Choice(["spam", "ham", "unsure"]),
    multiple=True,
    help="Keep only this verdict. The unsure mail is the most worth labelling.",
)
@click.option("--attached", is_flag=True, help="Judge the messages attached to each instead.")
@options.jobs_option
def classify(
    model: str,
    user: str,
    paths: tuple[str, ...],
    form: str,
    only: tuple[str, ...],
    attached: bool,
    jobs: int,
) -> None:
    """Print a verdict and a score for each message, in order.

    A score above 0 leans to spam, and its size is the confidence. The source can be given to
    `learn` and `explain`. With no PATH it reads a message or an mbox from stdin. JSON has one
    object a line; mbox has the messages themselves, with verdict headers.

    \b
    Example:
      spamsvm classify new.mbox
      spamsvm classify --only unsure --format mbox ~/Maildir > to-label.mbox
    """
    trained = Filter(model).for_user(user)
    output = FORMATS[form]()

    def work(batch: list[Found]) -> bytes:
        decisions = classifying.decisions_on(trained, batch)
        shown = [not only or decision.verdict in only for decision in decisions]
        return output.rows(list(compress(batch, shown)), list(compress(decisions, shown)))

    with tallied() as tally, progress_bars(not sys.stdout.isatty()) as progress:
        mail = (
            named_mail(paths, tally, split_stdin=True, attached=True)
            if attached
            else listed_mail(paths, tally)
        )
        progress.start("classifying")
        sys.stdout.buffer.write(output.heading())
        is_empty = True
        for count, text in classifying.rendered(mail, work, tally, jobs):
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
            progress.advance(count)
            is_empty &= not count
        say_skipped(tally.skipped, err=True)
        if is_empty and not tally.failures:
            warn("no messages were found; check the path")
