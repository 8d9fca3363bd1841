"""What can be worked out again: samples' packed vectors, and the identities of raw messages."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deflate import crc32  # many times as fast as zlib's

from spamsvm.features.extraction import FEATURE_VERSION
from spamsvm.mail.identity.reduction import IDENTITY_VERSION
from spamsvm.mail.limits import MB
from spamsvm.model.directory import CACHE, SAMPLES, create_file

FORMAT_VERSION = 4

# A new file need not wait for the disk: it has no older entries that a power cut could bring back.
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA page_size = 16384;
PRAGMA cache_size = -8192;
CREATE TABLE vectors (number INTEGER PRIMARY KEY, crc INTEGER NOT NULL, ids BLOB NOT NULL);
CREATE TABLE identities (digest BLOB PRIMARY KEY, crc INTEGER NOT NULL, id BLOB NOT NULL)
    WITHOUT ROWID;
CREATE TABLE state (key TEXT NOT NULL);
INSERT INTO state VALUES ('');
"""
_SPARE_BYTES = 32 * MB  # for the model
_MOST_BYTES = 128 * MB  # the vectors of 40,000 messages; any others are made again when needed
_USED_BYTES = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_FAILURES = (sqlite3.Error, OSError, UnicodeError, MemoryError)  # damage can cause any of them


class Cache:
    """For the holder of the writer's lock. A cache that fails only misses, and is then deleted.

    Each entry has a checksum over its key and value, since SQLite notices no flipped bit in those.
    Until `open` is called, it holds nothing and writes nothing.
    """

    def __init__(self, directory: str, profile: str) -> None:
        self._directory = directory
        self._path = os.path.join(directory, CACHE)
        self._profile = profile
        self._connection: sqlite3.Connection | None = None
        self.is_full = False
        self._waiting: dict[str, list[tuple[object, ...]]] = defaultdict(list)  # rows, by table
        self._written = 0
        self._room = 0  # how much may be written before the free space is looked at again

    def open(self, generation: str) -> None:
        if os.path.exists(self._path):
            self._connect()
        if self._run("SELECT key FROM state") != [(self._key(generation),)]:
            self._discard()
            self._connect(_SCHEMA)
        self._run("BEGIN")

    def use_profile(self, profile: str) -> None:
        """Starts over if the settings that the vectors depend on have changed."""
        if profile != self._profile and self._connection:
            self._profile = profile
            self._discard()
            self.open("")

    def vector(self, number: int) -> bytes | None:
        for checksum, ids in self._run("SELECT crc, ids FROM vectors WHERE number = ?", number):
            if isinstance(ids, bytes) and checksum == crc32(ids, number):
                return ids
        return None

    def holds(self, numbers: Sequence[int]) -> set[int]:
        """Returns those of the samples whose vectors are here."""
        query = "SELECT number FROM vectors WHERE number IN (SELECT value FROM json_each(?))"
        return {number for (number,) in self._run(query, json.dumps(list(numbers)))}

    def identities(self) -> dict[bytes, str]:
        """Returns each message's identity, by the digest of its raw bytes."""
        query = "SELECT * FROM identities WHERE typeof(digest) = 'blob' AND typeof(id) = 'blob'"
        return {
            digest: identity.decode()
            for digest, checksum, identity in self._run(query)
            if checksum == crc32(digest + identity)
        }

    def put_vector(self, number: int, vector: bytes) -> None:
        self._take_room(len(vector))
        if not self.is_full:
            self._put("vectors", number, crc32(vector, number), vector)

    def put_identity(self, digest: bytes, identity: str) -> None:
        value = identity.encode()
        self._put("identities", digest, crc32(digest + value), value)

    def remove_vector(self, number: int) -> None:
        self._run("DELETE FROM vectors WHERE number = ?", number)

    def commit(self, generation: str) -> None:
        self._run("UPDATE state SET key = ?1 WHERE key != ?1", self._key(generation))
        self._run("COMMIT")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._waiting.clear()

    def _key(self, generation: str) -> str:
        versions = (FORMAT_VERSION, FEATURE_VERSION, IDENTITY_VERSION)
        return f"{versions} {self._profile} {generation}"

    def _take_room(self, size: int) -> None:
        """The cache gives way before it takes the space that the samples and the model need."""
        self._written += size
        if self._connection and self._written > self._room:
            disk = os.statvfs(self._directory)
            self._room = self._written + MB
            self.is_full = any(used > _MOST_BYTES for (used,) in self._run(_USED_BYTES))
            if disk.f_bavail * disk.f_frsize < self._written + _SPARE_BYTES:
                self._discard()

    def _connect(self, schema: str = "") -> None:
        try:
            if schema:
                create_file(self._path, like=os.path.join(self._directory, SAMPLES))
            self._connection = sqlite3.connect(self._path, timeout=0, isolation_level=None)
            self._connection.executescript(f"PRAGMA secure_delete = ON; {schema}")
        except _FAILURES:
            self._discard()

    def _put(self, table: str, *row: object) -> None:
        """Rows are written together, before any other statement, which takes half the time."""
        if self._connection:
            self._waiting[table].append(row)

    def _run(self, statement: str, *values: object) -> list[Any]:
        if not self._connection:
            return []
        try:
            while self._waiting:
                table, rows = self._waiting.popitem()
                self._connection.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", rows)
            return self._connection.execute(statement, values).fetchall()
        except _FAILURES:
            self._discard()
            return []

    def _discard(self) -> None:
        self.is_full = False
        self.close()
        for path in (f"{self._path}-journal", self._path):
            with suppress(OSError):
                os.unlink(path)
