"""spamsvm history"""

import click

from spamsvm.actions import history as past
from spamsvm.cli import listing, options
from spamsvm.cli.terminal import fitted, say, screen_width, sender_and_subject, short_id
from spamsvm.store.history import DEFAULT_DAYS, keep_for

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
    """List past verdicts, with their reasons and what was done.

    An id works in `explain`, `learn` and `forget`. HTML is one page, with near-copies together
    and the least sure verdicts first.

    \b
    Example:
      spamsvm history --since 7d --verdict spam
      spamsvm history --since 7d --format html > week.html
    """
    if keep:
        keep_for(model, keep)
        say(f"Verdicts are now kept for {keep:,} days.")
        return
    entries = past.verdicts(model, user=user or None, since=since, only=verdict, match=match)
    if form == "html":
        from spamsvm.evaluation.history_page import page

        click.echo(page(past.campaigns(list(entries))).encode())
        return
    heading = _first_line("time", "id", "verdict", "from", "subject")
    listing.show(form, past.COLUMNS, map(past.as_row, entries), heading, _lines, _NOTHING)


def _lines(row: listing.Row) -> str:
    moment, identity = f"{row['time']:%m-%d %H:%M}", short_id(row["id"])
    done = f"{row['action']}, score {row['score']:+.2f}" + f", for {row['user']}" * bool(
        row["user"]
    )
    notes = [done, *(f"- {reason}" for reason in row["reasons"])]
    first = _first_line(moment, identity, row["verdict"], row["from"], row["subject"])
    return "\n".join([first, *(f"    {fitted(n, screen_width() - 4)}".rstrip() for n in notes)])


def _first_line(moment: str, identity: str, verdict: str, sender: str, subject: str) -> str:
    start = f"{moment:11} {identity:12} {verdict:7} "
    return start + sender_and_subject(sender, subject, screen_width() - len(start))
