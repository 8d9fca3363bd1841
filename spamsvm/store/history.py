"""Past verdicts, each with its message. Recording one never delays or fails a delivery."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import deflate

from spamsvm.decision.decide import Decision
from spamsvm.decision.reasons import reasons_for
from spamsvm.errors import ModelError
from spamsvm.features.minhash import bands_of, first_near_copy, sketch_of
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.limits import KB
from spamsvm.model.directory import HISTORY, SAMPLES
from spamsvm.model.model import Model
from spamsvm.store import sqlite
from spamsvm.store.ownership import require_own_file
from spamsvm.text import readable

DEFAULT_DAYS = 30
PROBABLY_WANTED = "probably wanted"  # the action, for good mail that the provider put in Junk
WRITER_SECONDS, READER_SECONDS = 0.2, 5
OLDEST = "(SELECT ? - days * 86400 FROM keep)"  # the earliest time that is kept, given now

_MOST_KEPT_BYTES = 512 * KB  # of a longer message, only the verdict is kept
_LONGEST_FIELD = 500
_FIRST_COLUMNS = "time, id, message_id, sender, subject, verdict, score, reasons, action, user"
STEPS = [
    f"""
    CREATE TABLE verdicts ({_FIRST_COLUMNS}, zlib);
    CREATE TABLE keep AS SELECT {DEFAULT_DAYS} AS days
    """,
    f"""
    ALTER TABLE verdicts RENAME TO old_verdicts;
    CREATE TABLE verdicts (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        time REAL NOT NULL, id TEXT NOT NULL, message_id TEXT NOT NULL, sender TEXT NOT NULL,
        subject TEXT NOT NULL, verdict TEXT NOT NULL, score REAL NOT NULL, action TEXT NOT NULL,
        user TEXT NOT NULL, cause TEXT NOT NULL, campaign INTEGER
    );
    CREATE TABLE details (
        number INTEGER PRIMARY KEY REFERENCES verdicts ON DELETE CASCADE,
        reasons TEXT, sketch BLOB NOT NULL, zlib BLOB
    );
    CREATE TABLE bands (
        band BLOB PRIMARY KEY, number INTEGER NOT NULL REFERENCES verdicts ON DELETE CASCADE
    ) WITHOUT ROWID;
    INSERT INTO verdicts SELECT rowid, {_FIRST_COLUMNS.replace(" reasons,", "")}, 'model', NULL
        FROM old_verdicts;
    INSERT INTO details SELECT rowid, reasons, x'', zlib FROM old_verdicts;
    DROP TABLE old_verdicts;
    CREATE INDEX by_time ON verdicts (time, verdict, user);
    CREATE INDEX by_id ON verdicts (id);
    CREATE INDEX by_user ON verdicts (user, time);
    CREATE INDEX bands_by_number ON bands (number)
    """,
]


class Entry(NamedTuple):
    time: float
    id: str
    message_id: str
    sender: str
    subject: str
    verdict: str
    score: float
    action: str  # what was done with the message, such as "moved to Junk"
    user: str
    cause: str
    reasons: Sequence[str] | None = None  # None leaves them to be worked out when someone asks
    sketch: bytes = b""  # by which the near-copies of mail that was not plainly good are found
    packed: bytes | None = None  # the reduced message, compressed
    number: int = 0  # once it is recorded
    campaign: int | None = None  # the number of the first of its near-copies


class DamagedHistoryError(ModelError):
    """The history cannot be read, and never will be."""


def entry_for(decision: Decision, action: str, user: str = "", model: Model | None = None) -> Entry:
    """Returns what is to be recorded. Given the model, that includes the reasons as they are now.

    They take ten times as long as the verdict, so a busy server leaves them out.
    """
    message = decision.message
    kept = reduced(message)
    fields = message.header.text(b"message-id"), message.header.text(b"from"), message.subject
    message_id, sender, subject = (readable(field[:_LONGEST_FIELD]) for field in fields)
    return Entry(
        *(time.time(), identity(message), message_id, sender, subject),
        *(decision.verdict, decision.score, action, user, decision.cause),
        reasons_for(model, decision) if model else None,
        b"" if decision.verdict == "ham" else sketch_of(message),
        bytes(deflate.zlib_compress(kept, 1)) if len(kept) <= _MOST_KEPT_BYTES else None,
    )


def record(directory: str, entries: Iterable[Entry], patience: float = WRITER_SECONDS) -> bool:
    """Adds the entries, and lets the expired ones go. Returns whether it could; it never raises."""
    try:
        with opened(directory, patience) as connection, connection:
            for entry in entries:
                _insert(connection, entry)
            _expire(connection)
    except DamagedHistoryError:
        with suppress(OSError):
            sqlite.remove(os.path.join(directory, HISTORY))  # or it would never record again
        return False
    except ModelError:
        return False
    return True


def erase(directory: str, identities: Iterable[str], before: float | None, user: str | None) -> int:
    """Erases these messages and all before a time, of one user or of anyone. Returns how many."""
    if not exists(directory):
        return 0
    try:
        with opened(directory) as connection:
            with connection:
                count = connection.execute(
                    "DELETE FROM verdicts WHERE user = coalesce(?, user) "
                    "AND (time < ? OR id IN (SELECT value FROM json_each(?)))",
                    (user, before or 0, json.dumps(list(identities))),
                ).rowcount
            if not sqlite.empty_the_log(connection):
                raise ModelError("another program is reading the history; end it, and try again")
    except DamagedHistoryError:
        sqlite.remove(os.path.join(directory, HISTORY))
        return 0
    return count


def keep_for(directory: str, days: int) -> None:
    with opened(directory) as connection, connection:
        connection.execute("UPDATE keep SET days = ?", (days,))
        _expire(connection)


def exists(directory: str) -> bool:
    return os.path.exists(os.path.join(directory, HISTORY))


@contextmanager
def opened(directory: str, patience: float = READER_SECONDS) -> Iterator[sqlite3.Connection]:
    path = os.path.join(directory, HISTORY)
    if not os.path.exists(os.path.join(directory, SAMPLES)):
        require_own_file(directory, HISTORY)

    def damaged(finding: str) -> ModelError:
        return DamagedHistoryError(f"{path} is damaged ({finding}); delete it to start a new one")

    with sqlite.opened(path, STEPS, directory=directory, patience=patience, damaged=damaged) as it:
        # A delivery does not wait for the disk. A power cut may cost the history, never mail.
        it.executescript("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
        yield it


def _insert(connection: sqlite3.Connection, entry: Entry) -> None:
    run, bands = connection.execute, bands_of(entry.sketch)
    campaign = _campaign_of(connection, entry.sketch, bands) if bands else None
    number = run(
        f"INSERT INTO verdicts VALUES (NULL{', ?' * 11})", (*entry[:10], campaign)
    ).lastrowid
    reasons = None if entry.reasons is None else json.dumps(entry.reasons)
    run("INSERT INTO details VALUES (?, ?, ?, ?)", (number, reasons, entry.sketch, entry.packed))
    if campaign is None:
        connection.executemany("REPLACE INTO bands VALUES (?, ?)", [(it, number) for it in bands])


def _campaign_of(
    connection: sqlite3.Connection, sketch: bytes, bands: Sequence[bytes]
) -> int | None:
    firsts = connection.execute(
        "SELECT number, sketch FROM bands JOIN details USING (number) "
        f"WHERE band IN ({', '.join('?' * len(bands))})",
        bands,
    )
    return first_near_copy(sketch, firsts.fetchall())


def _expire(connection: sqlite3.Connection) -> None:
    connection.execute(f"DELETE FROM verdicts WHERE time < {OLDEST}", (time.time(),))
