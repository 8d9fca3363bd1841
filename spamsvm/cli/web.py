"""spamsvm web, digest. Flask and Jinja are imported only once one of them runs."""

import os
import re
import signal
import sys
from urllib.parse import urlsplit

import click

from spamsvm.cli import options
from spamsvm.cli.configured import configured_by
from spamsvm.cli.terminal import say, warn
from spamsvm.errors import SpamSVMError
from spamsvm.model.directory import OWN_FILES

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


def _ip_address(_context: click.Context, _option: click.Parameter, given: str) -> str:
    from ipaddress import ip_address

    try:
        return str(ip_address(given))
    except ValueError:
        raise click.BadParameter("give an IP address, such as 0.0.0.0") from None


def _mail_address(_context: click.Context, _option: click.Parameter, given: str | None) -> str:
    if given and not (given.isprintable() and "@" in given.strip("@")):
        raise click.BadParameter("give an address, such as kim@example.org")
    return given or ""


def _is_journal() -> bool:
    status = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


@click.command()
@options.model_option
@configured_by("web", never=("only_link", "user", "days", "revoke_links"))
@click.option("--watch", is_flag=True, help="Also filter all IMAP accounts, and any added later.")
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    callback=_ip_address,
    help="Where to listen. Change it only inside a container. Default: 127.0.0.1.",
)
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
    config: str,
    watch: bool,
    host: str,
    port: int,
    public_url: str | None,
    only_link: bool,
    user: str,
    days: float | None,
    revoke_links: bool,
) -> None:
    """See what the filter did in a browser, put it right, and set up an account.

    It listens on this computer only. The link that it prints holds a secret: whoever has it can
    read your mail.

    \b
    Example:
      spamsvm web
      spamsvm web --watch
      spamsvm web --link --user kim@example.org
    """
    from spamsvm.actions import links

    if revoke_links:
        links.revoke_all(model)
    if only_link or user or days or revoke_links:
        viewer = links.Viewer(user or None)
        if not (link := links.link(model, viewer, days or (_LINK_DAYS if user else None))):
            raise SpamSVMError("the page has never been served; start it with 'spamsvm web'")
        click.echo(link)
        return
    from spamsvm.web.app import Options, serve

    def announce(link: str) -> None:
        # Under systemd the output goes to a log, which others may read.
        click.echo(link if not _is_journal() else "'spamsvm web --link' prints the link.")
        say("Open that link in a browser. Ctrl-C stops the page.", err=True)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    serve(model, Options(config, host, port, public_url, watch), announce, warn)


@click.command()
@options.model_option
@options.user_option("Only this user's mail, with a link of their own.")
@click.option("--account", metavar="NAME", default="", help="Only this IMAP account's mail.")
@click.option(
    "--all", "everyones", is_flag=True, help="Everyone's mail, with the administrator's link."
)
@click.option(
    "--each-user",
    "sendmail",
    metavar="COMMAND",
    help="Pipe each user's own digest to this, such as '/usr/sbin/sendmail -t'.",
)
@options.since_option("The mail since", default="1d")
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
def digest(
    model: str,
    user: str,
    account: str,
    everyones: bool,
    sendmail: str | None,
    since: float,
    to: str,
    sender: str,
) -> None:
    """Print one mail of what was junked or unsure.

    It prints nothing if there was none. It covers one person: a user, an account, or by default
    the mail that was judged for no user. Its link to the page of `spamsvm web` opens only that.

    \b
    Example:
      spamsvm digest --since 7d --to kim@example.org | ifne sendmail -t
    """
    from spamsvm.actions.links import OWNER, Viewer
    from spamsvm.imap.state.files import state_path
    from spamsvm.pages.digest import digest

    if sum(map(bool, (user, account, everyones, sendmail))) > 1 or (sendmail and to):
        raise click.UsageError("give one of --user, --account, --all, or --each-user without --to")
    if not any(os.path.exists(os.path.join(model, name)) for name in OWN_FILES):
        raise SpamSVMError(f"there is no filter in {model}; check --model")
    if account and not os.path.exists(state_path(model, account)):
        raise SpamSVMError(f"no account {account} has run here; 'spamsvm imap status' lists them")
    if sendmail:
        _send_each_users_digest(model, since, sender, sendmail)
        return
    viewer = OWNER if everyones else Viewer(user, account=account)
    sys.stdout.buffer.write(
        digest(model, viewer, since, to or (user if "@" in user else ""), sender)
    )


def _send_each_users_digest(model: str, since: float, sender: str, sendmail: str) -> None:
    """A user's name comes from a client, so it is used only if it is plainly one address."""
    import subprocess

    from spamsvm.actions.links import Viewer
    from spamsvm.pages.digest import digest
    from spamsvm.store.history_queries import Selection, users

    failed = 0
    for user in users(model, Selection(since=since, needs_a_look=True)):
        is_address = re.fullmatch(r"\w[\w.+=-]*(@[\w-]+(\.[\w-]+)*)?", user, re.ASCII)
        if is_address and (mail := digest(model, Viewer(user), since, user, sender)):
            failed += bool(subprocess.run(sendmail, shell=True, input=mail).returncode)
    if failed:
        raise SpamSVMError(f"the command failed for {failed:,} of the digests; see its output")
