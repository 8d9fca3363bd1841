"""What is known of senders, in a file that scoring can search without SQLite.

It holds digests and no address. Each has its fact in its last bits, and a time beside it.
"""

from __future__ import annotations

from _blake2 import blake2b  # which hashlib offers only after it has loaded OpenSSL
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamsvm.model import file as model_file
from spamsvm.model.directory import SENDERS, USERS
from spamsvm.model.personal import digest_of

# What a key is the digest of.
RULE = "rule"  # an address or a domain, and for an automatic rule how its mail came
WRITTEN_TO = "written to"  # an address
SENT = "sent"  # a Message-ID
FAMILIAR = "familiar"  # an address, and how its mail came
TAUGHT = "taught"  # the identity of a correction, which no rule may overturn

_FACT_BITS = 1


class SenderFact(NamedTuple):
    """The one thing that is known under a key."""

    is_wanted: bool
    since: int


class SenderBook(NamedTuple):
    """The site's, or one user's."""

    keys: Sequence[int]  # int64, increasing
    times: Sequence[int]  # uint32
    has_overruling: bool  # more than familiar senders, which matter only for unsure mail

    def look_up(self, key: int) -> SenderFact | None:
        at = bisect_left(self.keys, key << _FACT_BITS)
        if at == len(self.keys) or self.keys[at] >> _FACT_BITS != key:
            return None
        return SenderFact(bool(self.keys[at] & 1), self.times[at])


def key_for(kind: str, *texts: str) -> int:
    """The samples hold some of these, so they never change."""
    digest = blake2b("\n".join([kind, *texts]).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) >> _FACT_BITS


def book_of(entries: Iterable[tuple[int, bool, int]], *, has_overruling: bool) -> SenderBook:
    """Takes each key, with what is known under it."""
    rows = sorted((key << _FACT_BITS | is_wanted, since) for key, is_wanted, since in entries)
    keys, times = array("q", [row[0] for row in rows]), array("I", [row[1] for row in rows])
    return SenderBook(keys, times, has_overruling)


def book_file(user: str) -> str:
    return f"{USERS}/{digest_of(user)}.{SENDERS}" if user else SENDERS


def parse_book(data: bytes, path: str) -> SenderBook:
    header, arrays = model_file.parse(data, path)
    return SenderBook(arrays["keys"].cast("q"), arrays["times"].cast("I"), header["has_overruling"])


def read_book(path: str) -> SenderBook | None:
    try:
        return parse_book(model_file.load(path), path)
    except FileNotFoundError:
        return None


def write_book(book: SenderBook, path: str) -> None:
    arrays = {"keys": book.keys, "times": book.times}
    model_file.write(path, {"has_overruling": book.has_overruling}, arrays)
