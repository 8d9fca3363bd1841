"""The labelled messages and the settings. docs/formats.md explains the tables."""

from __future__ import annotations

import json
import os
import random
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from sys import intern
from typing import Any, NamedTuple

from spamsvm.errors import ModelError
from spamsvm.model.directory import SAMPLES
from spamsvm.model.settings import MailProfile, Settings, stored_settings
from spamsvm.progress import Progress
from spamsvm.store import database, sqlite
from spamsvm.store.observations import Evidence, Label, Observation, Strength, decode, encode
from spamsvm.store.reports import Reports
from spamsvm.store.senders import Senders
from spamsvm.store.undo_log import UndoLog

SITE = ""  # in place of a user's name, for the samples that everyone shares
_SECONDS_FOR_READERS = 30
_UNDO = "undo "  # before an epoch
_RECORD_COLUMNS = ("label", "origin", "evidence", "strength", "observations", "source", "learned")


class Sample(NamedTuple):
    """A stored message. Its label, origin, evidence and strength are what `resolve` gave."""

    number: int  # never used again, so one number always means the same bytes
    id: str
    label: str
    weight: float
    origin: str  # "folder" or "correction"
    evidence: str  # an Evidence
    strength: int  # a Strength
    doubted: bool  # it looked mislabelled in the last full fit, and was left out

    @property
    def resolved(self) -> Label:
        is_correction = self.origin == "correction"
        return _label(self.label, self.evidence, self.strength, is_correction)

    @property
    def is_only_pinned(self) -> bool:
        """The outer message of a report keeps its verdict, but nothing is learned from it."""
        return self.strength == Strength.NONE


class Record(NamedTuple):
    """All that was seen of a message, and the label that follows from it."""

    observations: Sequence[Observation]
    label: Label
    source: str  # where it was seen with that label


class NewSample(NamedTuple):
    id: str
    packed: bytes
    arrived: int
    record: Record


_SELECT = f"SELECT {', '.join(Sample._fields)} FROM samples"


class Provenance(NamedTuple):
    source: str
    arrived: int
    learned: int


class Filed(NamedTuple):
    folder: str  # as the user sees it, such as "Work/Lab"; no text for mail left in the inbox
    root: str  # the path or the account that the folder belongs to


class Store:
    """The samples of the site or of one user, inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, directory: str, user: str = SITE) -> None:
        self._connection = connection
        self._run = connection.execute
        self.directory = directory
        self.user = user
        # Most rows are the site's, and the plus sign has those read in order and not by index.
        self._is_own = "user = ?" if user else "+user = ?"
        self.undo_log = UndoLog(connection, user)
        self.senders = Senders(connection, user, self.undo_log)
        self.reports = Reports(connection)
        self.generation: str = self._run("SELECT generation FROM state").fetchone()[0]
        self.changed = False  # in a way that the model depends on
        self.refiled = False  # a sample has moved between mail folders

    def of_user(self, user: str) -> Store:
        return Store(self._connection, self.directory, user)

    def users(self) -> list[str]:
        """Returns the name of everyone who has corrections or rules of their own."""
        return self._users_in("samples", "rules")

    def users_on_record(self) -> list[str]:
        """Returns those too of whom only steps for `undo` are left."""
        return self._users_in("samples", "rules", "steps")

    def commit(self) -> None:
        self._run("UPDATE state SET generation = ?1 WHERE generation != ?1", (self.generation,))
        self._run("COMMIT")

    def empty_the_log(self, progress: Progress) -> None:
        """After a commit, waits a while for the readers that still see what was erased."""
        deadline = time.monotonic() + _SECONDS_FOR_READERS
        while not sqlite.empty_the_log(self._connection):
            if time.monotonic() > deadline:
                raise ModelError(
                    "the mail is forgotten, but a program that is reading the samples keeps its "
                    "text on disk; end that program, and run this again"
                )
            progress.wait("another program that is reading the samples")

    def counts_by_label(self) -> dict[str, int]:
        return dict(zip(("ham", "spam"), self.counts(), strict=True))

    def counts(self) -> tuple[int, int]:
        """Returns the number of ham and the number of spam."""
        query = "SELECT count(*) FROM samples WHERE user = ? AND label = ?"
        ham, spam = (self._run(query, (self.user, it)).fetchone()[0] for it in ("ham", "spam"))
        return ham, spam

    def samples(self) -> list[Sample]:
        """Returns all samples in the order of their ids, which is the same however they came."""
        return self._select("1 ORDER BY id")

    def find(self, identity: str) -> Sample | None:
        return next(iter(self._select("id = ?", identity)), None)

    def starting_with(self, prefix: str) -> list[Sample]:
        """Returns the samples whose id begins so."""
        return self._select("id >= ? AND id < ?", prefix, prefix + "~")

    def numbered(self, number: int) -> Sample | None:
        """Returns the sample with this number, whoever's it is."""
        row = self._run(f"{_SELECT} WHERE number = ?", (number,)).fetchone()
        return Sample._make(row) if row else None

    def corrections(self, evidence: Evidence | None = None) -> dict[str, str]:
        """Returns the label of each correction, by its id."""
        query = "SELECT id, label FROM samples WHERE user = ? AND origin = 'correction'"
        of_that_kind = f"{query} AND evidence = coalesce(?, evidence)"
        return dict(self._run(of_that_kind, (self.user, evidence and evidence.value)))

    def learned_since(self, moment: float) -> list[Sample]:
        """Returns the samples in the order in which they were learned."""
        return self._select("learned >= ? ORDER BY learned, number", moment)

    def has_rescue_since(self, moment: float) -> bool:
        return bool(self._select("label = 'ham' AND evidence = 'moved' AND learned > ?", moment))

    def added_after(self, number: int) -> list[Sample]:
        return self._select("number > ?", number)

    def arrived_before(self, moment: float) -> list[Sample]:
        return self._select("arrived < ?", moment)

    def trusted_numbers(self) -> list[int]:
        """Returns the numbers of the samples that are not doubted."""
        query = f"SELECT number FROM samples WHERE {self._is_own} AND NOT doubted"
        return [number for (number,) in self._run(query, (self.user,))]

    def latest_corrections(self, count: int) -> list[int]:
        rows = self._run(
            "SELECT number FROM samples INDEXED BY corrections WHERE user = ? "
            "AND origin = 'correction' ORDER BY learned DESC, number DESC LIMIT ?",
            (self.user, count),
        )
        return [number for (number,) in rows]

    def draw_trusted(self, count: int, draw: random.Random) -> list[int]:
        """Returns the numbers of about so many undoubted samples, without listing them all."""
        highest, total = (
            self._run("SELECT max(number) FROM samples").fetchone()[0],
            sum(self.counts()),
        )
        tries = draw.sample(range(1, highest + 1), min(highest, count * highest // max(1, total)))
        rows = self._run(
            f"SELECT number FROM samples WHERE {self._is_own} AND NOT doubted "
            "AND number IN (SELECT value FROM json_each(?))",
            (self.user, json.dumps(tries)),
        )
        return [number for (number,) in rows]

    def provenance(self, number: int) -> Provenance:
        query = "SELECT CAST(source AS BLOB), arrived, learned FROM samples WHERE number = ?"
        source, *times = self._run(query, (number,)).fetchone()
        return Provenance(os.fsdecode(source or b""), *times)

    def packed_message(self, number: int) -> bytes:
        """Returns the compressed message, or no bytes if damage has put it out of reach."""
        query = "SELECT CAST(zlib AS BLOB) FROM messages WHERE number = ?"
        try:
            row = self._run(query, (number,)).fetchone()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT:
                raise
            return b""
        return bytes(row and row[0] or b"")

    def message(self, number: int) -> bytes | None:
        """Returns the stored message, or None if it is damaged."""
        return unpacked(self.packed_message(number))

    def damage_to(self, sample: Sample) -> str:
        """Returns the sentence that names a damaged sample."""
        return (
            f"the stored copy of {self.provenance(sample.number).source} is damaged, and was "
            f"skipped; teach it again with 'spamsvm learn', or run 'spamsvm forget {sample.id}'"
        )

    def observations(self, number: int) -> list[Observation]:
        query = "SELECT observations FROM samples WHERE number = ?"
        return decode(self._run(query, (number,)).fetchone()[0])

    def add_all(self, new: Sequence[NewSample]) -> range:
        """Returns the new samples' numbers."""
        self.changed = True
        last = sqlite.insert_all(
            self._connection,
            f"INSERT INTO samples (id, arrived, user, {', '.join(_RECORD_COLUMNS)})",
            [(it.id, it.arrived, self.user, *_values_of(it.record)) for it in new],
        )
        numbers = range(last - len(new) + 1, last + 1)
        messages = zip(numbers, (it.packed for it in new), strict=True)
        self._connection.executemany("INSERT INTO messages VALUES (?, ?)", messages)
        for sample in new if self.user == SITE else ():
            self.unforget(sample.id)
        return numbers

    def relabel(self, number: int, record: Record) -> None:
        """Gives a sample another record, as if it were learned now."""
        self.changed = True
        columns = dict(zip(_RECORD_COLUMNS, _values_of(record), strict=True))
        self.annotate(number, **columns, weight=1, doubted=False)

    def annotate(self, number: int, **columns: object) -> None:
        """Sets columns that the model does not depend on, or that it has already taken in."""
        if not columns.keys() <= {"weight", "doubted", "observations"}:  # no label changes
            self.undo_log.before_change(number)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._run(f"UPDATE samples SET {assignments} WHERE number = ?", (*columns.values(), number))

    def remove(self, number: int) -> None:
        self.undo_log.before_change(number, with_message=True)
        for table in ("samples", "messages", "filed", "authors"):
            self._change(f"DELETE FROM {table} WHERE number = ?", number)

    def filed(self) -> dict[int, Filed]:
        """Returns where each ham is filed, by its number."""
        rows = self._run(
            "SELECT number, folder, root FROM filed JOIN samples USING (number) "
            "WHERE label = 'ham' ORDER BY id"
        )
        return {number: Filed(folder, os.fsdecode(root)) for number, folder, root in rows}

    def folder_count(self) -> int:
        """Returns how many folders there are to sort mail into."""
        query = "SELECT count(DISTINCT folder) FROM filed JOIN samples USING (number) WHERE "
        return int(self._run(query + "label = 'ham' AND folder > ''").fetchone()[0])

    def filing_of(self, number: int) -> Filed | None:
        row = self._run("SELECT folder, root FROM filed WHERE number = ?", (number,)).fetchone()
        return Filed(row[0], os.fsdecode(row[1])) if row else None

    def file(self, number: int, place: Filed | None) -> None:
        """Files a sample in a mail folder, or in none."""
        if place != self.filing_of(number):
            self.refiled = True
            self.undo_log.before_change(number)
            self._run("DELETE FROM filed WHERE number = ?", (number,))
            if place:
                values = number, place.folder, os.fsencode(place.root)
                self._run("INSERT INTO filed VALUES (?, ?, ?)", values)

    def forgotten(self) -> set[str]:
        return {identity for (identity,) in self._run("SELECT id FROM forgotten")}

    def mark_forgotten(self, identity: str) -> None:
        """Keeps `train` from bringing a message back. No folder brings back a user's."""
        if self.user == SITE:
            self._run("INSERT OR IGNORE INTO forgotten VALUES (?)", (identity,))

    def disown(self, user: str) -> None:
        """Takes a user's name from the samples that an early release adopted from them."""
        self._run("UPDATE samples SET source = ?2 WHERE source = ?1", _sources(user))
        self._run("UPDATE earlier SET source = ?2 WHERE source = ?1", _sources(user))

    def unforget(self, identity: str) -> None:
        if self._run("DELETE FROM forgotten WHERE id = ?", (identity,)).rowcount:
            self.undo_log.after_unforgetting(identity)

    def given_settings(self) -> dict[str, Any]:
        """Returns only the settings that the user gave."""
        return {name: json.loads(text) for name, text in self._run("SELECT * FROM settings")}

    def settings(self) -> Settings:
        given = stored_settings(self.given_settings(), os.path.join(self.directory, SAMPLES))
        return given._replace(profile=MailProfile.from_json(self.fact("reading") or {}))

    def fact(self, name: str) -> Any:
        """Returns something that is noted of the samples as a whole, or None."""
        row = self._run("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return row and json.loads(row[0])

    def set_fact(self, name: str, value: object) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def epoch(self) -> str:
        """Returns a value that changes whenever samples are taken away that a folder would give.

        Whoever remembers what they have taught, as an account does, must then look again.
        """
        return str(self.fact("epoch") or "")

    def begin_epoch(self, *, by_undo: bool = False) -> None:
        self.set_fact("epoch", _UNDO * by_undo + os.urandom(12).hex())

    def is_epoch_of_undo(self) -> bool:
        return self.epoch().startswith(_UNDO)

    def taken_back(self) -> set[str]:
        """Returns the ids of the corrections that `undo` took back, and nobody has made again."""
        return {identity for (identity,) in self._run("SELECT id FROM taken_back")}

    def set_taken_back(self, identity: str, is_taken_back: bool) -> None:
        if self.user == SITE:
            verb = "REPLACE INTO taken_back VALUES (?)"
            self._run(verb if is_taken_back else "DELETE FROM taken_back WHERE id = ?", (identity,))

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        if settings != self.given_settings():
            self._change("DELETE FROM settings")
            for name, value in settings.items():
                self._run("INSERT INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def _users_in(self, *tables: str) -> list[str]:
        query = " UNION ".join(f"SELECT user FROM {table} WHERE user > ''" for table in tables)
        return sorted({user for (user,) in self._run(query)})

    def _select(self, condition: str, *values: object) -> list[Sample]:
        query = f"{_SELECT} WHERE user = ? AND {condition}"
        rows = self._run(query, (self.user, *values))
        return [  # SQLite gives each row its own copy of the same few words
            Sample(number, id_, intern(label), weight, intern(origin), intern(evidence), *rest)
            for number, id_, label, weight, origin, evidence, *rest in rows
        ]

    def _change(self, statement: str, *values: object) -> None:
        self.changed = True
        self._run(statement, values)


@contextmanager
def read_samples(directory: str, user: str = SITE) -> Iterator[Store]:
    """Yields the samples as they are now. It neither waits for a writer nor stops one."""
    with database.reading(os.path.join(directory, SAMPLES)) as connection:
        yield Store(connection, directory, user)


def unpacked(packed: bytes, *, whole: bool = True) -> bytes | None:
    """Returns the message or, from the start of it, its start. None means that it is damaged."""
    try:
        return zlib.decompress(packed) if whole else zlib.decompressobj().decompress(packed)
    except zlib.error:
        return None


@cache  # there are few, and a nightly run asks for that of every sample
def _label(label: str, evidence: str, strength: int, is_correction: bool) -> Label:
    return Label(label, Evidence(evidence), Strength(strength), is_correction)


def _sources(user: str) -> tuple[bytes, bytes]:
    return os.fsencode(f"user {user}"), b"adopted"


def _values_of(record: Record) -> tuple[object, ...]:
    label, source = record.label, os.fsencode(record.source)
    resolved = label.label, label.origin, label.evidence.value, int(label.strength)
    return *resolved, encode(record.observations), source, int(time.time())
