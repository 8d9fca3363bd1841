"""Past verdicts, each with its message. Recording one never delays or fails a delivery."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

from spamsvm.decision.reasons import reasons_for
from spamsvm.decision.verdict import Judgement
from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.directory import HISTORY, SAMPLES, create_file
from spamsvm.model.model import Model
from spamsvm.text import readable

FORMAT_VERSION = 1
DEFAULT_DAYS = 30

_DAY = 86_400
_MOST_KEPT_BYTES = 512 * KB  # of a longer message, only the verdict is kept
_LONGEST_FIELD = 500
_WRITER_SECONDS, _READER_SECONDS = 0.2, 5
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS verdicts (
    time REAL NOT NULL, id TEXT NOT NULL, message_id TEXT NOT NULL, sender TEXT NOT NULL,
    subject TEXT NOT NULL, verdict TEXT NOT NULL, score REAL NOT NULL, reasons TEXT NOT NULL,
    action TEXT NOT NULL, user TEXT NOT NULL, zlib BLOB
);
CREATE INDEX IF NOT EXISTS by_time ON verdicts (time);
CREATE TABLE IF NOT EXISTS keep AS SELECT {DEFAULT_DAYS} AS days;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_OLDEST = f"(SELECT ? - days * {_DAY} FROM keep)"


class Entry(NamedTuple):
    time: float
    id: str
    message_id: str
    sender: str
    subject: str
    verdict: str
    score: float
    reasons: Sequence[str]
    action: str  # what was done with the message, such as "moved to Junk"
    user: str
    packed: bytes | None = None  # the reduced message, compressed


def entry_for(
    model: Model,
    raw: bytes,
    judgement: Judgement,
    action: str,
    user: str = "",
    ways: Sequence[Message] = (),
) -> Entry:
    """Returns what is to be recorded of a verdict, with the reasons as they are now.

    `ways` are the message's readings, if the caller has them.
    """
    ways = ways or readings(raw)
    message = ways[0]
    kept = reduced(message)
    fields = message.header.text(b"message-id"), message.header.text(b"from"), message.subject
    message_id, sender, subject = (readable(field[:_LONGEST_FIELD]) for field in fields)
    return Entry(
        *(time.time(), identity(message), message_id, sender, subject),
        *(judgement.verdict, judgement.score, reasons_for(model, ways), action, user),
        zlib.compress(kept, 1) if len(kept) <= _MOST_KEPT_BYTES else None,
    )


def record(directory: str, entries: Iterable[Entry]) -> bool:
    """Adds the entries, and lets the expired ones go. Returns whether it could; it never raises."""
    rows = [entry._replace(reasons=json.dumps(entry.reasons)) for entry in entries]
    try:
        with _opened(directory, _WRITER_SECONDS) as connection, connection:
            connection.executemany(f"INSERT INTO verdicts VALUES ({', '.join('?' * 11)})", rows)
            connection.execute(f"DELETE FROM verdicts WHERE time < {_OLDEST}", (time.time(),))
    except _Damaged:
        _remove(directory)  # or it would never record again
        return False
    except ModelError:
        return False
    return True


def entries(directory: str, since: float = 0, user: str | None = None) -> Iterator[Entry]:
    """Yields what has not expired, the oldest first."""
    condition = f"time >= max(?, {_OLDEST}) AND user = coalesce(?, user)"
    return _select(directory, condition, since, time.time(), user)


def starting_with(directory: str, prefix: str) -> list[Entry]:
    """Returns the entries whose id begins so."""
    return list(_select(directory, "id >= ? AND id < ?", prefix, prefix + "~"))


def erase(directory: str, identities: Iterable[str], before: float | None, user: str | None) -> int:
    """Erases these messages and all before a time, of one user or of anyone. Returns how many."""
    if not os.path.exists(os.path.join(directory, HISTORY)):
        return 0
    try:
        with _opened(directory, _READER_SECONDS) as connection:
            with connection:
                count = connection.execute(
                    "DELETE FROM verdicts WHERE user = coalesce(?, user) "
                    "AND (time < ? OR id IN (SELECT value FROM json_each(?)))",
                    (user, before or 0, json.dumps(list(identities))),
                ).rowcount
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except _Damaged:
        _remove(directory)
        return 0
    return count


def keep_for(directory: str, days: int) -> None:
    with _opened(directory, _READER_SECONDS) as connection, connection:
        connection.execute("UPDATE keep SET days = ?", (days,))
        connection.execute(f"DELETE FROM verdicts WHERE time < {_OLDEST}", (time.time(),))


class _Damaged(ModelError):
    """The history cannot be read, and never will be."""


def _select(directory: str, condition: str, *values: Any) -> Iterator[Entry]:
    if os.path.exists(os.path.join(directory, HISTORY)):
        with _opened(directory, _READER_SECONDS) as connection:
            query = f"SELECT * FROM verdicts WHERE {condition} ORDER BY time"
            for entry in map(Entry._make, connection.execute(query, values)):
                yield entry._replace(reasons=json.loads(str(entry.reasons)))


@contextmanager
def _opened(directory: str, patience: float) -> Iterator[sqlite3.Connection]:
    path = os.path.join(directory, HISTORY)
    try:
        with suppress(FileExistsError):
            create_file(path, like=os.path.join(directory, SAMPLES), replacing=False)
        with closing(sqlite3.connect(path, timeout=patience)) as connection:
            # A delivery does not wait for the disk. A power cut may cost the history, never mail.
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise NewerReleaseError(path)
            if not version:
                connection.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
            yield connection
    except (sqlite3.OperationalError, OSError) as error:
        raise ModelError(
            f"cannot use {path} ({error}); check the free space and permissions"
        ) from error
    except (sqlite3.Error, ValueError) as error:
        raise _Damaged(f"{path} is damaged ({error}); delete it to start a new one") from error


def _remove(directory: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            os.unlink(os.path.join(directory, HISTORY + suffix))
