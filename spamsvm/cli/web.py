"""spamsvm web, digest. Flask and Jinja are imported only once one of them runs."""

import os
import signal
import sys
from urllib.parse import urlsplit

import click

from spamsvm.cli import options
from spamsvm.cli.terminal import say
from spamsvm.errors import SpamSVMError

_PORT, _LINK_DAYS = 8783, 14


def _web_address(
    _context: click.Context, _option: click.Parameter, given: str | None
) -> str | None:
    try:
        parts = urlsplit(given or "https://unset")
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme != "https":
        raise click.BadParameter("give an address with TLS, such as https://mail.example.org/spam")
    return given


def _mail_address(_context: click.Context, _option: click.Parameter, given: str | None) -> str:
    if given and not (given.isprintable() and "@" in given.strip("@")):
        raise click.BadParameter("give an address, such as kim@example.org")
    return given or ""


def _is_journal() -> bool:
    status = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


@click.command()
@options.model_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_PORT,
    metavar="N",
    help=f"0 picks one. Default: {_PORT}.",
)
@click.option(
    "--public-url", metavar="URL", callback=_web_address, help="Its address behind a proxy."
)
@click.option("--link", "only_link", is_flag=True, help="Only print the link to the running page.")
@options.user_option("Only print a link that shows and teaches this user's mail.")
@click.option(
    "--days",
    type=click.FloatRange(0, 3650, min_open=True),
    metavar="N",
    help=f"How long the printed link works. Default: for ever, or {_LINK_DAYS} with --user.",
)
@click.option("--revoke-links", is_flag=True, help="End all links so far, and print a new one.")
def web(
    model: str,
    port: int,
    public_url: str | None,
    only_link: bool,
    user: str,
    days: float | None,
    revoke_links: bool,
) -> None:
    """See what the filter did in a browser, and put it right.

    It listens on this computer only. The link that it prints holds a secret: whoever has it can
    read your mail.

    \b
    Example:
      spamsvm web
      spamsvm web --link --user kim@example.org
    """
    from spamsvm.actions import links

    if revoke_links:
        links.revoke_all(model)
    if only_link or user or days or revoke_links:
        if not (link := links.link(model, user or None, days or (_LINK_DAYS if user else None))):
            raise SpamSVMError("the page has never been served; start it with 'spamsvm web'")
        click.echo(link)
        return
    from spamsvm.web.app import serve

    def announce(link: str) -> None:
        # Under systemd the output goes to a log, which others may read.
        click.echo(link if not _is_journal() else "'spamsvm web --link' prints the link.")
        say("Open that link in a browser. Ctrl-C stops the page.", err=True)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    serve(model, port, public_url, announce)


@click.command()
@options.model_option
@options.user_option("Only this user's mail, with a link of their own.")
@options.since_option("What was held back since", default="1d")
@click.option(
    "--to",
    metavar="ADDRESS",
    callback=_mail_address,
    help="Default: the user, if that is an address.",
)
@click.option(
    "--from",
    "sender",
    metavar="ADDRESS",
    callback=_mail_address,
    help="Default: spamsvm@localhost.",
)
def digest(model: str, user: str, since: float, to: str, sender: str) -> None:
    """Print one mail of what was junked or unsure.

    It prints nothing if there was none. The mail has a link to the page of `spamsvm web`.

    \b
    Example:
      spamsvm digest --since 7d --to kim@example.org | ifne sendmail -t
    """
    from spamsvm.pages.digest import digest

    sys.stdout.buffer.write(digest(model, since, user, to or user * ("@" in user), sender))
