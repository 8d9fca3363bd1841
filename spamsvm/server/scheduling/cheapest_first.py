"""The order in which waiting work is done."""

import bisect
import itertools
import time
from typing import Generic, TypeVar

from spamsvm.mail.searching import count, count_foreign

_Work = TypeVar("_Work")

_SAMPLED_BYTES = 16 << 10
# About how many bytes of plain text take as long to judge as one of these.
_FOREIGN_BYTE, _TAG, _PART = 8, 30, 1500


def effort_of(raw: bytes) -> int:
    """Guesses a message's cost from its start, as the size of plain text that costs as much."""
    start = raw[:_SAMPLED_BYTES]
    extra = _FOREIGN_BYTE * count_foreign(start)
    return len(raw) + extra + _TAG * count(start, b"<") + _PART * count(start, b"\n--")


class CheapestFirst(Generic[_Work]):
    """The cheapest work goes first. So that none starves, the oldest gets up to half the time."""

    def __init__(self) -> None:
        self._by_age: dict[int, tuple[int, _Work]] = {}
        self._by_effort: list[tuple[int, int]] = []
        self._tickets = itertools.count()
        self._oldest_since: float | None = None
        self._oldest_due = 0.0

    def __bool__(self) -> bool:
        return bool(self._by_age)

    def add(self, effort: int, work: _Work) -> None:
        if not self:
            self._oldest_since = None
        ticket = next(self._tickets)
        self._by_age[ticket] = effort, work
        bisect.insort(self._by_effort, (effort, ticket))

    def pop(self) -> _Work:
        """Returns the next work. The time until the next call counts as its cost."""
        now = time.monotonic()
        if self._oldest_since is not None:
            self._oldest_due = now + (now - self._oldest_since)
            self._oldest_since = None
        ticket = self._by_effort[0][1]
        if now > self._oldest_due:
            self._oldest_since, ticket = now, next(iter(self._by_age))
        effort, work = self._by_age.pop(ticket)
        del self._by_effort[bisect.bisect_left(self._by_effort, (effort, ticket))]
        return work
