"""What can be worked out again: each sample's vector, and the identity of each raw message seen."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from spamsvm.features.extraction import FEATURE_VERSION
from spamsvm.mail.reduction import IDENTITY_VERSION
from spamsvm.model.directory import CACHE, SAMPLES, create_file

FORMAT_VERSION = 1

_SCHEMA = """
PRAGMA page_size = 16384;
CREATE TABLE vectors (number INTEGER PRIMARY KEY, ids BLOB NOT NULL);
CREATE TABLE identities (digest BLOB PRIMARY KEY, id TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE state (key TEXT NOT NULL);
INSERT INTO state VALUES ('');
"""


class Cache:
    """For the holder of the writer's lock. A cache that fails only misses, and is then deleted."""

    def __init__(self, directory: str, generation: str, tokenizer: str) -> None:
        self._path = os.path.join(directory, CACHE)
        self._tokenizer = tokenizer
        self._connection: sqlite3.Connection | None = None
        if os.path.exists(self._path):
            self._connect()
        if self._run("SELECT key FROM state") != [(self._key(generation),)]:
            self._discard()
            create_file(self._path, like=os.path.join(directory, SAMPLES))
            self._connect(_SCHEMA)
        self._run("BEGIN")

    def vector(self, number: int) -> bytes | None:
        rows = self._run("SELECT ids FROM vectors WHERE number = ?", number)
        return rows[0][0] if rows else None

    def vector_sizes(self, numbers: Iterable[int]) -> dict[int, int]:
        """Of those that are here."""
        query = "SELECT number, length(ids) FROM vectors WHERE number = ?"
        return dict(row for number in numbers for row in self._run(query, number))

    def identities(self) -> dict[bytes, str]:
        """By the digest of the raw message."""
        return dict(self._run("SELECT digest, id FROM identities"))

    def put_vector(self, number: int, vector: bytes) -> None:
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", number, vector)

    def put_identity(self, digest: bytes, identity: str) -> None:
        self._run("INSERT OR REPLACE INTO identities VALUES (?, ?)", digest, identity)

    def remove_vector(self, number: int) -> None:
        self._run("DELETE FROM vectors WHERE number = ?", number)

    def commit(self, generation: str) -> None:
        self._run("UPDATE state SET key = ?1 WHERE key != ?1", self._key(generation))
        self._run("COMMIT")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _key(self, generation: str) -> str:
        versions = (FORMAT_VERSION, FEATURE_VERSION, IDENTITY_VERSION)
        return f"{versions} {self._tokenizer} {generation}"

    def _connect(self, script: str = "") -> None:
        try:
            self._connection = sqlite3.connect(self._path, isolation_level=None)
            self._connection.executescript(f"PRAGMA secure_delete = ON; {script}")
        except sqlite3.Error:
            self._discard()

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return (
                self._connection.execute(statement, values).fetchall() if self._connection else []
            )
        except sqlite3.Error:
            self._discard()
            return []

    def _discard(self) -> None:
        self.close()
        for path in (f"{self._path}-journal", self._path):
            with suppress(FileNotFoundError):
                os.unlink(path)
