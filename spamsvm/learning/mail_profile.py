"""Learns from the headers of a user's mail how that mail is to be read.

Whose checks of the sender can be believed: where the user's server makes none, the topmost are the
sender's own. And whether the route may count: with spam that is borrowed from another mailbox, the
receiving server's headers are perfect in every test, and useless on new mail.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from spamsvm.features.checks import checking_server
from spamsvm.features.names import site_of
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import list_of, sole_author
from spamsvm.model.settings import MailProfile

_Item = TypeVar("_Item")

ENOUGH_MESSAGES = 150  # of each kind
_LEAST_MESSAGES = 10
_LEAST_OVERLAP = 0.1
# The share of the ham at one server that a checker must be on top of. Local mail is not checked.
_SHARE_AT_HOME, _SHARE_ELSEWHERE = 0.5, 0.9
_LEAST_SOURCES = 5
_RECEIVING_HOST = re.compile(rb"\bby\s++((?:[\w-]++\.)+[a-z]{2,}|localhost)(?![\w.-])", re.I)


def spread_over(items: Sequence[_Item]) -> Sequence[_Item]:
    """Returns as many of the items as it takes to tell."""
    return items[:: 1 + len(items) // ENOUGH_MESSAGES]


def learn_profile(ham: Sequence[Header], spam: Sequence[Header]) -> MailProfile:
    return MailProfile(
        tuple(sorted(set(_checkers(ham)))), not _are_from_different_mailboxes(ham, spam)
    )


def _checkers(ham: Sequence[Header]) -> Iterator[str]:
    """Yields, for each server that takes the user's mail in, the one that checks it there."""
    by_receiver: dict[str, list[Header]] = defaultdict(list)
    for header in ham:
        by_receiver[_receiver(header)].append(header)
    for receiver, headers in by_receiver.items():
        ((checker, count),) = Counter(map(checking_server, headers)).most_common(1)
        if checker is None or count < _LEAST_MESSAGES:
            continue
        # A list that is most of someone's mail is on top too, but only of its own posts.
        checked = (header for header in headers if checking_server(header) == checker)
        sources = {list_of(it) or sole_author(it).partition("@")[2] for it in checked}
        is_at_home = checker in (receiver, "") or not receiver
        share = _SHARE_AT_HOME if is_at_home else _SHARE_ELSEWHERE
        if count >= share * len(headers) and (is_at_home or len(sources) >= _LEAST_SOURCES):
            yield checker


def _are_from_different_mailboxes(ham: Sequence[Header], spam: Sequence[Header]) -> bool:
    """They are if their last servers, or the mailboxes that they were given to, hardly overlap."""
    return min(len(ham), len(spam)) >= _LEAST_MESSAGES and any(
        _overlap(Counter(map(mark, ham)), Counter(map(mark, spam))) < _LEAST_OVERLAP
        for mark in (_receiver, _mailbox)
    )


def _receiver(header: Header) -> str:
    """Returns the site of the server that took the message in."""
    received = header.all(b"received")
    hosts = (found[1].lower() for found in map(_RECEIVING_HOST.search, received) if found)
    return site_of(next((host for host in hosts if host != b"localhost"), b"").decode())


def _mailbox(header: Header) -> str:
    return (header.text(b"delivered-to") or header.text(b"x-original-to")).lower()


def _overlap(*counts: Counter[str]) -> float:
    """Returns the share of either kind that has a value which the other kind has too."""
    shared = counts[0].keys() & counts[1].keys()
    return max(sum(each[value] for value in shared) / each.total() for each in counts)
