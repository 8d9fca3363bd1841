"""spamsvm sort"""

import click

from spamsvm.actions import sort as sorting
from spamsvm.cli import listing, options
from spamsvm.cli.inputs import Lookup, named_mail, tallied
from spamsvm.cli.terminal import fitted, say_skipped, screen_width, source_text
from spamsvm.model.sorter import read_sorter
from spamsvm.workers import in_batches

_WIDEST_FOLDER = 30


@click.command()
@options.model_option
@options.paths_argument("[PATH|ID]...")
@options.format_option("json", "csv")
@options.jobs_option
def sort(model: str, paths: tuple[str, ...], form: str, jobs: int) -> None:
    """Say which of your folders each message belongs in.

    It moves nothing. A guess is sure if it should be right nine times in ten; only sure guesses
    are acted on by `filter --sort` and `imap`. First run `train --folders`.

    \b
    Example:
      spamsvm sort ~/Maildir/new
    """
    sorter = read_sorter(model)
    folder_width = min(_WIDEST_FOLDER, max(map(len, ["folder", *sorter.folders])))

    def line(folder: str, chance: str, sure: str, subject: str, source: str) -> str:
        start = f"{fitted(folder, folder_width, keep_end=True)}  {chance:>6}  {sure:4}  "
        return f"{start}{fitted(subject, screen_width() // 3)}  {source}"

    def line_of(row: listing.Row) -> str:
        chance, sure = f"{min(row['probability'], 0.99):.0%}", "yes" if row["sure"] else "no"
        return line(row["folder"], chance, sure, row["subject"], source_text(row["source"]))

    with tallied() as tally:
        mail = named_mail(paths, tally, Lookup(model, ""), split_stdin=True)
        batches = in_batches(
            lambda batch: sorting.sort(sorter, batch), mail, lambda found: len(found.raw), jobs
        )
        rows = (dict(zip(sorting.COLUMNS, it, strict=True)) for _, some in batches for it in some)
        heading = line("folder", "chance", "sure", "subject", "source")
        nothing = "No messages were found; check the path."
        listing.show(form, sorting.COLUMNS, rows, heading, line_of, nothing)
        say_skipped(tally.skipped, err=True)
