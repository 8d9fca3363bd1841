"""Finds entries of the history."""

import json
import math
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from spamsvm.store import history
from spamsvm.store.history import Entry, Failure

_COLUMNS = ", ".join(Entry._fields[: Entry._fields.index("tokens")]).replace("packed", "zlib")
_IS_WANTED = f"action = '{history.PROBABLY_WANTED}'"
_NEEDS_A_LOOK = f"(verdict != 'ham' OR {_IS_WANTED})"
# The lower, the likelier a mistake. The user's own block is none, however good the mail reads.
_RANK = (
    f"CASE WHEN warnings != '' THEN -2 WHEN {_IS_WANTED} THEN -1 "
    "WHEN cause IN ('blocked', 'test') THEN 9 ELSE abs(score - ({cutoff:.6f})) END"
)
_CAMPAIGN = "coalesce(campaign, number)"
_SENDER = "iif(address > '', address, name) || iif(has_failed, ' (may be forged)', '')"
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Selection(NamedTuple):
    """Which entries are meant. None that has expired ever is."""

    user: str | None = None  # None is everyone
    since: float = 0
    verdicts: Sequence[str] = ()
    until: float = math.inf
    account: str = ""
    id_prefix: str = ""
    words: Sequence[str] = ()  # each is in the sender, subject or Message-ID; see `for_search`
    numbers: Sequence[int] | None = None
    campaigns: Sequence[int] = ()
    before_number: int = 0
    needs_a_look: bool | None = None  # junked or unsure, or in Junk and probably wanted
    is_probably_wanted: bool | None = None
    only_current: bool = False  # not an entry that a later verdict on its message has replaced
    corrected: Sequence[str] = ()  # leaves out these ids, and those written after their user's name

    def as_sql(self) -> tuple[str, list[Any]]:
        conditions = list(self._conditions())
        values = [value for condition in conditions for value in condition[1:]]
        return " AND ".join(condition[0] for condition in conditions), values

    def _conditions(self) -> Iterator[tuple[Any, ...]]:
        """Yields each condition, followed by its values."""
        # A plus sign keeps SQLite from using that column's index, where another is narrower.
        is_narrow = self.id_prefix or self.numbers is not None or self.campaigns
        moment = "+time" if is_narrow or self.before_number else "time"
        yield f"{moment} >= max(?, {history.OLDEST})", self.since, time.time()
        if self.until < math.inf:
            yield f"{moment} < ?", self.until
        if self.user is not None:
            yield "+user = ?" if is_narrow or not self.user else "user = ?", self.user
        if self.account:
            yield "account = ?", self.account
        if self.verdicts:
            yield f"verdict IN ({', '.join('?' * len(self.verdicts))})", *self.verdicts
        if self.id_prefix:
            yield "id >= ? AND id < ?", self.id_prefix, self.id_prefix + "~"
        for word in self.words:
            yield "instr(search, ?)", word
        if self.numbers is not None:
            yield f"number {_IN_LIST}", json.dumps(list(self.numbers))
        if self.campaigns:
            listed = json.dumps(list(self.campaigns))
            yield f"(number {_IN_LIST} OR campaign {_IN_LIST})", listed, listed
        if self.is_probably_wanted is not None:
            yield f"({_IS_WANTED}) = ?", self.is_probably_wanted
        if self.before_number:
            yield "number < ?", self.before_number
        if self.needs_a_look is not None:
            yield (_NEEDS_A_LOOK if self.needs_a_look else f"NOT {_NEEDS_A_LOOK}",)
        if self.only_current:
            yield ("NOT is_replaced",)
        if self.corrected:
            listed = json.dumps(list(self.corrected))
            yield f"id NOT {_IN_LIST} AND (user = '' OR user || id NOT {_IN_LIST})", listed, listed


class Brief(NamedTuple):
    """As much of an entry as it takes to group and rank it."""

    rank: float
    number: int
    campaign: int
    address: str
    is_warned: bool
    is_probably_wanted: bool
    sender: str  # as a row shows it. A forgery is not from the sender whose address it has.


def entries(directory: str, selection: Selection) -> Iterator[Entry]:
    """Yields the entries, the oldest first."""
    condition, values = selection.as_sql()
    return _whole(directory, f"{condition} ORDER BY time", values)


def latest(directory: str, selection: Selection, most: int) -> list[Entry]:
    """Returns the entries that were recorded last, the latest first."""
    before = selection.before_number or 1 << 62
    condition, values = selection._replace(before_number=before).as_sql()
    return list(_whole(directory, f"{condition} ORDER BY number DESC LIMIT {most}", values))


def briefs(directory: str, selection: Selection, cutoff: float = 0) -> list[Brief]:
    columns = f"{_rank(cutoff)}, number, {_CAMPAIGN}, address, warnings != '', {_IS_WANTED}"
    return list(map(Brief._make, _select(directory, f"{columns}, {_SENDER}", selection)))


def likeliest_campaigns(
    directory: str, selection: Selection, cutoff: float, most: int
) -> list[int]:
    """Returns those with the likeliest mistakes: warnings, and then scores nearest the cut-off."""
    rest = f"GROUP BY 1 ORDER BY min({_rank(cutoff)}), 1 DESC LIMIT {most}"
    return [campaign for (campaign,) in _select(directory, _CAMPAIGN, selection, rest)]


def count(directory: str, selection: Selection) -> int:
    return sum(total for (total,) in _select(directory, "count(*)", selection))


def addresses(directory: str, selection: Selection, among: Collection[str] = ()) -> set[str]:
    """Returns the senders of the entries: all, or those `among` these."""
    rest = (f"AND address {_IN_LIST}", json.dumps(list(among))) if among else ("",)
    return {address for (address,) in _select(directory, "DISTINCT address", selection, *rest)}


def users(directory: str, selection: Selection) -> list[str]:
    return sorted(user for (user,) in _select(directory, "DISTINCT user", selection) if user)


def counts_by_day(
    directory: str, selection: Selection, midnight: float
) -> Counter[tuple[int, str]]:
    """Counts the entries by how many days before `midnight` they were made, and by verdict."""
    columns = f"CAST(({midnight} - time) / 86400 AS INTEGER) AS day, verdict, count(*)"
    rows = _select(directory, columns, selection, "GROUP BY day, verdict")
    return Counter({(day, verdict): total for day, verdict, total in rows})


def last_time(directory: str, selection: Selection) -> float | None:
    """Returns when the latest of these entries was recorded."""
    rows = _select(directory, "time", selection, "ORDER BY time DESC LIMIT 1")
    return next((moment for (moment,) in list(rows)), None)


def has_ever_recorded(directory: str) -> bool:
    query = "SELECT 1 FROM sqlite_sequence WHERE name = 'verdicts' AND seq"
    return bool(list(_rows(directory, query)))


def failure(directory: str) -> Failure | None:
    return next(map(Failure._make, list(_rows(directory, "SELECT * FROM failure"))), None)


def days_kept(directory: str) -> int:
    rows = list(_rows(directory, "SELECT days FROM keep"))
    return int(rows[0][0]) if rows else history.DEFAULT_DAYS


def _rank(cutoff: float) -> str:
    return _RANK.format(cutoff=max(-99, min(cutoff, 99)))


def _whole(directory: str, rest: str, values: Sequence[Any]) -> Iterator[Entry]:
    query = f"SELECT {_COLUMNS} FROM verdicts JOIN details USING (number) WHERE {rest}"
    with _opened(directory) as connection:
        for row in connection.execute(query, values) if connection else ():
            entry = Entry(*row)
            yield entry._replace(
                reasons=entry.reasons and json.loads(str(entry.reasons)),
                warnings=json.loads(str(entry.warnings) or "[]"),
            )


def _select(
    directory: str, columns: str, selection: Selection, rest: str = "", *more_values: Any
) -> Iterator[Any]:
    condition, values = selection.as_sql()
    query = f"SELECT {columns} FROM verdicts WHERE {condition} {rest}"
    return _rows(directory, query, [*values, *more_values])


def _rows(directory: str, query: str, values: Sequence[Any] = ()) -> Iterator[Any]:
    with _opened(directory) as connection:
        yield from connection.execute(query, values) if connection else ()


@contextmanager
def _opened(directory: str) -> Iterator[sqlite3.Connection | None]:
    if not history.exists(directory):
        yield None
        return
    with history.opened(directory) as connection:
        history.complete_old_entries(connection, directory)
        yield connection
