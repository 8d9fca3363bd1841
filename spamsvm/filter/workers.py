"""Spreads work on messages over forked processes, in order and in bounded memory.

A pool from the standard library would not do: its workers outlive a killed parent, and would
keep the writer's lock. These end as soon as their pipe closes.
"""

from __future__ import annotations

import fcntl
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO, Generic, TypeVar

from spamsvm.errors import SpamSVMError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS = 64
_BATCH_BYTES = 512 << 10
_MOST_JOBS = 8  # one process reads for them all, and cannot feed more


def default_jobs() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_JOBS)


def in_batches(
    work: Callable[[list[Item]], Result],
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    jobs: int,
) -> Iterator[tuple[list[Item], Result]]:
    """Each batch of the items, with what `work` made of it."""
    batches = _batches(items, size_of)
    first = list(islice(batches, 3))
    if jobs == 1 or len(first) < 3:
        return ((batch, work(batch)) for batch in chain(first, batches))
    return _in_workers(work, chain(first, batches), jobs)


def _batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == _BATCH_ITEMS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _in_workers(
    work: Callable[[list[Item]], Result], batches: Iterator[list[Item]], jobs: int
) -> Iterator[tuple[list[Item], Result]]:
    workers: deque[_Worker[Item, Result]] = deque()
    try:
        for batch in islice(batches, jobs):
            workers.append(_Worker(work, batch, workers))
        for batch in batches:
            finished = workers[0].finish()
            workers[0].begin(batch)
            workers.rotate(-1)
            yield finished
        for worker in workers:
            yield worker.finish()
    finally:
        for worker in workers:
            worker.stop()


class _Worker(Generic[Item, Result]):
    """Has one batch at a time, so neither end of its pipe can wait for the other."""

    def __init__(
        self,
        work: Callable[[list[Item]], Result],
        batch: list[Item],
        others: Iterable[_Worker[Item, Result]],
    ) -> None:
        self._batch = batch
        their_input, our_output = _roomy_pipe()
        our_input, their_output = _roomy_pipe()
        self._input, self._output = os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb")
        self._pid = os.fork()
        if self._pid == 0:
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                for worker in (self, *others):
                    worker._close()
                _serve(work, batch, os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"))
            finally:
                os._exit(0)
        os.close(their_input)
        os.close(their_output)

    def begin(self, batch: list[Item]) -> None:
        self._batch = batch
        with suppress(BrokenPipeError):  # `finish` reports it
            _send(batch, self._output)

    def finish(self) -> tuple[list[Item], Result]:
        try:
            result = pickle.load(self._input)
        except (EOFError, pickle.UnpicklingError):
            raise SpamSVMError("a worker process was killed; check the free memory") from None
        if isinstance(result, Exception):
            raise result
        return self._batch, result

    def stop(self) -> None:
        self._close()
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)

    def _close(self) -> None:
        self._input.close()
        with suppress(BrokenPipeError):
            self._output.close()


def _roomy_pipe() -> tuple[int, int]:
    """Where the system allows it, a whole batch fits, so that its sender need not wait."""
    ends = os.pipe()
    with suppress(AttributeError, OSError):
        fcntl.fcntl(ends[1], fcntl.F_SETPIPE_SZ, 2 * _BATCH_BYTES)
    return ends


def _serve(work: Callable[[Any], object], batch: object, source: BinaryIO, sink: BinaryIO) -> None:
    while True:
        try:
            result = work(batch)
        except Exception as error:
            result = error
        _send(result, sink)
        batch = pickle.load(source)


def _send(value: object, sink: BinaryIO) -> None:
    pickle.dump(value, sink)
    sink.flush()
