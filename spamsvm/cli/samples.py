"""spamsvm samples, users"""

import click

from spamsvm.actions import samples as stored
from spamsvm.actions.samples import COLUMNS
from spamsvm.cli import listing, options
from spamsvm.cli.terminal import fitted, screen_width, sender_and_subject, short_id
from spamsvm.text import printable


@click.command()
@options.model_option
@options.user_option("List this user's own corrections.")
@click.option("--label", type=click.Choice(["ham", "spam"]), help="Only those with this label.")
@click.option("--doubted", is_flag=True, help="Only those that look mislabelled.")
@options.since_option("Only those learned since")
@click.option(
    "--match", metavar="TEXT", default="", help="Only those with this in sender, subject or source."
)
@options.format_option("json", "csv")
def samples(
    model: str, user: str, label: str | None, doubted: bool, since: float, match: str, form: str
) -> None:
    """List the messages that the filter has learned.

    The column "why" says what gave each its label, such as that you answered it. A doubted one
    looks mislabelled, and is left out until you say what it is with `learn`. An id, or enough of
    its start, works in `explain`, `learn` and `forget`.

    \b
    Example:
      spamsvm samples --doubted
      spamsvm samples --label spam --since 7d --match invoice
    """
    found = stored.samples(model, user, label=label, doubted=doubted, since=since, match=match)
    rows = (dict(zip(COLUMNS, row, strict=True)) for row in found)
    listing.show(form, COLUMNS, rows, sample_heading(), sample_line, "No such samples.")


def sample_heading() -> str:
    return _line("id", "label", "learned", "why", "from", "subject")


def sample_line(row: listing.Row) -> str:
    note = "doubted" if row["doubted"] else row["evidence"]
    day = f"{row['learned']:%Y-%m-%d}"
    return _line(short_id(row["id"]), row["label"], day, note, row["from"], row["subject"])


def _line(identity: str, label: str, day: str, note: str, sender: str, subject: str) -> str:
    start = f"{identity:12} {label:5} {day:10} {note:8} "
    return start + sender_and_subject(sender, subject, screen_width() - len(start))


@click.command()
@options.model_option
@options.format_option("json", "csv")
def users(model: str, form: str) -> None:
    """List the users who have taught a filter of their own.

    For one of them, `samples`, `undo` and `forget` take --user, and `adopt` teaches the site.

    \b
    Example:
      spamsvm users
    """

    def line(row: listing.Row) -> str:
        counts = f"{row['ham']:6,} {row['spam']:6,}  {row['learned']:%Y-%m-%d}"
        return f"{counts}   {fitted(printable(row['user']), 320)}".rstrip()

    heading = f"{'ham':>6} {'spam':>6}  last lesson  user"
    columns = ("user", "ham", "spam", "learned")
    listing.show(form, columns, stored.users(model), heading, line, "No user has taught anything.")
