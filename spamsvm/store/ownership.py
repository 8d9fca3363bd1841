"""Tells a model directory from one in which another program has files of the same names.

Beside our samples, a file that we cannot read is a damaged one of ours, and is made anew.
"""

import os
import sqlite3
from contextlib import closing

from spamsvm.errors import ForeignFileError
from spamsvm.model import file as model_file
from spamsvm.model.directory import CACHE, HISTORY, SAMPLES, SCORING_FILES, USERS
from spamsvm.store import sqlite

_TABLES = {
    SAMPLES: {"samples", "forgotten"},
    CACHE: {"vectors", "identities"},
    HISTORY: {"verdicts", "keep"},
}
_PATIENCE_SECONDS = 0.2


def require_own_directory(directory: str) -> None:
    if not _was_taught(directory):
        for name in (*SCORING_FILES, CACHE, HISTORY):
            require_own_file(directory, name)
    if os.path.isfile(users := os.path.join(directory, USERS)):
        raise _foreign(users)


def require_own_file(directory: str, name: str) -> None:
    """One that is missing or empty holds nothing to lose."""
    path = os.path.join(directory, name)
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return
    if name in _TABLES:
        tables = _tables_in(path)
        is_ours = tables is not None and (not tables or _TABLES[name] <= tables)
    else:
        is_ours = model_file.is_ours(path)
    if not is_ours:
        raise _foreign(path)


def _was_taught(directory: str) -> bool:
    """Samples show it, damaged ones too; and so does a cache, which only a writer makes."""
    for name in (SAMPLES, CACHE):
        if os.path.exists(path := os.path.join(directory, name)):
            tables = _tables_in(path)
            if (tables is None and name == SAMPLES) or _TABLES[name] <= (tables or set()):
                return True
    return False


def _tables_in(path: str) -> set[str] | None:
    """Returns None for what is no database. Asking in another way would drop SQLite's locks."""
    try:
        with closing(sqlite.connect(path, _PATIENCE_SECONDS)) as connection:
            return {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    except (sqlite3.Error, UnicodeError):
        return None


def _foreign(path: str) -> ForeignFileError:
    return ForeignFileError(
        f"{path} is not a file that spamsvm wrote, so it is left alone; "
        "give --model a directory of its own, or move that file away"
    )
