"""Opens an SQLite file whose schema is a list of numbered steps, and says what is wrong with it."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain
from urllib.parse import quote

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.model.directory import SAMPLES, create_file

SIDE_FILES = ("-journal", "-wal", "-shm")
_MOST_ROWS = 64  # an older SQLite takes only 999 values in a statement


@contextmanager
def opened(
    path: str,
    steps: Sequence[str],
    *,
    directory: str,
    patience: float,
    damaged: Callable[[str], ModelError],
    as_copy: bool = False,
) -> Iterator[sqlite3.Connection]:
    """Yields the file in today's format. It is made, as private as the samples, if it is missing.

    Parameters
    ----------
    directory : The model's.
    patience : How many seconds to wait for another writer.
    damaged : Makes the error for a file that is beyond use, from what SQLite found.
    as_copy : Yields a copy in memory, and leaves the file alone.
    """
    with explaining(path, damaged):
        if not as_copy:
            try:
                with suppress(FileExistsError):
                    create_file(path, like=os.path.join(directory, SAMPLES), replacing=False)
            except OSError as error:
                raise _unusable(path, error.strerror) from error
        with closing(
            sqlite3.connect(":memory:" if as_copy else path, timeout=patience)
        ) as connection:
            if as_copy and os.path.exists(path):
                with closing(sqlite3.connect(path, timeout=patience)) as original:
                    original.backup(connection)
            connection.execute("PRAGMA secure_delete = ON")
            if version_of(connection, path, steps) < len(steps):
                connection.execute("PRAGMA journal_mode = WAL")
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    migrate(connection, steps, version_of(connection, path, steps))
            yield connection


def connect(path: str, patience: float, options: str = "mode=rw") -> sqlite3.Connection:
    """Opens a file that exists, with no transaction begun behind the caller's back."""
    address = f"file:{quote(os.fsencode(os.path.abspath(path)))}?{options}"
    return sqlite3.connect(address, timeout=patience, isolation_level=None, uri=True)


def version_of(connection: sqlite3.Connection, path: str, steps: Sequence[str]) -> int:
    """Returns how many of the steps the file has taken."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(steps):
        raise NewerReleaseError(path)
    return int(version)


def migrate(connection: sqlite3.Connection, steps: Sequence[str], version: int) -> None:
    """Takes the steps after `version`, inside the caller's transaction."""
    for number, step in enumerate(steps[version:], version + 1):
        for statement in _statements(step):  # `executescript` would commit
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")


def insert_all(
    connection: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]]
) -> int:
    """Completes an INSERT with the rows, and returns the last one's number.

    One statement for many rows fires a table's triggers much more cheaply than one for each.
    """
    last = 0
    for start in range(0, len(rows), _MOST_ROWS):
        some = rows[start : start + _MOST_ROWS]
        places = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        values = list(chain.from_iterable(some))
        last = connection.execute(f"{statement} VALUES {places}", values).lastrowid or 0
    return last


def empty_the_log(connection: sqlite3.Connection) -> bool:
    """Erased rows linger in the write-ahead log. Returns False if a reader still needs them."""
    return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def remove(path: str, *, only_side_files: bool = False) -> None:
    for suffix in SIDE_FILES if only_side_files else (*SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)


@contextmanager
def explaining(path: str, damaged: Callable[[str], ModelError]) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError, json.JSONDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise _unusable(path, error) from error
        finding = str(error) if isinstance(error, sqlite3.Error) else "it holds garbled text"
        raise damaged(finding) from error


def _unusable(path: str, cause: object) -> ModelError:
    return ModelError(f"cannot use {path} ({cause}); check the free space and permissions")


def _statements(script: str) -> Iterator[str]:
    """A trigger has semicolons inside it."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
