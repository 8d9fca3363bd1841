"""What the sender of a message says of its verdict: the user's rules, and their own past mail."""

from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.decision.address_book import Acquaintance, AddressBook
from spamsvm.decision.authors import is_newsletter, kind_of, manner_of
from spamsvm.features.extraction import word_ids
from spamsvm.features.names import site_of
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import FAILED, PASSED, addresses_in, domains_of, mailbox_of, message_ids_in
from spamsvm.model import senders as keys
from spamsvm.model.senders import SenderBook, key_for
from spamsvm.model.settings import Settings

_LEAST_SHARED_WORDS = 0.6  # of those that the junked messages had in common


class Ruling(NamedTuple):
    """A verdict that has another cause than the model's score."""

    verdict: str
    cause: str
    since: int = 0  # when a rule was made
    is_automatic: bool = False
    is_sites: bool = False  # the site's rule, on one user's mail


def rule_for(
    known: Acquaintance, message: Message | None, verdict: str, score: float
) -> Ruling | None:
    """Returns the strongest rule that holds. Takes the model's verdict and score."""
    sender, book = known.sender, known.book
    if not (book.has_rules and sender.addresses):
        return None
    spellings = _spellings(sender.addresses[-1])
    by_hand = [found for each in spellings for found in book.entries(keys.RULE, each, "")]
    for each in book.books:
        is_sites = book.is_someone_elses(each)
        for entry in (entry for entry, its_book in by_hand if its_book is each):
            if not entry.is_wanted:
                return Ruling("spam", "blocked", entry.number, False, is_sites)
            if allowed := _verdict_if_allowed(known, verdict):
                return Ruling(allowed, "allowed", entry.number, False, is_sites)
        if message and (automatic := _automatic_rule(each, known, message, score <= 0)):
            return automatic._replace(is_sites=is_sites)
    return None


def friend_ruling(known: Acquaintance, verdict: str) -> Ruling | None:
    """Spares mail from someone whom the user wrote to, and replies to the user's own mail.

    A friend's account can be stolen, so what reads as spam is still marked as unsure.
    """
    sender, book = known.sender, known.book
    if not book.has_sent or sender.proof == FAILED:
        return None
    if (familiarity := known.familiarity()) and familiarity.number & keys.JUNKED:
        return None
    spared = "unsure" if verdict == "spam" else "ham"
    if sender.address and book.written_to(sender.address) and not known.is_user:
        return Ruling(spared, "correspondent")
    answered = message_ids_in(known.header, b"references", b"in-reply-to")
    if any(book.find(keys.SENT, message_id) for message_id in answered):
        return Ruling(spared, "reply")
    return None


def is_familiar(known: Acquaintance) -> bool:
    """Whether this sender's mail has been kept, and none of it was spam.

    That others on a site keep a list's posts says nothing for a user who junks them.
    """
    if known.book.user and known.book.find(keys.JUNKED_LIST, known.sender.list_id):
        return False
    familiarity = known.familiarity()
    is_wanted = familiarity is not None and familiarity.is_wanted
    return is_wanted and known.sender.proof != FAILED and not known.is_user


def impersonated_ruling(known: Acquaintance, message: Message) -> Ruling | None:
    """Protects a sender whom junked mail posed as, since the model learned their text as spam."""
    familiarity, sender = known.familiarity(), known.sender
    if not (familiarity and familiarity.number & keys.IMPERSONATED and is_familiar(known)):
        return None
    site = site_of(sender.domain)
    is_genuine = sender.proof == PASSED or site in known.book.imitated_sites(message)
    is_as_usual = not (known.book.foreign_links(message, site) or known.diverts_replies())
    return Ruling("ham" if is_genuine and is_as_usual else "unsure", "familiar")


def is_vouched_for(header: Header, books: Sequence[SenderBook], settings: Settings) -> bool:
    """Whether the sender is allowed or a correspondent, or this is a reply. It needs no model."""
    known = Acquaintance(settings.sender(header), header, AddressBook(books))
    ruling = rule_for(known, None, "spam", 1) or friend_ruling(known, "spam")
    return ruling is not None and ruling.cause != "blocked"


def _spellings(address: str) -> list[str]:
    """Returns all that a rule for this address may name, the closest first."""
    return [*dict.fromkeys([address, mailbox_of(address)]), *domains_of(address)]


def _verdict_if_allowed(known: Acquaintance, verdict: str) -> str | None:
    """A forgery is not allowed. The user's own address is forged most, so it needs proof."""
    sender = known.sender
    if not sender.address or sender.proof == FAILED:
        return None
    if sender.proof == PASSED or verdict == "ham":
        return "ham"
    if known.is_user:
        return None
    # People also address mail to themselves when all others are in Bcc.
    is_to_self = sender.mailbox in map(mailbox_of, addresses_in(known.header, b"to", b"cc"))
    return "unsure" if is_to_self and verdict == "spam" else "ham"


def _automatic_rule(
    book: SenderBook, known: Acquaintance, message: Message, reads_as_good: bool
) -> Ruling | None:
    sender, header = known.sender, known.header
    if book.is_old:
        # Its rules were for all of an address's mail, which is right only for a newsletter.
        if reads_as_good and not is_newsletter(sender, header):
            return None
        rule = sender.address, manner_of(sender)
    elif known.flags & keys.RULED:
        rule = sender.mailbox, kind_of(sender, header)
    else:
        return None
    if not (entry := book.look_up(key_for(keys.RULE, *rule))):
        return None
    if entry.is_wanted:
        return Ruling("ham", "allowed", entry.number, True) if sender.proof != FAILED else None
    # Where no header sets a shop's offers apart from its sign-in codes, their words must.
    if reads_as_good and (place := book.look_up(key_for(keys.RULE_WORDS, *rule))):
        start = place.number + 1
        junked = set(book.words[start : start + book.words[place.number]])
        if len(junked.intersection(word_ids(message))) < _LEAST_SHARED_WORDS * len(junked):
            return None
    return Ruling("spam", "blocked", entry.number, True)
