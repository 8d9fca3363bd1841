"""What is known of an account, and what is still to be done. It holds no mail text.

All work is written down here before it is done, so any run can finish what another began.
docs/imap.md explains the tables.
"""

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import StrEnum
from typing import Any, NamedTuple

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.sync.locks import account_lock
from spamsvm.model.directory import SAMPLES, create_directory, create_file
from spamsvm.store.transaction import cannot_write

FORMAT_VERSION = 1

_REMEMBERED_SECONDS = 90 * 86_400  # a message that has left may come back from the Trash
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE folders (
    folder TEXT PRIMARY KEY, role TEXT NOT NULL, validity INTEGER NOT NULL, status TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE places (
    folder TEXT NOT NULL, uid INTEGER NOT NULL, arrived INTEGER NOT NULL, size INTEGER NOT NULL,
    task TEXT, key TEXT, target TEXT, since TEXT, PRIMARY KEY (folder, uid)
) WITHOUT ROWID;
CREATE INDEX places_by_task ON places (task, folder) WHERE task IS NOT NULL;
CREATE INDEX places_by_key ON places (key, arrived, size);
CREATE TABLE messages (
    key TEXT PRIMARY KEY, id TEXT NOT NULL, arrived INTEGER NOT NULL, folder TEXT NOT NULL,
    role TEXT NOT NULL, departed REAL, verdict TEXT, score REAL, filed_to TEXT,
    placed_by_user INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE departures (arrived INTEGER, size INTEGER, folder TEXT, role TEXT, departed REAL);
CREATE INDEX departures_by_stamp ON departures (arrived, size);
CREATE TABLE rescued (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE sent (digest TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Task(StrEnum):
    """What is to be done next with a message in a folder. The file holds these values."""

    BACKLOG = "backlog"  # it was there before the first pass: learn it, and do not move it
    RECOGNISE = "recognise"  # the folder was numbered anew: only find out which message it is
    NOTE_SENT = "note sent"
    TRACE = "trace"  # it has just appeared: find out where from
    HOLD = "hold"  # it was copied into or out of Junk, which is a move once the original goes
    CORRECT = "correct"
    JUDGE = "judge"
    JUDGE_OLD = "judge old"
    MOVE = "move"
    MOVING = "moving"  # the command may have reached the server
    COPIED = "copied"  # the original is still to be removed
    WEIGH = "weigh"  # learn it as soon as there is evidence
    VOUCH = "vouch"  # it is learned, and answering or flagging it would confirm that


class Place(NamedTuple):
    """A message in a folder."""

    folder: str
    uid: int
    arrived: int
    size: int
    task: str | None = None
    key: str | None = None  # None until the message has been read
    target: str | None = None  # of a move; None is the folder for spam
    since: str | None = None  # the target's validity and next UID, just before the move


class Known(NamedTuple):
    """One delivery of a message, which keeps its key from folder to folder."""

    key: str
    id: str
    arrived: int
    folder: str  # where it was last
    role: str
    departed: float | None = None  # when it left there, if it has not turned up since
    verdict: str | None = None
    score: float | None = None
    filed_to: str | None = None  # where the filter put it, unless the user has moved it since
    placed_by_user: bool = False


class Surveyed(NamedTuple):
    folder: str
    role: str
    validity: int
    status: str


class Departure(NamedTuple):
    """Of a message that was never read, and so is known only by its time and size."""

    arrived: int
    size: int
    folder: str
    role: str
    departed: float


class State:
    """Changes last from the next `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._run = connection.execute

    def commit(self) -> None:
        self._connection.commit()

    def rollback(self) -> None:
        self._connection.rollback()

    def fact(self, name: str) -> Any:
        row = self._run("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row and row[0]

    def set_fact(self, name: str, value: str | int) -> None:
        if self.fact(name) != value:
            self._put("facts", [(name, value)])

    def folders(self) -> dict[str, Surveyed]:
        return {row[0]: Surveyed._make(row) for row in self._run("SELECT * FROM folders")}

    def put_folder(self, folder: Surveyed) -> None:
        self._put("folders", [folder])

    def drop_folder(self, folder: str) -> None:
        for table in ("folders", "places"):
            self._run(f"DELETE FROM {table} WHERE folder = ?", (folder,))

    def uids(self, folder: str) -> set[int]:
        return {uid for (uid,) in self._run("SELECT uid FROM places WHERE folder = ?", (folder,))}

    def count(self, folder: str) -> int:
        query = "SELECT count(*) FROM places WHERE folder = ?"
        return int(self._run(query, (folder,)).fetchone()[0])

    def place(self, folder: str, uid: int) -> Place | None:
        return next(iter(self._places("folder = ? AND uid = ?", folder, uid)), None)

    def due(self, folder: str, *tasks: Task) -> list[Place]:
        """Returns the places that have one of these tasks, the oldest first."""
        query = "SELECT * FROM places INDEXED BY places_by_task WHERE task = ? AND folder = ?"
        return sorted(Place._make(row) for it in tasks for row in self._run(query, (it, folder)))

    def latest(self, folder: str, count: int) -> list[Place]:
        return self._places("folder = ? ORDER BY uid DESC LIMIT ?", folder, count)

    def places_of(self, key: str) -> list[Place]:
        return self._places("key = ?", key)

    def unread_like(self, place: Place) -> list[Place]:
        """Returns the places that may hold the same message, going by time and size alone."""
        return self._places("key IS NULL AND arrived = ? AND size = ?", place.arrived, place.size)

    def put_places(self, places: Iterable[Place]) -> None:
        self._put("places", list(places))

    def assign(self, place: Place, task: Task | None, **changes: Any) -> Place:
        """Gives a place its next task, and returns it so."""
        changed = place._replace(task=task, **changes)
        self.put_places([changed])
        return changed

    def drop_place(self, place: Place) -> None:
        self._run("DELETE FROM places WHERE folder = ? AND uid = ?", place[:2])

    def known(self, key: str | None) -> Known | None:
        row = self._run("SELECT * FROM messages WHERE key = ?", (key,)).fetchone()
        return Known._make(row) if row else None

    def known_at(self, place: Place) -> Known:
        """Returns the message in a place that has been read."""
        known = self.known(place.key)
        assert known, "a message is remembered for as long as it has a place"
        return known

    def put_known(self, known: Known) -> None:
        self._put("messages", [known])

    def add_departure(self, departure: Departure) -> None:
        self._put("departures", [departure])

    def take_departure(self, place: Place) -> Departure | None:
        query = "SELECT rowid, * FROM departures WHERE arrived = ? AND size = ?"
        if not (row := self._run(query, (place.arrived, place.size)).fetchone()):
            return None
        self._run("DELETE FROM departures WHERE rowid = ?", row[:1])
        return Departure._make(row[1:])

    def set_rescued(self, identity: str, is_rescued: bool) -> None:
        self._run("DELETE FROM rescued WHERE id = ?", (identity,))
        self._put("rescued", [(identity,)] * is_rescued)

    def is_rescued(self, identity: str) -> bool:
        return bool(self._run("SELECT 1 FROM rescued WHERE id = ?", (identity,)).fetchone())

    def add_sent(self, message_ids: Iterable[bytes]) -> None:
        self._put("sent", [(digest(each),) for each in message_ids])

    def has_sent(self, message_ids: Iterable[bytes]) -> bool:
        query = "SELECT 1 FROM sent WHERE digest = ?"
        return any(self._run(query, (digest(each),)).fetchone() for each in message_ids)

    def expire(self) -> None:
        """Forgets the messages that left long ago."""
        oldest = (time.time() - _REMEMBERED_SECONDS,)
        self._run("DELETE FROM departures WHERE departed < ?", oldest)
        self._run(
            "DELETE FROM messages WHERE departed < ? "
            "AND NOT EXISTS (SELECT 1 FROM places WHERE places.key = messages.key)",
            oldest,
        )

    def _places(self, condition: str, *values: object) -> list[Place]:
        return list(map(Place._make, self._run(f"SELECT * FROM places WHERE {condition}", values)))

    def _put(self, table: str, rows: list[Any]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self._connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def state_path(directory: str, name: str) -> str:
    """Returns the file of the account with this name, which may hold any character."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    return os.path.join(directory, "imap", f"{plain}-{digest(name.encode())[:8]}.sqlite")


@contextmanager
def opened(directory: str, account: Account, *, dry_run: bool = False) -> Iterator[State]:
    """Yields the account's state, locked. A dry run gets a copy in memory, and needs no lock."""
    path = state_path(directory, account.name)
    try:
        with ExitStack() as stack:
            if not dry_run:
                _create(directory, path)
                stack.enter_context(account_lock(account, path))
            connection = stack.enter_context(closing(_connect(path, dry_run)))
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise NewerReleaseError(path)
            if not version:
                connection.executescript(_SCHEMA)
            yield State(connection)
    except sqlite3.OperationalError as error:
        raise ModelError(
            f"cannot use {path} ({error}); check the free space and permissions"
        ) from error
    except sqlite3.DatabaseError as error:
        raise ModelError(
            f"{path} is damaged ({error}); delete it, and the account is learned again"
        ) from error


def _create(directory: str, path: str) -> None:
    try:
        os.makedirs(directory, mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            create_directory(os.path.dirname(path), like=directory)
        with suppress(FileExistsError):
            create_file(path, like=os.path.join(directory, SAMPLES), replacing=False)
    except OSError as error:
        raise cannot_write(directory, error) from error


def _connect(path: str, dry_run: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:" if dry_run else path, timeout=30)
    if dry_run and os.path.exists(path):
        with closing(sqlite3.connect(path, timeout=30)) as original:
            original.backup(connection)
    return connection
