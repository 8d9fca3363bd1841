"""spamsvm history"""

import click

from spamsvm.actions import history as past
from spamsvm.cli import listing, options
from spamsvm.cli.terminal import say, screen_width, sender_and_subject, short_id
from spamsvm.store.history import DEFAULT_DAYS, PROBABLY_WANTED, keep_for
from spamsvm.store.history_queries import Selection

_NOTHING = (
    "No such verdicts. They are recorded by `imap`, and by `filter` and `serve` with --history."
)


@click.command()
@options.model_option
@options.user_option("Only the mail of this user.")
@options.since_option("Only the verdicts since")
@click.option(
    "--verdict",
    type=click.Choice(["spam", "ham", "unsure"]),
    multiple=True,
    help="Only this verdict.",
)
@click.option("--match", metavar="TEXT", default="", help="Only with this in sender or subject.")
@options.format_option("json", "csv", "html")
@click.option(
    "--keep",
    metavar="DAYS",
    type=click.IntRange(1, 36500),
    help=f"From now on keep verdicts this long, not {DEFAULT_DAYS} days.",
)
def history(
    model: str,
    user: str,
    since: float,
    verdict: tuple[str, ...],
    match: str,
    form: str,
    keep: int | None,
) -> None:
    """List past verdicts.

    An id works in `explain`, `learn` and `forget`. The other formats add the reasons, and what was
    done. HTML is one page, with near-copies together and the least sure verdicts first.

    \b
    Example:
      spamsvm history --since 7d --verdict spam
      spamsvm history --since 7d --format html > week.html
    """
    if keep:
        keep_for(model, keep)
        say(f"Verdicts are now kept for {keep:,} days.")
        return
    entries = past.verdicts(model, Selection(user or None, since, verdict), match)
    entries = entries if form == "table" else past.with_reasons(model, entries)
    if form == "html":
        from spamsvm.evaluation.history_page import page

        click.echo(page(past.campaigns(entries)).encode())
        return
    heading = _line("time", "id", "verdict", "cause", "from", "subject")
    listing.show(form, past.COLUMNS, map(past.as_row, entries), heading, _line_of, _NOTHING)


def _line_of(row: listing.Row) -> str:
    moment, cause = f"{row['time']:%m-%d %H:%M}", "" if row["cause"] == "model" else row["cause"]
    if row["action"] == PROBABLY_WANTED:
        cause = "wanted?"
    sender = row["address"] or row["from"]
    return _line(moment, short_id(row["id"]), row["verdict"], cause, sender, row["subject"])


def _line(moment: str, identity: str, verdict: str, cause: str, sender: str, subject: str) -> str:
    start = f"{moment:11} {identity:12} {verdict:7} {cause:13} "
    return start + sender_and_subject(sender, subject, screen_width() - len(start))
