"""Past verdicts, each with its message. Recording one never delays or fails a delivery."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import deflate

from spamsvm.decision.decide import Decision
from spamsvm.decision.exemptions import has_our_link, link_tokens_in
from spamsvm.decision.reasons import reasons_for
from spamsvm.errors import ModelError
from spamsvm.features.minhash import agreement, bands_of, sketch_of
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.sender import FAILED, Sender, from_line, header_of, read_sender
from spamsvm.model import secrets
from spamsvm.model.directory import HISTORY, SAMPLES
from spamsvm.model.model import Model
from spamsvm.model.settings import Settings
from spamsvm.store import sqlite
from spamsvm.store.ownership import require_own_file
from spamsvm.text import for_search, in_unicode, readable

DEFAULT_DAYS = 30
PROBABLY_WANTED = "probably wanted"  # the action, for good mail that the provider put in Junk
WRITER_SECONDS, READER_SECONDS = 0.2, 5
OLDEST = "(SELECT ? - days * 86400 FROM keep)"  # the earliest time that is kept, given now

_MOST_KEPT_BYTES = 512 * KB  # of a longer message, only the verdict is kept
_LONGEST_FIELD = 500
_DAY = 86_400
_TRUSTED_GAP = 3 * _DAY
# A person sees a campaign before acting on it, so its copies may differ more than in training.
_BANDS, _NEAR_COPY, _SAME_TEXT = 12, 11, 22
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
    # `complete_old_entries` fills in the new columns, since a delivery must not wait for that.
    """
    ALTER TABLE verdicts ADD address TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD name TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD account TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD warnings TEXT NOT NULL DEFAULT '';
    ALTER TABLE verdicts ADD search TEXT;
    ALTER TABLE verdicts ADD is_replaced INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE verdicts ADD has_failed INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX incomplete ON verdicts (number) WHERE search IS NULL;
    CREATE INDEX by_campaign ON verdicts (campaign) WHERE campaign IS NOT NULL;
    DELETE FROM bands;
    UPDATE details SET zlib = NULL
        WHERE number IN (SELECT number FROM verdicts WHERE cause = 'digest');
    CREATE TABLE failure (time REAL NOT NULL, reason TEXT NOT NULL, count INTEGER NOT NULL);
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, viewer TEXT NOT NULL,
        user TEXT NOT NULL, step INTEGER NOT NULL, verb TEXT NOT NULL, targets TEXT NOT NULL
    )
    """,
]


class Entry(NamedTuple):
    time: float
    id: str
    message_id: str
    sender: str  # the decoded From, which is only for showing: `address` is who it is from
    subject: str
    verdict: str
    score: float
    action: str  # what was done with the message, such as "moved to Junk"
    user: str
    cause: str
    address: str = ""  # several are joined by commas
    name: str = ""
    account: str = ""
    has_failed: bool = False  # the server's checks of its sender
    warnings: Sequence[tuple[str, str]] = ()  # the name of each, and its sentences
    reasons: Sequence[str] | None = None  # None leaves them to be worked out when someone asks
    sketch: bytes = b""  # by which its near-copies are found
    packed: bytes | None = None  # the reduced message, compressed
    number: int = 0  # once it is recorded
    campaign: int | None = None  # the number of the first of its near-copies
    tokens: Sequence[str] = ()  # what looks like the secret of a link to the page; never stored


class Failure(NamedTuple):
    """The deliveries that got no verdict, since the last one that did."""

    time: float
    reason: str
    deliveries: int


class DamagedHistoryError(ModelError):
    """The history cannot be read, and never will be."""


def entry_for(
    decision: Decision, action: str, user: str = "", model: Model | None = None, account: str = ""
) -> Entry:
    """Returns what is to be recorded. Given the model, that includes the reasons as they are now.

    They take ten times as long as the verdict, so a busy server leaves them out.
    """
    message, header = decision.message, decision.layers[-1].header
    kept, sender = reduced(message), Settings().sender(header)
    is_kept = len(kept) <= _MOST_KEPT_BYTES and decision.cause != "digest"
    return Entry(
        time=time.time(),
        id=identity(message),
        message_id=_short(message.header.text(b"message-id")),
        sender=from_line(header),
        subject=secrets.without_tokens(_short(message.subject)),
        verdict=decision.verdict,
        score=decision.score,
        action=action,
        user=user,
        cause=decision.cause,
        address=_address_of(sender),
        name=_short(sender.name),
        account=account,
        has_failed=sender.proof == FAILED,
        warnings=[(each.name, readable(each.text)) for each in decision.warnings],
        reasons=reasons_for(model, decision) if model else None,
        sketch=sketch_of(message) if model or decision.verdict != "ham" else b"",
        packed=bytes(deflate.zlib_compress(kept, 1)) if is_kept else None,
        tokens=link_tokens_in(message) if is_kept else (),
    )


def record(directory: str, entries: Iterable[Entry], patience: float = WRITER_SECONDS) -> bool:
    """Adds the entries, and lets the expired ones go. Returns whether it could; it never raises."""
    try:
        with opened(directory, patience) as connection, connection:
            for entry in entries:
                if has_our_link(directory, entry.tokens):
                    entry = entry._replace(packed=None, reasons=[])
                _insert(connection, entry)
            connection.execute("DELETE FROM failure")
            _follow_the_clock(connection)
    except DamagedHistoryError:
        with suppress(OSError):
            sqlite.remove(os.path.join(directory, HISTORY))  # or it would never record again
        return False
    except ModelError:
        return False
    return True


def record_failure(directory: str, reason: str, deliveries: int = 1) -> None:
    """Notes that mail went through with no verdict. It never raises."""
    with suppress(ModelError), opened(directory, WRITER_SECONDS) as connection, connection:
        connection.execute(
            "REPLACE INTO failure (rowid, time, reason, count) "
            "SELECT 1, ?, ?, ? + total(count) FROM failure",
            (time.time(), _short(reason), deliveries),
        )


def kept_messages(directory: str) -> Iterator[tuple[str, bytes]]:
    """Yields each id with its compressed message. It stops at damage, which `erase` deals with."""
    if exists(directory):
        with suppress(DamagedHistoryError), opened(directory) as connection:
            query = "SELECT id, zlib FROM verdicts JOIN details USING (number) WHERE zlib NOTNULL"
            yield from connection.execute(query)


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
                connection.execute(
                    "DELETE FROM changes WHERE user = coalesce(?, user) AND time < ?",
                    (user, before or 0),
                )
            if not sqlite.empty_the_log(connection):
                raise ModelError("another program is reading the history; end it, and try again")
    except DamagedHistoryError:
        sqlite.remove(os.path.join(directory, HISTORY))
        return 0
    return count


def keep_for(directory: str, days: int) -> None:
    with opened(directory) as connection, connection:
        connection.execute("UPDATE keep SET days = ?", (days,))
        _expire(connection, time.time())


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


def complete_old_entries(connection: sqlite3.Connection, directory: str) -> None:
    """Fills in what version 2 did not record, in batches so that deliveries can come between."""
    query = (
        "SELECT number, sender, subject, message_id, sketch, zlib FROM verdicts JOIN details "
        "USING (number) WHERE search IS NULL ORDER BY number LIMIT 100"
    )
    while rows := connection.execute(query).fetchall():
        with connection:
            for number, line, subject, message_id, sketch, packed in rows:
                raw = b""
                with suppress(zlib.error):
                    raw = zlib.decompress(packed or b"")
                header = header_of(raw)
                sender = read_sender(header) if raw else Sender(name=line)
                address, line = _address_of(sender), from_line(header) if raw else line
                search = _search_text(line, address, subject, message_id)
                connection.execute(
                    "UPDATE verdicts SET sender = ?, address = ?, name = ?, search = ? "
                    "WHERE number = ?",
                    (line, address, _short(sender.name), search, number),
                )
                if has_our_link(directory, link_tokens_in(Message(raw))):
                    connection.execute("UPDATE details SET zlib = NULL WHERE number = ?", (number,))
                _join_campaign(connection, number, sketch)


def _short(field: str) -> str:
    return readable(field[:_LONGEST_FIELD])


def _address_of(sender: Sender) -> str:
    return ", ".join(sender.addresses[-5:])


def _search_text(line: str, address: str, subject: str, message_id: str) -> str:
    spelled_out = in_unicode(address) if "xn--" in address else ""
    return for_search(f"{line} {spelled_out} {subject} {message_id}")


def _insert(connection: sqlite3.Connection, entry: Entry) -> None:
    run = connection.execute
    if entry.account:  # a message that is judged again, or moved at last, is listed once
        run(
            "UPDATE verdicts SET is_replaced = 1 "
            "WHERE id = ? AND account IN (?, '') AND +user = '' AND action != ?",
            (entry.id, entry.account, entry.action),
        )
    columns = Entry._fields[: Entry._fields.index("warnings")]
    number = run(
        f"INSERT INTO verdicts ({', '.join(columns)}, warnings, search) "
        f"VALUES ({'?, ' * len(columns)}?, ?)",
        (
            *entry[: len(columns)],
            json.dumps(entry.warnings) if entry.warnings else "",
            _search_text(entry.sender, entry.address, entry.subject, entry.message_id),
        ),
    ).lastrowid
    reasons = None if entry.reasons is None else json.dumps(entry.reasons)
    run("INSERT INTO details VALUES (?, ?, ?, ?)", (number, reasons, entry.sketch, entry.packed))
    _join_campaign(connection, int(number or 0), entry.sketch)


def _join_campaign(connection: sqlite3.Connection, number: int, sketch: bytes) -> None:
    """A near-copy of any member joins a campaign, and one that is near two joins them up."""
    if not (bands := bands_of(sketch, _BANDS)):
        return
    candidates = connection.execute(
        "SELECT coalesce(campaign, number), sketch FROM verdicts JOIN details USING (number) "
        f"WHERE number IN (SELECT number FROM bands WHERE band IN ({', '.join('?' * _BANDS)}))",
        bands,
    )
    likenesses = [(campaign, agreement(sketch, other)) for campaign, other in candidates]
    if near := {campaign for campaign, likeness in likenesses if likeness >= _NEAR_COPY}:
        first, *others = sorted(near)
        connection.executemany(
            "UPDATE verdicts SET campaign = ?1 WHERE number = ?2 OR campaign = ?2",
            [(first, other) for other in (number, *others)],
        )
    if not any(likeness >= _SAME_TEXT for _, likeness in likenesses):
        connection.executemany("REPLACE INTO bands VALUES (?, ?)", [(it, number) for it in bands])


def _follow_the_clock(connection: sqlite3.Connection) -> None:
    """Expires old entries, without trusting a clock that may have jumped.

    A day under a clock that is far ahead erases next to nothing, since expiry runs at most three
    days ahead of the mail before. Once the clock agrees with that mail again, the entries from
    the future are dated now.
    """
    run, now = connection.execute, time.time()
    (before,) = run("SELECT max(time) FROM verdicts WHERE time < ?", (now - _DAY,)).fetchone()
    if before:
        _expire(connection, min(now, before + _TRUSTED_GAP))
    if run("SELECT 1 FROM verdicts WHERE time > ?", (now + _DAY,)).fetchone():
        run(
            f"UPDATE verdicts SET time = ?1 WHERE time > ?1 + {_DAY} AND number > "
            "(SELECT min(number) FROM verdicts WHERE time BETWEEN ?2 AND ?1)",
            (now, now - DEFAULT_DAYS * _DAY),
        )


def _expire(connection: sqlite3.Connection, now: float) -> None:
    for table in ("verdicts", "changes"):
        connection.execute(f"DELETE FROM {table} WHERE time < {OLDEST}", (now,))
