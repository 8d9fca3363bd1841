"""spamsvm campaigns"""

import click

from spamsvm.cli import listing, options
from spamsvm.cli.terminal import progress_bars, say, screen_width, sender_and_subject


@click.command()
@options.model_option
@options.format_option("json", "csv")
@click.option("--take-back", type=int, metavar="ID", help="Stop junking this one for everyone.")
def campaigns(model: str, form: str, take_back: int | None) -> None:
    """List the mail that many of a site's users have junked.

    Once three users, and a twentieth of those who teach, have junked near-copies of a message, it
    is spam for everyone, unless other users keep such mail.

    \b
    Example:
      spamsvm campaigns
      spamsvm campaigns --take-back 1207
    """
    from spamsvm.actions import campaigns as action

    if take_back is not None:
        with progress_bars() as progress:
            done = action.take_back(model, take_back, progress)
        say(f"Taken back. It is still spam for the {done.users:,} users who junked it.")
        return

    def line(row: listing.Row) -> str:
        start = f"{row['id']:>7}  {row['standing']:14}  {row['users']:5}  {row['since']:%Y-%m-%d}  "
        return start + sender_and_subject(
            row["sender"], row["subject"], screen_width() - len(start)
        )

    listing.show(
        form,
        action.Campaign._fields,
        (campaign._asdict() for campaign in action.campaigns(model)),
        f"{'id':>7}  {'standing':14}  users  {'since':10}  sender and subject",
        line,
        "No mail has been junked by enough users in the last 30 days.",
    )
