"""Queues in which cheap work goes ahead of costly work, and none starves."""

import asyncio
import bisect
import itertools
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

_Work = TypeVar("_Work")

_SLICE_SECONDS = 0.01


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

    def least_effort(self) -> int:
        return self._by_effort[0][0]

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


class TimeSlices(Generic[_Work]):
    """Does work in the event loop, for a limited time in each of its rounds.

    The work that has come in one round goes to `do_all` in batches of about `batch_effort`.
    """

    def __init__(self, do_all: Callable[[list[_Work]], Sequence[Any]], batch_effort: int) -> None:
        self._do_all = do_all
        self._batch_effort = batch_effort
        self._queue: CheapestFirst[tuple[int, _Work, asyncio.Future[Any]]] = CheapestFirst()

    def submit(self, effort: int, work: _Work) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run_slice)
        self._queue.add(effort, (effort, work, outcome := loop.create_future()))
        return outcome

    def _run_slice(self) -> None:
        end = time.perf_counter() + _SLICE_SECONDS
        while self._queue:
            self._run(self._next_batch())
            if self._queue and time.perf_counter() > end:
                asyncio.get_running_loop().call_soon(self._run_slice)
                return

    def _next_batch(self) -> list[tuple[_Work, asyncio.Future[Any]]]:
        batch: list[tuple[_Work, asyncio.Future[Any]]] = []
        room = self._batch_effort
        while self._queue and (not batch or self._queue.least_effort() <= room):
            effort, work, outcome = self._queue.pop()
            if not outcome.cancelled():
                batch.append((work, outcome))
                room -= effort
        return batch

    def _run(self, batch: list[tuple[_Work, asyncio.Future[Any]]]) -> None:
        try:
            results = self._do_all([work for work, _ in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
            for each in batch:  # only the work that is at fault may fail
                self._run([each])
        else:
            for (_, outcome), result in zip(batch, results, strict=True):
                outcome.set_result(result)
