"""What the address book records of each message, and how it tells kinds of mail apart."""

from typing import NamedTuple

from spamsvm.features.extraction import link_sites
from spamsvm.features.minhash import sketch_of
from spamsvm.features.names import is_named_after, is_on_behalf, is_provider, name_key, site_of
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import FAILED, PASSED, Sender
from spamsvm.model.settings import Settings

FORWARDED = "forwarded"  # the route of mail that another mailbox passed on


class Author(NamedTuple):
    """A row of the table `authors`."""

    address: str  # the mailbox; empty if the header leaves any doubt of it
    manner: str  # see `manner_of`
    kind: str = ""  # see `kind_of`
    route: str = ""  # see `route_of`
    site: str = ""
    name: str = ""
    name_key: str = ""
    reply_to: str = ""
    links: str = ""  # the sites that it links to, with spaces between; empty for a person's mail
    sketch: bytes = b""


def author_of(header: Header, settings: Settings, message: Message | None = None) -> Author:
    """Takes the outermost header, which the user's server checked, and the message inside."""
    sender = settings.sender(header)
    site = site_of(sender.domain)
    is_personal = is_provider(site) or is_discussion(sender, header) or b"in-reply-to" in header
    return Author(
        sender.mailbox,
        manner_of(sender),
        kind_of(sender, header),
        route_of(sender, header),
        site,
        sender.name,
        name_key(sender.name, site),
        sender.reply_to,
        " ".join(sorted(link_sites(message))) if message and not is_personal else "",
        sketch_of(message) if message else b"",
    )


def manner_of(sender: Sender) -> str:
    """Returns the proof and the list. A forgery's differs from that of the real sender's mail."""
    return f"{sender.proof if sender.proof in (PASSED, FAILED) else 'unchecked'} {sender.list_id}"


def kind_of(sender: Sender, header: Header) -> str:
    """Returns all that sets some of a mailbox's mail apart. An automatic rule covers one kind.

    Its lines are the manner, "bulk" or nothing, the name, and where replies go.
    """
    name, reply_to = sender.name.casefold(), sender.reply_to
    if is_newsletter(sender, header):
        # A newsletter's issues may differ in their author, and in the address for replies.
        domain = reply_to.rpartition("@")[2]
        reply_to = reply_to if is_provider(site_of(domain)) else domain
        if is_named_after(name, site_of(sender.domain)):
            name = ""
    return "\n".join([manner_of(sender), "bulk" if sender.is_bulk else "", name, reply_to])


def route_of(sender: Sender, header: Header) -> str:
    """Returns the list or the forwarding by which a message came. Either can break its checks."""
    if sender.list_id:
        return sender.list_id
    is_forwarded = (
        b"x-forwarded-to" in header
        or b"resent-from" in header
        or header.raw(b"return-path").lstrip(b" <")[:4].lower() in (b"srs0", b"srs1")
    )
    return FORWARDED if is_forwarded else ""


def is_newsletter(sender: Sender, header: Header) -> bool:
    """Whether it is bulk mail that its sender wrote."""
    return sender.is_bulk and not is_discussion(sender, header)


def is_discussion(sender: Sender, header: Header) -> bool:
    """Whether a list or a service passes on what other people write."""
    can_post = b"list-post" in header and header.keyword(b"list-post") != "no"
    return can_post or b"mailing-list" in header or is_on_behalf(sender.name)
