"""Decides where and when a message is judged, so that costly mail holds up no other.

Small, plain mail is judged in the event loop, and larger plain mail in a second process. Very large
mail and attachments that are slow to read, such as PDFs, go to a third. Each has a queue.
"""

import asyncio
import bisect
import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

from spamsvm.decision.filter import Filter
from spamsvm.errors import SpamSVMError, Unavailable, fault_of
from spamsvm.mail._native import count, count_foreign
from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import layers_of
from spamsvm.server import limits
from spamsvm.workers import CallProcess

Result = TypeVar("Result")
_Work = TypeVar("_Work")

_SLICE_SECONDS = 0.01
_MOST_EFFORT_IN_LOOP = 48 * KB
_SAMPLED_BYTES = 16 * KB
# About how many bytes of plain text take as long to judge as one of these.
_FOREIGN_BYTE, _TAG, _PART = 8, 30, 1500
_QUICK_KINDS = (None, Kind.PLAIN, Kind.HTML, Kind.SVG)
_SLOW_TYPES = (b" application/pdf", b" application/octet", b" application/vnd", b" text/calendar")


class Scheduler:
    def __init__(self) -> None:
        self._loop = TimeSlices()
        self._usual, self._heavy = _JudgingProcess(), _JudgingProcess()

    async def run(
        self, work: Callable[..., Result], spam_filter: Filter, raw: bytes, *arguments: Any
    ) -> Result:
        """Returns `work(spam_filter, parsed message, *arguments)`, or raises SpamSVMError."""
        effort, job = effort_of(raw), partial(_parse_and_run, work, raw, arguments)
        if len(raw) <= limits.USUAL_BYTES and not declares_slow_part(raw):
            with suppress(_HiddenSlowPart):
                if len(raw) > limits.SMALL_BYTES or effort > _MOST_EFFORT_IN_LOOP:
                    return await self._usual.call(effort, partial(job, False), spam_filter)
                try:
                    return await self._loop.call(effort, partial(job, False, spam_filter))
                except SpamSVMError:
                    raise
                except Exception as error:
                    raise fault_of(error) from error
        return await self._heavy.call(effort, partial(job, True), spam_filter)

    def close(self) -> None:
        self._usual.close()
        self._heavy.close()


def declares_slow_part(raw: bytes) -> bool:
    """Finds honest PDFs and the like without parsing. A disguised one is found once parsed."""
    return any(count(raw, name) for name in _SLOW_TYPES)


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


class TimeSlices:
    """Runs work in the event loop, for a limited time in each of its rounds."""

    def __init__(self) -> None:
        self._queue: CheapestFirst[tuple[Callable[[], Any], asyncio.Future[Any]]] = CheapestFirst()
        self._spent = 0.0
        self._is_round_open = False

    async def call(self, effort: int, work: Callable[[], Result]) -> Result:
        """Does the work now, or once the slice is used up, in its turn."""
        if not self._queue and self._spent < _SLICE_SECONDS:
            return self._timed(work)
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._queue.add(effort, (work, outcome))
        return await outcome

    def _timed(self, work: Callable[[], Result]) -> Result:
        self._open_round()
        start = time.perf_counter()
        try:
            return work()
        finally:
            self._spent += time.perf_counter() - start

    def _open_round(self) -> None:
        if not self._is_round_open:
            self._is_round_open = True
            asyncio.get_running_loop().call_soon(self._next_round)

    def _next_round(self) -> None:
        self._spent, self._is_round_open = 0.0, False
        while self._queue and self._spent < _SLICE_SECONDS:
            work, outcome = self._queue.pop()
            if not outcome.cancelled():
                try:
                    outcome.set_result(self._timed(work))
                except Exception as error:
                    outcome.set_exception(error)


class _JudgingProcess:
    """Judges one message at a time. It is sent the filter only when that has changed."""

    def __init__(self) -> None:
        self._process = CallProcess("judging large mail")
        self._sent: Filter | None = None
        self._thread = ThreadPoolExecutor(1)
        self._queue: CheapestFirst[asyncio.Future[None]] = CheapestFirst()
        self._is_busy = False

    async def call(self, effort: int, job: Callable[[Filter], Result], site: Filter) -> Result:
        if self._is_busy:
            turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._queue.add(effort, turn)
            await turn
        self._is_busy = True
        try:
            result: Result = await asyncio.wrap_future(self._thread.submit(self._ask, job, site))
            return result
        finally:
            self._start_next()

    def close(self) -> None:
        self._process.close()

    def _start_next(self) -> None:
        while self._queue:
            if not (turn := self._queue.pop()).cancelled():
                turn.set_result(None)
                return
        self._is_busy = False

    def _ask(self, job: Callable[[Filter], Any], site: Filter) -> Any:
        if site is not self._sent or not self._process.is_running:
            self._sent = None
            self._process.call(_keep_filter, site)
            self._sent = site
        return self._process.call(_run_with_kept_filter, job)


_kept_filter: list[Filter] = []  # in a judging process


def _keep_filter(site: Filter) -> None:
    _kept_filter[:] = [site]


def _run_with_kept_filter(job: Callable[[Filter], Result]) -> Result:
    if not _kept_filter:
        raise Unavailable("the process for judging large mail was stopped; try again")
    return job(_kept_filter[0])


class _HiddenSlowPart(SpamSVMError):
    """The message has to be judged in the process for heavy mail after all."""


def _parse_and_run(
    work: Callable[..., Result],
    raw: bytes,
    arguments: Sequence[Any],
    may_be_slow: bool,
    site: Filter,
) -> Result:
    layers = layers_of(raw)
    if not may_be_slow and any(map(_has_slow_part, layers)):
        raise _HiddenSlowPart
    return work(site, layers, *arguments)


def _has_slow_part(message: Message) -> bool:
    """Plain text can hold a uuencoded file, which starts with "begin"."""
    for part in message.parts:
        kind = None if part.children else kind_of(part)
        if kind not in _QUICK_KINDS or (kind is Kind.PLAIN and count(part.utf8(), b"begin ")):
            return True
    return False
