"""Finds entries of the history."""

import json
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from spamsvm.store import history
from spamsvm.store.history import Entry

_COLUMNS = (
    "time, id, message_id, sender, subject, verdict, score, action, user, cause, "
    "reasons, sketch, zlib, number, campaign"
)


_HELD_BACK = f"(verdict != 'ham' OR action = '{history.PROBABLY_WANTED}')"
_CAMPAIGN = "coalesce(campaign, number)"
_TEXT = "sender || ' ' || subject || ' ' || message_id"
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Selection(NamedTuple):
    """Which entries are meant. None that has expired ever is."""

    user: str | None = None  # None is everyone
    since: float = 0
    verdicts: Sequence[str] = ()
    id_prefix: str = ""
    words: Sequence[str] = ()  # each is in the sender, the subject or the Message-ID, in any case
    numbers: Sequence[int] | None = None
    campaigns: Sequence[int] | None = None
    before_number: int = 0
    only_held_back: bool = False  # junked or unsure, or junked by the provider and probably wanted
    is_probably_wanted: bool | None = None
    settled: Sequence[str] = ()  # leaves out these ids, and those written after their user's name

    def as_sql(self) -> tuple[str, list[Any]]:
        conditions = list(self._conditions())
        return " AND ".join(it[0] for it in conditions), [
            each for it in conditions for each in it[1:]
        ]

    def _conditions(self) -> Iterator[tuple[Any, ...]]:
        """Yields each condition, followed by its values."""
        # Where a few rows are wanted, the plus sign keeps SQLite from going through all by time.
        is_narrow = self.id_prefix or self.numbers is not None or self.before_number
        yield f"{'+' * bool(is_narrow)}time >= max(?, {history.OLDEST})", self.since, time.time()
        if self.user is not None:
            yield f"{'+' * bool(self.id_prefix or self.numbers)}user = ?", self.user
        if self.verdicts:
            yield f"verdict IN ({', '.join('?' * len(self.verdicts))})", *self.verdicts
        if self.id_prefix:
            yield "id >= ? AND id < ?", self.id_prefix, self.id_prefix + "~"
        for word in self.words:  # the quick search for its ASCII spares most rows the slow one
            yield f"instr(lower({_TEXT}), ?)", max(re.split(r"[^ -~]", word), key=len).lower()
            if not word.isascii():
                yield f"{_TEXT} GLOB ?", _pattern(word)
        for column, numbers in (("number", self.numbers), (_CAMPAIGN, self.campaigns)):
            if numbers is not None:
                yield f"{column} {_IN_LIST}", json.dumps(list(numbers))
        if self.before_number:
            yield "number < ?", self.before_number
        if self.only_held_back:
            yield (_HELD_BACK,)
        if self.is_probably_wanted is not None:
            yield f"action {'=' if self.is_probably_wanted else '!='} ?", history.PROBABLY_WANTED
        if self.settled:
            listed = json.dumps(list(self.settled))
            yield f"id NOT {_IN_LIST} AND (user = '' OR user || id NOT {_IN_LIST})", listed, listed


class Group(NamedTuple):
    """The near-copies that got one verdict."""

    first: Entry  # the likeliest mistake among them
    size: int


def entries(directory: str, selection: Selection) -> Iterator[Entry]:
    """Yields the entries, the oldest first."""
    condition, values = selection.as_sql()
    with _opened(directory) as connection:
        if connection:
            yield from _whole(connection, f"{condition} ORDER BY time", values)


def latest(directory: str, selection: Selection, most: int) -> list[Entry]:
    """Returns the entries that were recorded last, the latest first."""
    condition, values = selection._replace(
        before_number=selection.before_number or 1 << 62
    ).as_sql()
    with _opened(directory) as connection:
        rest = f"{condition} ORDER BY number DESC LIMIT {most}"
        return list(_whole(connection, rest, values)) if connection else []


def likeliest_mistakes(
    directory: str, selection: Selection, cutoff: float, skipped: int, most: int
) -> list[Group]:
    """First comes what the provider junked wrongly, and then what lies nearest the spam cut-off."""
    condition, values = selection.as_sql()
    # The user's own block is no mistake, however good the mail reads.
    doubt = (
        f"CASE WHEN action = '{history.PROBABLY_WANTED}' THEN -1 "
        "WHEN cause IN ('blocked', 'test') THEN 9 ELSE abs(score - ?) END"
    )
    query = (
        f"SELECT number, count(*), min({doubt}) AS doubt FROM verdicts WHERE {condition} "
        f"GROUP BY {_CAMPAIGN}, verdict ORDER BY doubt, number DESC LIMIT {most} OFFSET {skipped}"
    )
    with _opened(directory) as connection:
        if not connection:
            return []
        sizes = {number: size for number, size, _ in connection.execute(query, [cutoff, *values])}
        found = {
            it.number: it
            for it in _whole(connection, f"number {_IN_LIST}", [json.dumps(list(sizes))])
        }
        return [Group(found[number], size) for number, size in sizes.items() if number in found]


def counts_by_day(
    directory: str, selection: Selection, midnight: float
) -> Counter[tuple[int, str]]:
    """Counts the entries by verdict, and by how many days before `midnight` they were made."""
    condition, values = selection.as_sql()
    query = (
        "SELECT CAST((? - time) / 86400 AS INTEGER) AS day, count(*), total(verdict = 'spam'), "
        f"total(verdict = 'unsure') FROM verdicts WHERE {condition} GROUP BY day"
    )
    counts: Counter[tuple[int, str]] = Counter()
    with _opened(directory) as connection:
        for day, total, spam, unsure in (
            connection.execute(query, [midnight, *values]) if connection else ()
        ):
            by_verdict = {"ham": total - spam - unsure, "unsure": unsure, "spam": spam}
            counts.update({(day, verdict): int(count) for verdict, count in by_verdict.items()})
    return counts


def _pattern(word: str) -> str:
    """SQLite knows the case of ASCII letters only."""
    cases = ({it for it in (char, char.lower(), char.upper()) if len(it) == 1} for char in word)
    return "*" + "".join("^" if it == {"^"} else f"[{''.join(it)}]" for it in cases) + "*"


def _whole(connection: sqlite3.Connection, rest: str, values: Sequence[Any]) -> Iterator[Entry]:
    query = f"SELECT {_COLUMNS} FROM verdicts JOIN details USING (number) WHERE {rest}"
    for entry in map(Entry._make, connection.execute(query, values)):
        yield entry._replace(reasons=entry.reasons and json.loads(str(entry.reasons)))


@contextmanager
def _opened(directory: str) -> Iterator[sqlite3.Connection | None]:
    if not history.exists(directory):
        yield None
        return
    with history.opened(directory) as connection:
        yield connection
