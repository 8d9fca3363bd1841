"""The user's labelled messages and settings, in SQLite. docs/formats.md has the schema."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.model.directory import SAMPLES, create_file

FORMAT_VERSION = 1

_APPLICATION_ID = 0x5353564D  # "SSVM"
_WAIT_SECONDS = 3600
_SCHEMA = """
CREATE TABLE samples (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL CHECK (label IN ('ham', 'spam')),
    weight REAL NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('folder', 'correction')),
    folder_label TEXT CHECK (folder_label IN ('ham', 'spam')),
    source BLOB NOT NULL,
    arrived INTEGER NOT NULL,
    learned INTEGER NOT NULL
);
CREATE TABLE messages (number INTEGER PRIMARY KEY, zlib BLOB NOT NULL);
CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE state (generation TEXT NOT NULL);
INSERT INTO state VALUES ('')
"""
_SAMPLE = "SELECT number, id, label, weight, origin, folder_label FROM samples"


class Sample(NamedTuple):
    number: int
    id: str
    label: str
    weight: float
    origin: str  # "folder" or "correction"
    folder_label: str | None  # where `train` last saw it


class Store:
    """One transaction on the samples. Nothing is written until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self.generation: str = self._run("SELECT generation FROM state").fetchone()[0]
        self.changed = False  # in a way that the model depends on

    def commit(self) -> None:
        self._run("UPDATE state SET generation = ?1 WHERE generation != ?1", (self.generation,))
        self._run("COMMIT")

    def _change(self, statement: str, *values: object) -> sqlite3.Cursor:
        self.changed = True
        return self._run(statement, values)

    def counts(self) -> tuple[int, int]:
        """Of ham and of spam."""
        total, spam = self._run("SELECT count(*), total(label = 'spam') FROM samples").fetchone()
        return total - int(spam), int(spam)

    def samples(self) -> list[Sample]:
        """In the order of their ids, which is the same however they were added."""
        return list(map(Sample._make, self._run(f"{_SAMPLE} ORDER BY id")))

    def find(self, identity: str) -> Sample | None:
        row = self._run(f"{_SAMPLE} WHERE id = ?", (identity,)).fetchone()
        return Sample._make(row) if row else None

    def numbered(self, number: int) -> Sample | None:
        row = self._run(f"{_SAMPLE} WHERE number = ?", (number,)).fetchone()
        return Sample._make(row) if row else None

    def numbers(self, origin: str | None = None) -> list[int]:
        rows = self._run("SELECT number FROM samples WHERE origin = coalesce(?, origin)", (origin,))
        return [number for (number,) in rows]

    def arrived_before(self, moment: float) -> list[Sample]:
        return list(map(Sample._make, self._run(f"{_SAMPLE} WHERE arrived < ?", (moment,))))

    def provenance(self, number: int) -> tuple[str, int]:
        """A sample's source, and when it arrived."""
        query = "SELECT source, arrived FROM samples WHERE number = ?"
        source, arrived = self._run(query, (number,)).fetchone()
        return os.fsdecode(source), arrived

    def packed_message(self, number: int) -> bytes:
        query = "SELECT zlib FROM messages WHERE number = ?"
        return bytes(self._run(query, (number,)).fetchone()[0])

    def message(self, number: int) -> bytes:
        return zlib.decompress(self.packed_message(number))

    def add(
        self, identity: str, label: str, origin: str, source: str, arrived: int, packed: bytes
    ) -> int:
        """Returns the new sample's number."""
        folder_label = label if origin == "folder" else None
        values = (identity, label, origin, folder_label, os.fsencode(source), arrived, _now())
        added = self._change("INSERT INTO samples VALUES (NULL, ?, ?, 1, ?, ?, ?, ?, ?)", *values)
        self._run("INSERT INTO messages VALUES (?, ?)", (added.lastrowid, packed))
        self._run("DELETE FROM forgotten WHERE id = ?", (identity,))
        return added.lastrowid or 0

    def relabel(self, number: int, label: str, origin: str, source: str) -> None:
        self._change(
            "UPDATE samples SET label = ?, origin = ?, source = ?, weight = 1, learned = ? "
            "WHERE number = ?",
            *(label, origin, os.fsencode(source), _now(), number),
        )

    def set_message(self, number: int, packed: bytes) -> None:
        self._change("UPDATE messages SET zlib = ? WHERE number = ?", packed, number)

    def set_folder_label(self, number: int, label: str) -> None:
        self._run("UPDATE samples SET folder_label = ? WHERE number = ?", (label, number))

    def set_weight(self, number: int, weight: float) -> None:
        self._run("UPDATE samples SET weight = ? WHERE number = ?", (weight, number))

    def remove(self, number: int) -> None:
        self._change("DELETE FROM samples WHERE number = ?", number)
        self._run("DELETE FROM messages WHERE number = ?", (number,))

    def mark_forgotten(self, identity: str) -> None:
        self._run("INSERT OR IGNORE INTO forgotten VALUES (?)", (identity,))

    def forgotten(self) -> set[str]:
        return {identity for (identity,) in self._run("SELECT id FROM forgotten")}

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in self._run("SELECT * FROM settings")}

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        if settings != self.settings():
            self._change("DELETE FROM settings")
            for name, value in settings.items():
                self._run("INSERT INTO settings VALUES (?, ?)", (name, json.dumps(value)))


@contextmanager
def opened(folder: str, *, writing: bool = False, name: str = SAMPLES) -> Iterator[Store]:
    """A writer holds the folder's lock, and creates the store if there is none."""
    path = os.path.join(folder, name)
    if writing and not os.path.exists(path):
        create_file(path, like=os.path.join(folder, SAMPLES))
    elif not os.path.exists(path) and (os.access(folder, os.X_OK) or not os.path.exists(folder)):
        raise no_samples(folder)
    try:
        address = f"file:{quote(os.fsencode(os.path.abspath(path)))}?mode=rw"
        connection = sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(connection):
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            _check_format(connection, path, writing)
            yield Store(connection)
    except (sqlite3.Error, zlib.error) as error:
        raise _explained(error, path) from error


def _check_format(connection: sqlite3.Connection, path: str, writing: bool) -> None:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise ModelError(f"{path} is not spamsvm's; choose another model directory")
    if version > FORMAT_VERSION:
        raise ModelError(f"{path} is from a newer release of spamsvm; upgrade spamsvm")
    if not tables and not writing:
        raise no_samples(os.path.dirname(path))
    if not tables:
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in _SCHEMA.split(";"):
            connection.execute(statement)


def no_samples(folder: str) -> NotTrainedError:
    return NotTrainedError(
        f"there are no samples in {folder}; run 'spamsvm train --ham PATH --spam PATH'"
    )


def _explained(error: Exception, path: str) -> ModelError:
    if isinstance(error, sqlite3.OperationalError):
        return ModelError(f"cannot use {path} ({error}); check the free space and permissions")
    return ModelError(
        f"{path} is damaged ({error}); restore it from a backup, or start over with 'train --fresh'"
    )


def _now() -> int:
    return int(time.time())
