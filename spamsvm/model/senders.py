"""The address book as scoring reads it: a sorted table of digests, searched without SQLite.

It names the sites that the user knows, and holds addresses and names only as digests.
"""

from __future__ import annotations

from _blake2 import blake2b  # which hashlib offers only after it has loaded OpenSSL
from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamsvm.model import file as model_file
from spamsvm.model.directory import SENDERS, USERS
from spamsvm.model.personal import digest_of

# The kinds of key, each with the texts that it is a digest of, and what its number means.
RULE = "rule"  # an address or a domain, and an automatic rule's kind of mail: when it was made
RULE_WORDS = "rule words"  # the same as an automatic rule: where its words are in `words`
TAUGHT = "taught"  # the identity of a correction
TAUGHT_REPORTS = "taught reports"  # no text: some correction is the outer message of a report
TAUGHT_SPAM = "taught spam"  # no text: every spam sample is held as if it were a correction
WRITTEN_TO = "written to"  # a mailbox. One that is not wanted is the user's own.
SENT = "sent"  # a Message-ID
ANY_SENT = "any sent"  # no text: there are keys of the last two kinds
MAILBOX = "mailbox"  # a mailbox: flags
SEEN_AS = "seen as"  # a mailbox or its site, and a name under which its mail was kept
FAMILIAR = "familiar"  # a mailbox and its manner: flags. It is wanted if none of that mail is spam.
NAME = "name"  # a name's key: a line of `sites`
NAME_AT = "name at"  # NAME's key, and a site or a provider's mailbox that is known to use it
SITE = "site"  # a site: flags
ROUTE = "route"  # a list or a forwarder by which good mail has come
JUNKED_LIST = "junked list"  # a list whose posts a site's user has junked, and never kept
ALWAYS_PASSES = "always passes"  # a mailbox or a site, and a route: flags
LINKS_TO = "links to"  # a site, and one that its mail links to
REPLIES_TO = "replies to"  # a mailbox, and another to which it has had replies sent

# The flags
KEPT = 1  # good mail has come from it
CORRECTED = 2  # the user has corrected a message of its
RELAY = 4  # it sends for many people, as a list or a sharing service does
JUNKED = 8  # the user has junked it; under FAMILIAR, so often that having written no longer counts
IMPERSONATED = 16  # some spam among the samples poses as it
RULED = 32  # it has an automatic rule
STEADY_LINKS = 64  # its mail always links to the same sites
REGULAR = 128  # the user has much mail from this site, or has written to it or allowed it
SOMETIMES_UNPROVEN = 256  # some of its good mail has neither passed nor failed

_WANTED_BITS = 1


class Entry(NamedTuple):
    is_wanted: bool
    number: int = 0


class SenderBook(NamedTuple):
    """The site's, or one user's."""

    keys: Sequence[int]  # int64, increasing
    numbers: Sequence[int]  # uint32, one for each key
    has_rules: bool
    sites: bytes = b""  # those that the user knows well, one a line, in Unicode
    sketches: bytes = b""  # of mail that is worth imitating
    sketch_sites: Sequence[int] = ()  # uint32, the line in `sites` of each sketch's sender
    words: Sequence[int] = ()  # uint32: for each rule a count, and so many word ids
    basis: str = ""  # a digest of what it was made from
    is_old: bool = False  # a release wrote it that kept only rules and whom the user knows
    is_personal: bool = False  # one user's

    def look_up(self, key: int) -> Entry | None:
        keys = self.keys
        at = bisect_left(keys, key << _WANTED_BITS)
        if at == len(keys) or (found := keys[at]) >> _WANTED_BITS != key:
            return None
        return Entry(found & 1 == 1, self.numbers[at])

    def site(self, line: int) -> str:
        return self.sites.split(b"\n", line + 1)[line].decode()


def key_for(*kind_and_texts: str) -> int:
    """The samples hold some of these, so they never change."""
    digest = blake2b("\n".join(kind_and_texts).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) >> _WANTED_BITS


def table_of(entries: Mapping[int, Entry]) -> tuple[array[int], array[int]]:
    """Returns a book's `keys` and `numbers`."""
    keys = sorted(entries)
    return (
        array("q", [key << _WANTED_BITS | entries[key].is_wanted for key in keys]),
        array("I", [entries[key].number for key in keys]),
    )


def book_file(user: str) -> str:
    return f"{USERS}/{digest_of(user)}.{SENDERS}" if user else SENDERS


def parse_book(data: bytes, path: str) -> SenderBook:
    header, arrays = model_file.parse(data, path)
    keys, numbers = arrays["keys"].cast("q"), arrays["times"].cast("I")
    if "sites" not in arrays:
        return SenderBook(keys, numbers, header["has_overruling"], is_old=True)
    return SenderBook(
        keys,
        numbers,
        header["has_overruling"],
        bytes(arrays["sites"]),
        bytes(arrays["sketches"]),
        arrays["sketch_sites"].cast("I"),
        arrays["words"].cast("I"),
        header.get("basis", ""),
    )


def read_book(path: str) -> SenderBook | None:
    try:
        return parse_book(model_file.load(path), path)
    except FileNotFoundError:
        return None


def write_book(book: SenderBook, path: str) -> None:
    names = ("sites", "sketches", "sketch_sites", "words")
    arrays = {"keys": book.keys, "times": book.numbers} | {it: getattr(book, it) for it in names}
    model_file.write(path, {"has_overruling": book.has_rules, "basis": book.basis}, arrays)
