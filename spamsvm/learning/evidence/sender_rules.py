"""Automatic rules: junking a sender twice in a row blocks them, and one rescue lifts that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from spamsvm.decision.senders import Author
from spamsvm.mail.sender import RECIPIENT_FIELDS, addresses_in
from spamsvm.store.intake import stored_header
from spamsvm.store.samples import SITE, Store
from spamsvm.store.senders import Past, SenderRule


class RuleChange(NamedTuple):
    address: str
    is_blocked: bool  # or else the block was lifted


def follow_decisions(store: Store, numbers: Iterable[int]) -> list[RuleChange]:
    """Takes the samples that the user has just corrected or moved, in that order."""
    by_author: dict[Author, list[int]] = defaultdict(list)
    for number in numbers:
        by_author[store.senders.author(number)].append(number)
    changes = (_follow(store, author, new) for author, new in by_author.items() if author.address)
    return list(filter(None, changes))


def _follow(store: Store, author: Author, new: Sequence[int]) -> RuleChange | None:
    site, past = store.of_user(SITE), store.senders.mail_from(author.address)
    rule = _automatic_rule(store, author)
    if any(each.label == "ham" and each.number in new for each in past):
        is_blocked_by_site = store.user and _automatic_rule(site, author)
        if is_blocked_by_site and not (rule and rule.rule == "allow"):
            store.senders.put_rule(author.address, "allow", author.manner)
        elif rule and rule.rule == "block":
            store.senders.remove_rule(rule)
        else:
            return None
        return RuleChange(author.address, is_blocked=False)
    earlier = [
        it for it in past if it.is_decided and it.manner == author.manner and it.number not in new
    ]
    run = {*new, *(each.number for each in earlier[-1:] if each.label == "spam" and len(new) == 1)}
    if len(run) < 2 or (rule and rule.rule == "block"):
        return None
    known = past + (site.senders.mail_from(author.address) if store.user else [])
    if _is_spared(store, author.address, [it for it in known if it.number not in run], run):
        return None
    store.senders.put_rule(author.address, "block", author.manner)
    return RuleChange(author.address, is_blocked=True)


def _automatic_rule(store: Store, author: Author) -> SenderRule | None:
    return next(
        (it for it in store.senders.rules(author.address) if it.manner == author.manner), None
    )


def _is_spared(store: Store, address: str, before: Sequence[Past], run: Collection[int]) -> bool:
    """Whether a block might well cost mail that is wanted."""
    ham = [each for each in before if each.label == "ham"]
    sends_both = 0 < len(ham) < len(before)
    was_answered = any(each.is_decided and not each.is_correction for each in ham)
    recipients = addresses_in(stored_header(store, max(run)), b"to", *RECIPIENT_FIELDS)
    return (
        sends_both
        or was_answered
        or 2 * len(ham) > store.of_user(SITE).counts()[0]  # as of a service that forwards all mail
        or address in recipients
        or store.senders.is_own(address)
        or store.senders.is_correspondent(address)
        or any(not rule.manner for rule in store.senders.rules(address))
    )
