"""The rules for senders as the page shows them: whose each is, and what limits it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spamsvm.actions import senders
from spamsvm.actions.links import Viewer
from spamsvm.actions.review import search_words
from spamsvm.actions.senders import ListedRule
from spamsvm.errors import SpamSVMError
from spamsvm.mail.sender import domains_of, mailbox_of
from spamsvm.store import history_queries
from spamsvm.store.history import Entry
from spamsvm.store.samples import SITE
from spamsvm.text import for_search, in_unicode

_Index = Mapping[tuple[str, str], Sequence[ListedRule]]  # by user and sender


class ShownRule(NamedTuple):
    user: str
    rule: ListedRule
    overridden_by: ListedRule | None = None  # which says the opposite of all the same mail
    exceptions: Sequence[str] = ()  # senders within it, for whom a rule says the opposite


def listed(directory: str, viewer: Viewer, text: str = "") -> list[ShownRule]:
    """Returns the rules that the viewer may see and that fit the text, the latest first."""
    index = _index(directory, viewer)
    reach = _reach(directory, viewer)
    shown = [
        (user, rule)
        for (user, sender), rules in index.items()
        if viewer.is_owner or (user == viewer.teaches and (reach is None or _key(sender) in reach))
        for rule in rules
    ]
    exceptions: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for user, rule in shown:
        for wider in _covering(rule.sender)[1:] if rule.origin == "you" else ():
            exceptions[user, wider, rule.rule].append(rule.sender)
    words, found = search_words(text), []
    for user, rule in sorted(shown, key=lambda each: each[1].since, reverse=True):
        if all(word in for_search(f"{rule.sender} {in_unicode(rule.sender)}") for word in words):
            strongest = next(_rules_on(index, [user], rule.sender)).rule
            is_overridden = strongest.origin == "you" and strongest.rule != rule.rule
            opposite = "block" if rule.rule == "allow" else "allow"
            inside = exceptions.get((user, rule.sender, opposite), ())
            found.append(ShownRule(user, rule, strongest if is_overridden else None, inside))
    return found


def rule_on(directory: str, viewer: Viewer, entry: Entry) -> ShownRule | None:
    """Returns the strongest rule on the entry's sender."""
    return next(_rules_on(_index(directory, viewer), [entry.user, SITE], entry.address), None)


def blocks_on(directory: str, viewer: Viewer, entries: Iterable[Entry]) -> list[ShownRule]:
    """Returns the blocks made by hand that junk these senders. A rescue lifts an automatic one."""
    index = _index(directory, viewer)
    strongest = (
        next(_rules_on(index, [user, SITE], address), None)
        for user, address in dict.fromkeys((it.user, it.address) for it in entries)
    )
    blocks = (it for it in strongest if it and (it.rule.rule, it.rule.origin) == ("block", "you"))
    return list({(it.user, it.rule.sender): it for it in blocks}.values())


def people_known_at(directory: str, viewer: Viewer, domains: Sequence[str]) -> int:
    """Counts those in the address book, or the senders of good mail in the history if more."""
    everyone = viewer.mail._replace(account="", verdicts=["ham"])  # accounts share their rules
    addresses = history_queries.addresses(directory, everyone)
    recent = {_key(it) for it in addresses if set(domains) & set(_covering(it))}
    return max(len(recent), sum(senders.known_at(directory, it, viewer.teaches) for it in domains))


def require_in_reach(directory: str, viewer: Viewer, given: Iterable[str]) -> None:
    reach = _reach(directory, viewer)
    if reach is None:
        return
    if not all(_key(it) in reach or _key(senders.checked(it)) in reach for it in given):
        raise SpamSVMError(
            "this link can make rules only for the senders of the mail that it shows; "
            "'spamsvm web --link' prints one that can make any"
        )


def _index(directory: str, viewer: Viewer) -> _Index:
    if viewer.is_owner:
        by_user = senders.rules_of_all(directory)
    else:
        by_user = {user: senders.rules(directory, user) for user in {SITE, viewer.teaches}}
    index = defaultdict(list)
    for user, rules in by_user.items():
        for rule in rules:
            index[user, _key(rule.sender)].append(rule)
    return index


def _reach(directory: str, viewer: Viewer) -> set[str] | None:
    """The link of one account shares its rules with others, and reaches only its own senders."""
    if viewer.user != SITE:
        return None
    addresses = history_queries.addresses(directory, viewer.mail)
    return {sender for address in addresses for sender in _covering(address)}


def _rules_on(index: _Index, users: Iterable[str], sender: str) -> Iterator[ShownRule]:
    """Yields them the strongest first, as `decision/senders.py` applies them."""
    for user in dict.fromkeys(users):
        rules = [rule for wider in _covering(sender) for rule in index.get((user, wider), ())]
        for rule in sorted(rules, key=lambda it: it.origin != "you"):
            yield ShownRule(user, rule)


def _covering(sender: str) -> list[str]:
    """Returns the sender, and then each domain that it lies in."""
    return list(dict.fromkeys([_key(sender), *domains_of(sender)]))


def _key(sender: str) -> str:
    return sender if sender.startswith("@") else mailbox_of(sender.rpartition(", ")[2])
