"""Gets messages with as little downloading as will do.

Gmail shows one message under many labels, and blocks whoever downloads too much in a day.
"""

import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from spamsvm.decision.decide import Decision, decide
from spamsvm.decision.filter import Filter
from spamsvm.errors import ModelError
from spamsvm.imap.report import Report
from spamsvm.imap.state.database import State
from spamsvm.imap.state.files import digest
from spamsvm.imap.state.rows import Place
from spamsvm.imap.wire.connection import Connection
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.habits import regular_address
from spamsvm.mail.arrival import delivery_of, route_of
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.limits import KB, MB
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.wrapper import layers_of
from spamsvm.store import history_queries
from spamsvm.store.samples import read_samples, unpacked
from spamsvm.workers import batched

# For old mail. Gmail's limit is 2500 MB, which new mail and the user's own programs need too.
DAILY_BYTES = 1500 * MB

_BATCH_BYTES, _BATCH_MESSAGES = 8 * MB, 200
_PARSED_BYTES, _PARSED_MESSAGES = 2 * _BATCH_BYTES, 5 * _BATCH_MESSAGES
_SPOOLED_BYTES = 512 * MB
_WORTH_LOOKING_UP = 16 * KB
OPENING_BYTES = 2 * KB  # they hold what the last server wrote, and so differ for each delivery

_WORTH_REDUCING = 64 * KB
_ENVELOPE_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to", b"x-envelope-to", b"to")


class Delivery(NamedTuple):
    """What tells one delivery of a message from another."""

    key: str
    id: str
    has_route: bool  # Received fields, which tell a second delivery from a copy of the first
    author: str = ""
    opening: str | None = None
    checksum: int | None = None  # as an Observation has it


class Download:
    """A downloaded message. It is parsed at most once, however many steps look at it."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._decided: tuple[Filter, Decision] | None = None

    @cached_property
    def layers(self) -> list[Message]:
        return layers_of(self._raw)

    @cached_property
    def kept(self) -> bytes:
        """The message without the parts that are never read. Its identity is the same."""
        is_worth_it = len(self._raw) > _WORTH_REDUCING and len(self.layers) == 1
        return reduced(self.layers[0]) if is_worth_it else self._raw

    @property
    def size(self) -> int:
        return len(self._raw)

    @property
    def header(self) -> Header:
        """The outermost, which is the one that the user's server saw."""
        return self.layers[-1].header

    @cached_property
    def regular_address(self) -> str:
        return regular_address(self.header)

    def decision(self, spam_filter: Filter) -> Decision:
        if not self._decided or self._decided[0] is not spam_filter:
            self._decided = spam_filter, decide(spam_filter, self.layers)
        return self._decided[1]

    def delivery(self, state: State) -> Delivery:
        """Mail to two aliases of one person comes twice, and differs only in its envelope."""
        fields, own_id = self.header.fields(), identity(self.layers[0])
        route = route_of(self.header).split()
        envelope = b" ".join(value for name, value in fields if name in _ENVELOPE_FIELDS).split()
        key = digest(b" ".join([own_id.encode(), *route]))  # as format 1 made them
        if not state.tracked(key):
            key = digest(b" ".join([key.encode(), *envelope]))
        author = self.regular_address and digest(self.regular_address.encode())
        opening = opening_of(self._raw) if self.size > 2 * OPENING_BYTES else None
        return Delivery(key, own_id, bool(route), author, opening, delivery_of(self.header))


def opening_of(raw: bytes) -> str:
    return digest(raw[:OPENING_BYTES])


class Downloads:
    """What cannot be read is named, left out, and keeps its task for later."""

    def __init__(
        self, directory: str, state: State, connection: Connection, report: Report
    ) -> None:
        self._directory, self._state = directory, state
        self._connection, self._report = connection, report
        self.unreadable: set[tuple[str, int]] = set()
        self.addresses: dict[str, str] = {}  # of the authors that were met, by their digests
        self.clear()

    def clear(self) -> None:
        self._at_hand = _AtHand()
        self._long_ones: dict[int, list[Delivery]] = {}  # by size; the state may not have them yet

    def is_days_share_spent(self) -> bool:
        spent = self._state.today()["downloaded"]
        return spent >= DAILY_BYTES and self._connection.can("X-GM-EXT-1")

    def deliveries(
        self, folder: Folder, places: Sequence[Place]
    ) -> Iterator[list[tuple[Place, Delivery]]]:
        """Finds out, in batches, which message is in each place."""
        for batch in self._batches(places):
            found = self._by_openings(folder, batch)
            unknown = {it.uid: it for it in batch if it.uid not in found}
            for uid, letter in self._download(folder, list(unknown.values())).items():
                found[uid] = delivery = letter.delivery(self._state)
                self._at_hand.put(delivery.key, letter)
                self.addresses[delivery.author] = letter.regular_address
                if delivery.opening:
                    self._long_ones.setdefault(unknown[uid].size, []).append(delivery)
            yield [(it, found[it.uid]) for it in batch if it.uid in found]

    def letters(
        self, folder: Folder, places: Sequence[Place]
    ) -> Iterator[list[tuple[Place, Download]]]:
        """Gets, in batches, the messages of places that have their keys."""
        for batch in self._batches(places):
            found = {it.uid: letter for it in batch if (letter := self._without_network(it))}
            found |= self._download(folder, [it for it in batch if it.uid not in found])
            pairs = [(it, found[it.uid]) for it in batch if it.uid in found]
            for place, letter in pairs:
                self._at_hand.put(place.key or "", letter)
            yield pairs

    def _batches(self, places: Sequence[Place]) -> Iterator[list[Place]]:
        readable = [it for it in places if it[:2] not in self.unreadable]
        return batched(readable, lambda it: it.size or 100 * KB, _BATCH_MESSAGES, _BATCH_BYTES)

    def _by_openings(self, folder: Folder, places: list[Place]) -> dict[int, Delivery]:
        """Knows a long message again by its size and its first bytes."""
        alike = {it.uid: same for it in places if (same := self._long_ones_of(it.size))}
        return {
            uid: delivery._replace(has_route=b"received:" in raw.lower())
            for uid, raw in self._connection.bodies(folder, list(alike), OPENING_BYTES).items()
            if (delivery := alike[uid].get(opening_of(raw)))
        }

    def _long_ones_of(self, size: int) -> dict[str | None, Delivery]:
        tracked = self._state.long_ones_of(size)
        earlier = [
            Delivery(it.key, it.id, False, it.author, it.opening, it.delivery) for it in tracked
        ]
        return {it.opening: it for it in (*earlier, *self._long_ones.get(size, ()))}

    def _without_network(self, place: Place) -> Download | None:
        if (letter := self._at_hand.get(place.key or "")) or place.size < _WORTH_LOOKING_UP:
            return letter
        tracked = self._state.tracked(place.key)
        stored = map(Download, self._stored_copies(tracked.id) if tracked else ())
        return next((it for it in stored if it.delivery(self._state).key == place.key), None)

    def _stored_copies(self, identity: str) -> list[bytes]:
        packed = []
        with suppress(ModelError), read_samples(self._directory) as store:
            packed += [store.packed_message(it.number) for it in [store.find(identity)] if it]
        with suppress(ModelError):
            selection = history_queries.Selection(id_prefix=identity)
            packed += [
                it.packed or b"" for it in history_queries.entries(self._directory, selection)
            ]
        return list(filter(None, map(unpacked, packed)))

    def _download(self, folder: Folder, places: list[Place]) -> dict[int, Download]:
        raws = self._connection.bodies(folder, [it.uid for it in places])
        self._state.count_today({"downloaded": self._connection.take_downloaded()})
        if missing := {it.uid for it in places} - raws.keys():
            there = self._connection.search(folder, "UID", ",".join(map(str, missing)))
            for uid in sorted(missing & there):
                self.unreadable.add((folder.wire, uid))
                self._report.problem(
                    f"the server cannot send the message with UID {uid} in {folder.name}; "
                    "it is left where it is"
                )
        return {uid: Download(raw) for uid, raw in raws.items()}


class _AtHand:
    """The mail of one pass by its keys: the latest parsed, and the rest in a file with no name."""

    def __init__(self) -> None:
        self._parsed: dict[str, Download] = {}
        self._parsed_bytes = self._spooled_bytes = 0
        self._spool = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._spool.close)
        self._spool.execute("CREATE TABLE mail (key TEXT PRIMARY KEY, raw BLOB)")

    def put(self, key: str, letter: Download) -> None:
        if key not in self._parsed:
            self._make_room()
            self._parsed[key] = letter
            self._parsed_bytes += letter.size

    def get(self, key: str) -> Download | None:
        if key in self._parsed:
            return self._parsed[key]
        with suppress(sqlite3.Error):
            for (raw,) in self._spool.execute("SELECT raw FROM mail WHERE key = ?", (key,)):
                return Download(raw)
        return None

    def _make_room(self) -> None:
        while self._parsed_bytes > _PARSED_BYTES or len(self._parsed) > _PARSED_MESSAGES:
            letter = self._parsed.pop(key := next(iter(self._parsed)))
            self._parsed_bytes -= letter.size
            if self._spooled_bytes < _SPOOLED_BYTES:
                self._spooled_bytes += len(letter.kept)
                with suppress(sqlite3.Error):  # a full disk only costs another download
                    self._spool.execute("REPLACE INTO mail VALUES (?, ?)", (key, letter.kept))
