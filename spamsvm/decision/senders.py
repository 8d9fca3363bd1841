"""What the sender of a message says of its verdict: the user's rules, and their own past mail."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import RECIPIENT_FIELDS, addresses_in, authors_of, list_of, message_ids_in
from spamsvm.model import senders as book
from spamsvm.model.senders import SenderBook, SenderFact, key_for
from spamsvm.model.settings import Settings

_MOST_LABELS = 12  # of a domain, from its end
_FAILED = "fail"


class Author(NamedTuple):
    """A sender, as automatic rules tell one from another."""

    address: str  # no text if the header leaves any doubt of it
    # Whether it passed its checks, and its list. So junking a forgery does not block the real
    # sender, and junking a shop's newsletter does not block its receipts.
    manner: str


class Ruling(NamedTuple):
    verdict: str
    cause: str
    since: int = 0  # when a rule was made
    is_automatic: bool = False


def author_of(header: Header, settings: Settings) -> Author:
    return _author(header, authors_of(header), settings)


def ruling_on(
    header: Header, verdict: str, score: float, books: Sequence[SenderBook], settings: Settings
) -> Ruling | None:
    """Takes the model's verdict, and returns what the sender makes of it, if anything."""
    addresses = authors_of(header)
    author = _author(header, addresses, settings)
    is_genuine = bool(author.address) and not author.manner.startswith(_FAILED)
    for ruling in _rules(author, addresses[-1], books) if addresses else ():
        if ruling.verdict == "spam" or is_genuine:
            return ruling
    if verdict == "ham" or author.manner.startswith(_FAILED):
        return None
    # Spam often claims to be from its own recipient.
    is_other = is_genuine and author.address not in addresses_in(header, *RECIPIENT_FIELDS)
    if is_other and _first(books, book.WRITTEN_TO, author.address):
        return Ruling(_for_a_friend(verdict), "correspondent")
    answered = message_ids_in(header, b"references", b"in-reply-to")
    if any(_first(books, book.SENT, message_id) for message_id in answered):
        return Ruling(_for_a_friend(verdict), "reply")
    known = _first(books, book.FAMILIAR, *author) if is_other and verdict == "unsure" else None
    return Ruling("ham", "familiar") if known and known.is_wanted else None


def taught_label(identity: str, books: Sequence[SenderBook]) -> str | None:
    """Returns the label that this very message was given in a correction."""
    known = _first(books, book.TAUGHT, identity)
    return known and ("ham" if known.is_wanted else "spam")


def _for_a_friend(verdict: str) -> str:
    """A friend's account can be stolen, so what reads as spam is still marked."""
    return "unsure" if verdict == "spam" else "ham"


def _author(header: Header, addresses: Sequence[str], settings: Settings) -> Author:
    manner = f"{settings.checked(header) or 'unchecked'} {list_of(header)}"
    return Author(addresses[0] if len(addresses) == 1 else "", manner)


def _rules(author: Author, address: str, books: Sequence[SenderBook]) -> Iterator[Ruling]:
    """Yields the rules that fit, the strongest first."""
    labels = address.rpartition("@")[2].split(".")[-_MOST_LABELS:]
    domains = ("@" + ".".join(labels[start:]) for start in range(len(labels)))
    keys = [key_for(book.RULE, sender, "") for sender in (address, *domains)]
    automatic = key_for(book.RULE, *author)
    for each in books:
        for key in (*keys, automatic):
            if known := each.look_up(key):
                verdict, cause = ("ham", "allowed") if known.is_wanted else ("spam", "blocked")
                yield Ruling(verdict, cause, known.since, key == automatic)


def _first(books: Sequence[SenderBook], kind: str, *texts: str) -> SenderFact | None:
    key = key_for(kind, *texts)
    return next(filter(None, (each.look_up(key) for each in books)), None)
