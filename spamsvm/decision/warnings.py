"""Signs that a message poses as someone whom the user knows, or carries a program.

What is worth imitating is what the user's own mail shows: there is no list of brands.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.decision.address_book import Acquaintance, AddressBook
from spamsvm.decision.authors import is_discussion, route_of
from spamsvm.features import names
from spamsvm.features.names import is_provider, origin_of, site_of
from spamsvm.mail.message import Message
from spamsvm.mail.sender import FAILED, UNALIGNED, addresses_in, in_ascii, mailbox_of, spelled
from spamsvm.model import senders as keys
from spamsvm.model.senders import key_for
from spamsvm.text import in_unicode, printable

_ADDRESS_IN_NAME = r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_COMMON_TEMPLATE = 3  # mail that so many sites send is a service's, and nobody's own
_LONGEST_QUOTE = 80


class FraudWarning(NamedTuple):
    name: str  # docs/commands.md lists them
    text: str  # whole sentences for a person, which quote the message's sender
    is_sure: bool = False  # honest mail does not show this sign
    is_weak: bool = False  # honest mail shows it together with another sign, so the two are one


def is_fraud(warnings: Sequence[FraudWarning]) -> bool:
    """Whether the warnings are enough to call a message spam, and not only unsure."""
    return any(it.is_sure for it in warnings) or sum(not it.is_weak for it in warnings) > 1


def warnings_for(known: Acquaintance, message: Message) -> list[FraudWarning]:
    """Every message comes through here, so each check begins with its cheapest test."""
    sender, found = known.sender, []
    is_unproven = sender.proof in (FAILED, UNALIGNED)
    if known.book.books and (is_unproven or not known.has_usual_name):
        mailbox = sender.mailbox or mailbox_of("".join(sender.addresses[-1:]))
        host = mailbox.rpartition("@")[2]
        site = site_of(host)
        failure = _failed_checks(known, message, site) if is_unproven else None
        is_stranger = not known.flags & keys.KEPT
        if not (known.has_usual_name or _is_usual_at_site(known, mailbox)):
            found.append(_known_address(known, mailbox) or _known_name(known, mailbox, site))
        if is_stranger:
            found.append(_lookalike_domain(known, host, site))
        found.append(failure)
        if failure or is_stranger:
            found.append(_imitation(known, message, site, is_forged=bool(failure)))
    if message.root.children or message.root.filename:
        found.append(_dangerous_attachment(known, message))
    return [it._replace(text=printable(it.text)) for it in found if it] if any(found) else []


def _is_usual_at_site(known: Acquaintance, mailbox: str) -> bool:
    name = known.sender.name
    return "@" in name and bool(known.book.find(keys.SEEN_AS, origin_of(mailbox), name))


def _known_address(known: Acquaintance, mailbox: str) -> FraudWarning | None:
    """As in: "dana@firm.example" <thief@elsewhere.example>"""
    sender, book = known.sender, known.book
    if sender.address and "@" not in sender.name:
        return None
    shown = list(sender.addresses[:-1])
    if "@" in sender.name:
        shown += map(spelled, re.findall(_ADDRESS_IN_NAME, sender.name))
    for address in shown:
        is_other = origin_of(mailbox_of(address)) != origin_of(mailbox)
        replies_reach_them = sender.reply_to == mailbox_of(address)
        its_site = site_of(address.rpartition("@")[2])
        is_known = book.knows(address)
        is_of_known_site = (
            not is_provider(its_site) and book.flags(keys.SITE, its_site) & keys.REGULAR
        )
        if (
            is_other
            and (is_known or is_of_known_site)
            and not _sends_for_others(known, replies_reach_them)
        ):
            text = f"It shows the address {_quoted(address)}, but it {_origin(mailbox)}."
            # Lists and services do this too, and people who write from a second address.
            is_honest = is_discussion(sender, known.header) or replies_reach_them
            is_sure = is_known and _poses_as(known, address) and not (is_honest or known.is_known)
            return FraudWarning("known_name", text, is_sure)
    return None


def _poses_as(known: Acquaintance, address: str) -> bool:
    """Honest services mention an address in their name, and the recipient's own most of all."""
    name, entry = known.sender.name.lower(), known.book.written_to(address)
    is_shown_as_from = name.strip("' ") == address or name.endswith(f"<{address}>")
    is_own = (entry and not entry.is_wanted) or address in addresses_in(known.header, b"to")
    return (is_shown_as_from or address in known.sender.addresses) and not is_own


def _known_name(known: Acquaintance, mailbox: str, site: str) -> FraudWarning | None:
    sender, book = known.sender, known.book
    for claimed in names.keys_claimed_by(sender.name):
        for entry, each in book.entries(keys.NAME, claimed):
            key = key_for(keys.NAME, claimed)
            if _is_known_at(book, key, mailbox) or book.written_to(mailbox):
                return None
            replies_reach_them = _is_known_at(book, key, sender.reply_to)
            if _sends_for_others(known, replies_reach_them):
                return None
            name, usual = _quoted(sender.name), each.site(entry.number)
            if book.is_someone_elses(each):
                start = f"The name {name} is known here at another address."
            elif not entry.is_wanted:
                start = f"{name} is your own name."
            elif usual == site:
                start = f"You know {name} at another address of {usual}."
            else:
                start = f"You know {name} at {usual}."
            new = "not used that name before" if known.flags & keys.KEPT else "never written to you"
            text = f"{start} This {_origin(mailbox)}, which has {new}."
            if names.is_disguised(sender.name):
                return FraudWarning("known_name", f"{text} The name has disguised letters.", True)
            return FraudWarning("known_name", text)
    return None


def _is_known_at(book: AddressBook, name_key: int, mailbox: str) -> bool:
    return bool(book.find(keys.NAME_AT, str(name_key), origin_of(mailbox)))


def _sends_for_others(known: Acquaintance, replies_reach_them: bool) -> bool:
    """Whether it is a known list or service, or a new one that has replies go to the person."""
    sender = known.sender
    if sender.proof == FAILED and not sender.list_id:
        return False
    if known.flags & keys.RELAY or (
        known.flags & keys.KEPT and is_discussion(sender, known.header)
    ):
        return True
    return replies_reach_them and names.is_on_behalf(sender.name)


def _lookalike_domain(known: Acquaintance, host: str, site: str) -> FraudWarning | None:
    book = known.book
    for each in book.books:
        if found := each.sites and names.lookalike_among(each.sites, host, site):
            if is_provider(site) or book.find(keys.SITE, site):
                return None
            usual, how = found
            is_weak = how in ("other suffix", "contains")
            has_other_suffix = usual.partition(".")[2] != site.partition(".")[2]
            is_loose = is_weak or (how == "typo" and has_other_suffix)
            if is_loose and _may_be_alike_by_chance(known, usual):
                continue
            shown = _quoted(host if how == "contains" else site)
            if book.is_someone_elses(each):
                text = f"Its domain, {shown}, is new here, and looks like one that is known."
            else:
                text = (
                    f"You know {usual}. This comes from {shown}, a new domain that looks like it."
                )
            return FraudWarning("lookalike_domain", text, how == "confusable", is_weak)
    return None


def _may_be_alike_by_chance(known: Acquaintance, usual: str) -> bool:
    """A loose likeness counts only for a site that is worth imitating, and in direct mail."""
    return (
        not known.book.flags(keys.SITE, in_ascii(usual)) & keys.REGULAR
        or is_discussion(known.sender, known.header)
        # Providers have one label under many suffixes, and so do the names reserved for examples.
        or is_provider(usual)
        or usual.startswith("example.")
    )


def _failed_checks(known: Acquaintance, message: Message, site: str) -> FraudWarning | None:
    sender, book = known.sender, known.book
    route = route_of(sender, known.header)
    if sender.proof == UNALIGNED and (route or is_discussion(sender, known.header)):
        return None  # a list or a forwarder passes the checks in its own name
    if route and not book.find(keys.ROUTE, route):
        route = ""  # a forger can claim any list
    passes = (book.find(keys.ALWAYS_PASSES, each, route) for each in (sender.mailbox, site))
    if not (entry := next(filter(None, passes), None)) or not entry.is_wanted:
        return None
    if sender.proof == UNALIGNED:  # as is the mail of a firm that has a new mailing service
        if entry.number & keys.SOMETIMES_UNPROVEN:
            return None
        text = (
            f"Mail from {_quoted(site)} has always proved that it is theirs. "
            "This was sent by someone else, and does not."
        )
        return FraudWarning("failed_checks", text, is_weak=True)
    text = (
        f"Your server found that it may be forged. Mail from {_quoted(site)} has always passed "
        "that check, and this does not."
    )
    if known.diverts_replies():
        text += f" Replies would go to {_quoted(sender.reply_to)}."
        return FraudWarning("failed_checks", text, True)
    has_steady_links = book.flags(keys.SITE, site) & keys.STEADY_LINKS and not sender.list_id
    if has_steady_links and (foreign := book.foreign_links(message, site)):
        text += f" It links to {_quoted(foreign[0])}, which their mail never has."
        return FraudWarning("failed_checks", text, True)
    return FraudWarning("failed_checks", text)


def _imitation(
    known: Acquaintance, message: Message, site: str, *, is_forged: bool
) -> FraudWarning | None:
    book = known.book
    if not 0 < len(originals := book.imitated_sites(message)) < _COMMON_TEMPLATE:
        return None
    if not is_forged and (known.is_known or (book.find(keys.SITE, site) and not is_provider(site))):
        return None
    foreign = set.intersection(*(set(book.foreign_links(message, each)) for each in originals))
    if not foreign:
        return None
    original, its_book = next(iter(originals.items()))
    whose = (
        "a sender who is known here" if book.is_someone_elses(its_book) else in_unicode(original)
    )
    origin = "" if site == original else f"comes from {_quoted(site)} and "
    text = f"It copies mail from {whose}, but it {origin}links to {_quoted(min(foreign))}."
    return FraudWarning("imitation", text)


def _dangerous_attachment(known: Acquaintance, message: Message) -> FraudWarning | None:
    if not any(part.filename for part in message.parts):
        return None
    from spamsvm.mail.attachments.programs import programs_in

    for program in sorted(programs_in(message), key=lambda it: not it.is_disguised):
        name = _quoted(program.name)
        if program.is_disguised:
            text = f"The attachment {name} looks like a document, but opening it runs a program."
            return FraudWarning("dangerous_attachment", text, True)
        # Programmers send each other scripts, also on lists.
        is_expected = known.sender.proof != FAILED and (
            known.is_known or known.book.find(keys.ROUTE, known.sender.list_id)
        )
        if not (program.is_source and is_expected):
            text = f"Opening the attachment {name} runs a program."
            return FraudWarning("dangerous_attachment", text)
    return None


def _origin(mailbox: str) -> str:
    return f"comes from {_quoted(mailbox) if mailbox else 'no address'}"


def _quoted(text: str) -> str:
    """Shortens a long text in the middle, since an address or a file name is told by its end."""
    half = _LONGEST_QUOTE // 2
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]}...{text[-half:]}"
