"""Notices ham and spam that were delivered to different mailboxes.

A model trained on them learns the receiving server's headers, which is perfect in every test and
useless on new mail.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from spamsvm.mail import limits
from spamsvm.mail.mime.header import read_header

_Item = TypeVar("_Item")

_LEAST_MESSAGES, _ENOUGH_MESSAGES = 10, 100
_LEAST_OVERLAP = 0.1
_RECEIVING_HOST = re.compile(
    rb"\bby\s++(?:[\w-]++\.)*?([\w-]+\.[a-z]{2,}|localhost)(?![\w.-])", re.I
)


def spread_over(items: Sequence[_Item]) -> Sequence[_Item]:
    """Returns as many of the items as it takes to tell."""
    return items[:: 1 + len(items) // _ENOUGH_MESSAGES]


def are_from_different_mailboxes(ham: Iterable[bytes], spam: Iterable[bytes]) -> bool:
    """Takes stored messages. They differ if their last servers or mailboxes hardly overlap."""
    ham_marks, spam_marks = list(map(_marks, ham)), list(map(_marks, spam))
    if min(len(ham_marks), len(spam_marks)) < _LEAST_MESSAGES:
        return False
    columns = zip(zip(*ham_marks, strict=True), zip(*spam_marks, strict=True), strict=True)
    return any(_overlap(*pair) < _LEAST_OVERLAP for pair in columns)


def _marks(stored: bytes) -> tuple[bytes, bytes]:
    """Returns the site of the server that took the message in, and the mailbox it was given to."""
    header, _ = read_header(stored, 0, len(stored), limits.HEADER_BYTES)
    received = (value for name, value in header.fields() if name == b"received")
    hosts = (found[1].lower() for found in map(_RECEIVING_HOST.search, received) if found)
    mailbox = header.raw(b"delivered-to") or header.raw(b"x-original-to")
    return next((host for host in hosts if host != b"localhost"), b""), mailbox.strip().lower()


def _overlap(one: Sequence[bytes], other: Sequence[bytes]) -> float:
    """Returns the share of either kind that has a value which the other kind has too."""
    counts = Counter(one), Counter(other)
    shared = counts[0].keys() & counts[1].keys()
    return max(sum(each[value] for value in shared) / each.total() for each in counts)
