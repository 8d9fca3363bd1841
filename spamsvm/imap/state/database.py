"""What is known of an account, and what is still to be done. It holds no mail text.

All work is written down here before it is done, so any run can finish what another began.
"""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import date
from typing import Any

from spamsvm.errors import ModelError
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.state.files import digest, state_path
from spamsvm.imap.state.locks import account_lock
from spamsvm.imap.state.rows import Departure, FolderState, Hold, Place, Task, Tracked
from spamsvm.imap.state.schema import STEPS
from spamsvm.model.directory import create_directory
from spamsvm.store import sqlite
from spamsvm.store.transaction import cannot_write

_REMEMBERED_SECONDS = 90 * 86_400  # a message that has left may come back from the Trash
_PATIENCE_SECONDS = 30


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

    def set_fact(self, name: str, value: str | float | None) -> None:
        if self.fact(name) != value:
            self._put("facts", [(name, value)])

    def today(self) -> Counter[str]:
        day, counts = json.loads(self.fact("today") or '["", {}]')
        return Counter(counts if day == date.today().isoformat() else {})

    def count_today(self, counts: Mapping[str, int]) -> None:
        if any(counts.values()):
            total = self.today() + Counter(counts)
            self.set_fact("today", json.dumps([date.today().isoformat(), total]))

    def folders(self) -> dict[str, FolderState]:
        return {row[0]: FolderState._make(row) for row in self._run("SELECT * FROM folders")}

    def folder_state(self, folder: str) -> FolderState | None:
        row = self._run("SELECT * FROM folders WHERE folder = ?", (folder,)).fetchone()
        return FolderState._make(row) if row else None

    def put_folder(self, folder: FolderState) -> None:
        self._put("folders", [folder])

    def drop_folder(self, folder: str) -> None:
        for table in ("folders", "places", "holds"):
            self._run(f"DELETE FROM {table} WHERE folder = ?", (folder,))

    def drop_places(self, folder: str) -> None:
        self._run("DELETE FROM places WHERE folder = ?", (folder,))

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

    def due_anywhere(self, *tasks: Task) -> list[Place]:
        return sorted(place for task in tasks for place in self._places("task = ?", task))

    def latest(self, folder: str, count: int = -1) -> list[Place]:
        return self._places("folder = ? ORDER BY uid DESC LIMIT ?", folder, count)

    def places_of(self, key: str) -> list[Place]:
        return self._places("key = ?", key)

    def unread_like(self, place: Place | Tracked) -> list[Place]:
        """Returns the places that may hold the same message, going by time and size alone."""
        return self._places("key IS NULL AND arrived = ? AND size = ?", place.arrived, place.size)

    def put_places(self, places: Iterable[Place]) -> None:
        self._put("places", list(places))

    def assign(self, place: Place, task: Task | None, **changes: Any) -> Place:
        """Gives a place its next task, and returns it so."""
        changed = place._replace(task=task, **changes)
        self.put_places([changed])
        return changed

    def reopen_all(self, folders: Iterable[str]) -> None:
        """Has the samples hear anew of all the mail in these folders that has been read."""
        self._connection.executemany(
            "UPDATE places SET task = 'record', recorded = NULL "
            "WHERE folder = ? AND key NOTNULL AND coalesce(task, 'record') = 'record'",
            [(folder,) for folder in folders],
        )

    def drop_place(self, place: Place) -> None:
        self._run("DELETE FROM places WHERE folder = ? AND uid = ?", place[:2])

    def tracked(self, key: str | None) -> Tracked | None:
        return next(iter(self._tracked("key = ?", key)), None)

    def tracked_at(self, place: Place) -> Tracked:
        """Returns the message in a place that has been read."""
        tracked = self.tracked(place.key)
        assert tracked, "a message is remembered for as long as it has a place"
        return tracked

    def tracked_as(self, identity: str) -> list[Tracked]:
        return self._tracked("id = ?", identity)

    def long_ones_of(self, size: int) -> list[Tracked]:
        return self._tracked("size = ? AND opening NOTNULL", size)

    def vanished(self) -> list[Tracked]:
        """Returns the messages that left a folder other than Junk, and are in no other."""
        return self._tracked(
            "departed NOTNULL AND role NOT IN ('junk', 'trash') "
            "AND NOT EXISTS (SELECT 1 FROM places WHERE places.key = messages.key)"
        )

    def track(self, tracked: Tracked, **changes: Any) -> Tracked:
        """Writes a message down with these changes, and returns it so."""
        self._put("messages", [changed := tracked._replace(**changes)])
        return changed

    def add_departure(self, departure: Departure) -> None:
        self._put("departures", [departure])

    def take_departure(self, place: Place) -> Departure | None:
        query = "SELECT rowid, * FROM departures WHERE arrived = ? AND size = ?"
        if not (row := self._run(query, (place.arrived, place.size)).fetchone()):
            return None
        self._run("DELETE FROM departures WHERE rowid = ?", row[:1])
        return Departure._make(row[1:])

    def holds(self) -> list[Hold]:
        return list(map(Hold._make, self._run("SELECT * FROM holds ORDER BY folder")))

    def put_hold(self, hold: Hold) -> None:
        self._put("holds", [hold])

    def drop_hold(self, hold: Hold) -> None:
        self._run("DELETE FROM holds WHERE id = ?", (hold.id,))

    def set_rescued(self, identity: str, is_rescued: bool) -> None:
        self._run("DELETE FROM rescued WHERE id = ?", (identity,))
        if is_rescued:
            self._put("rescued", [(identity,)])

    def is_rescued(self, identity: str) -> bool:
        return bool(self._run("SELECT 1 FROM rescued WHERE id = ?", (identity,)).fetchone())

    def was_sent_long_ago(self, message_ids: Iterable[str]) -> bool:
        """Format 1 noted sent mail here, and some of it is no longer in Sent."""
        query = "SELECT 1 FROM sent WHERE digest = ?"
        digests = (digest(each.encode("latin-1")) for each in message_ids)
        return any(self._run(query, (each,)).fetchone() for each in digests)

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

    def _tracked(self, condition: str, *values: object) -> list[Tracked]:
        rows = self._run(f"SELECT * FROM messages WHERE {condition}", values)
        return list(map(Tracked._make, rows))

    def _put(self, table: str, rows: list[Any]) -> None:
        if rows:
            marks = ", ".join("?" * len(rows[0]))
            self._connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", rows)


@contextmanager
def locked(directory: str, account: Account, *, watching: bool = False) -> Iterator[None]:
    """Whoever changes the account or its state holds this."""
    path = state_path(directory, account.name)
    try:
        os.makedirs(directory, mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            create_directory(os.path.dirname(path), like=directory)
        with account_lock(account, path, watching=watching):
            yield
    except OSError as error:
        raise cannot_write(directory, error) from error


@contextmanager
def opened(path: str, *, as_copy: bool = False) -> Iterator[State]:
    """A copy is in memory, and needs no lock."""

    def damaged(finding: str) -> ModelError:
        return ModelError(
            f"{path} is damaged ({finding}); delete it, and the account is learned again"
        )

    directory = os.path.dirname(os.path.dirname(path))
    with sqlite.opened(
        path,
        STEPS,
        directory=directory,
        patience=_PATIENCE_SECONDS,
        damaged=damaged,
        as_copy=as_copy,
    ) as connection:
        yield State(connection)


@contextmanager
def read_only(path: str) -> Iterator[State]:
    """Yields the state for reading, beside whoever works on it. An older file is left alone."""
    is_current = False
    with suppress(sqlite3.Error), closing(sqlite.connect(path, _PATIENCE_SECONDS)) as connection:
        is_current = sqlite.version_of(connection, path, STEPS) == len(STEPS)
    with opened(path, as_copy=not is_current) as state:
        yield state
