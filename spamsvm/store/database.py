"""Connections to samples.sqlite. Its write-ahead log lets readers and a writer pass each other."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial

from spamsvm.errors import (
    DamagedSamplesError,
    ForeignFileError,
    NotTrainedError,
)
from spamsvm.progress import SILENT, Progress
from spamsvm.store import migrations, sqlite

_PATIENCE_SECONDS = 0.25  # SQLite's own waiting is deaf to Ctrl-C


@contextmanager
def snapshot(path: str) -> Iterator[sqlite3.Connection]:
    """Yields the file as it is at this moment, in whatever format it has, for reading."""
    directory = os.path.dirname(path) or "."
    if not os.path.exists(path) and (
        os.access(directory, os.X_OK) or not os.path.exists(directory)
    ):
        raise no_samples(directory)
    with _explaining(path), closing(_reader(path)) as connection:
        if not _version(connection, path):
            raise no_samples(directory)
        yield connection


@contextmanager
def reading(path: str) -> Iterator[sqlite3.Connection]:
    """Yields the samples in today's format. An older file is left alone, and a copy migrated."""
    with snapshot(path) as connection:
        if _version(connection, path) == len(migrations.STEPS):
            yield connection
            return
    with scratch_copy(path) as copy:
        yield copy


@contextmanager
def scratch_copy(path: str, *, must_exist: bool = False) -> Iterator[sqlite3.Connection]:
    """Yields a private copy in today's format, which can be changed and is then thrown away."""
    with _explaining(path), closing(sqlite3.connect("", isolation_level=None)) as copy:
        try:
            with snapshot(path) as original:
                original.backup(copy)
        except NotTrainedError:
            if must_exist:  # or else the copy of no samples is an empty store
                raise
        copy.execute("BEGIN")
        sqlite.migrate(copy, migrations.STEPS, _version(copy, path))
        yield copy


@contextmanager
def writing(path: str, progress: Progress = SILENT) -> Iterator[sqlite3.Connection]:
    """Yields an open transaction, with any migration inside it. Needs the writer's lock."""
    with _explaining(path), closing(_connect(path)) as connection:
        _run_patiently(connection, "PRAGMA schema_version", progress)
        version = _version(connection, path)
        connection.execute("PRAGMA secure_delete = ON")
        _run_patiently(connection, "PRAGMA journal_mode = WAL", progress)
        _run_patiently(connection, "BEGIN IMMEDIATE", progress)
        sqlite.migrate(connection, migrations.STEPS, version)
        yield connection


def copy_into(source: sqlite3.Connection, path: str, journal_mode: str) -> None:
    """Replaces all that the database at `path` holds, in one transaction."""
    with _explaining(path), closing(_connect(path)) as target:
        source.backup(target)
        _run_patiently(target, f"PRAGMA journal_mode = {journal_mode}")


def is_ours(path: str) -> bool:
    """Whether a file holds samples or a backup of them, going by its first bytes."""
    with open(path, "rb") as file:
        head = file.read(72)
    return head.startswith(b"SQLite format 3\0") and head[
        68:
    ] == migrations.APPLICATION_ID.to_bytes(4)


def require_sound(connection: sqlite3.Connection, path: str) -> None:
    (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise DamagedSamplesError(path, finding.splitlines()[-1])


def no_samples(directory: str) -> NotTrainedError:
    return NotTrainedError(
        f"there are no samples in {directory}; run 'spamsvm train --ham PATH --spam PATH'"
    )


def _connect(path: str, options: str = "mode=rw") -> sqlite3.Connection:
    return sqlite.connect(path, _PATIENCE_SECONDS, options)


def _reader(path: str) -> sqlite3.Connection:
    connection = _connect(path)
    try:
        connection.execute("BEGIN")
        _run_patiently(connection, "PRAGMA schema_version")
        return connection
    except sqlite3.Error as error:
        connection.close()
        logs = (path + suffix for suffix in ("-journal", "-wal"))
        is_whole = not any(os.path.exists(log) and os.path.getsize(log) for log in logs)
        if not (is_whole and isinstance(error, sqlite3.OperationalError)):
            raise
    # On a read-only or full disk the log's files cannot be made, and nobody is using them.
    return _connect(path, "immutable=1")


def _run_patiently(
    connection: sqlite3.Connection, statement: str, progress: Progress = SILENT
) -> None:
    while True:
        try:
            connection.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        progress.wait("another program that has the samples open")
        time.sleep(_PATIENCE_SECONDS)


def _version(connection: sqlite3.Connection, path: str) -> int:
    """Returns the format's version, which is 0 for an empty file."""
    application, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
    ).fetchone()
    if tables and application != migrations.APPLICATION_ID:
        raise ForeignFileError(f"{path} is not spamsvm's; check the path")
    return sqlite.version_of(connection, path, migrations.STEPS)


def _explaining(path: str) -> AbstractContextManager[None]:
    return sqlite.explaining(path, partial(DamagedSamplesError, path))
