"""Finds entries of the history."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from spamsvm.store import history
from spamsvm.store.history import Entry

_COLUMNS = (
    "time, id, message_id, sender, subject, verdict, score, action, user, cause, "
    "reasons, sketch, zlib, number, campaign"
)


class Selection(NamedTuple):
    """Which entries are meant. None that has expired ever is."""

    user: str | None = None  # None is everyone
    since: float = 0
    verdicts: Sequence[str] = ()
    id_prefix: str = ""

    def as_sql(self) -> tuple[str, list[Any]]:
        conditions: list[tuple[str, Sequence[Any]]] = [
            (f"time >= max(?, {history.OLDEST})", (self.since, time.time()))
        ]
        if self.user is not None:
            conditions.append(("user = ?", [self.user]))
        if self.verdicts:
            conditions.append(
                (f"verdict IN ({', '.join('?' * len(self.verdicts))})", self.verdicts)
            )
        if self.id_prefix:
            conditions.append(("id >= ? AND id < ?", (self.id_prefix, self.id_prefix + "~")))
        return " AND ".join(it[0] for it in conditions), [
            each for it in conditions for each in it[1]
        ]


def entries(directory: str, selection: Selection) -> Iterator[Entry]:
    """Yields the entries, the oldest first."""
    condition, values = selection.as_sql()
    with _opened(directory) as connection:
        if connection:
            yield from _whole(connection, f"{condition} ORDER BY time", values)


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
