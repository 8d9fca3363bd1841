"""Spreads work on messages over forked processes, in order and in bounded memory.

A pool from the standard library would not do: its workers outlive a killed parent, and would
keep the writer's lock. These end as soon as their pipe closes.
"""

from __future__ import annotations

import fcntl
import mmap
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, TypeVar

from spamsvm.errors import SpamSVMError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS = 96
_BATCH_BYTES = 512 << 10
_TASKS_AHEAD = 3  # for each worker, so that it never runs dry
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
    """Yields each batch of the items, with what `work` made of it."""
    batches = batched(items, size_of)
    first = list(islice(batches, 3))
    return each_done(work, chain(first, batches), jobs if len(first) == 3 else 1)


def each_done(
    work: Callable[[Item], Result], tasks: Iterable[Item], jobs: int
) -> Iterator[tuple[Item, Result]]:
    """Yields each task with its result. Only those two are pickled: `work` is inherited."""
    if jobs == 1:
        return ((task, work(task)) for task in tasks)
    return _in_workers(work, tasks, jobs)


def batched(
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    most_items: int = _BATCH_ITEMS,
    enough_bytes: int = _BATCH_BYTES,
) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == most_items or size >= enough_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _in_workers(
    work: Callable[[Item], Result], tasks: Iterable[Item], jobs: int
) -> Iterator[tuple[Item, Result]]:
    workers: list[_Worker] = []
    underway: deque[tuple[Item, _Worker]] = deque()
    try:
        for _ in range(jobs):
            workers.append(_Worker(work, workers))
        for task in tasks:
            worker = min(workers, key=_Worker.backlog)  # one that shares our core is slower
            worker.send(task)
            underway.append((task, worker))
            if len(underway) == jobs * _TASKS_AHEAD:
                task, worker = underway.popleft()
                yield task, worker.receive()
        for task, worker in underway:
            yield task, worker.receive()
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, work: Callable[[Any], object], others: Iterable[_Worker]) -> None:
        their_input, our_output = _roomy_pipe()
        our_input, their_output = _roomy_pipe()
        self._input, self._output = os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb")
        self._sent = 0
        self._done = memoryview(mmap.mmap(-1, 8)).cast("Q")  # one count, shared with the worker
        self._pid = os.fork()
        if self._pid == 0:
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                for worker in (self, *others):
                    worker._close()
                _serve(
                    work, os.fdopen(their_input, "rb"), os.fdopen(their_output, "wb"), self._done
                )
            finally:
                os._exit(0)
        os.close(their_input)
        os.close(their_output)

    def backlog(self) -> int:
        return self._sent - self._done[0]

    def send(self, task: object) -> None:
        self._sent += 1
        with suppress(BrokenPipeError):  # `receive` reports it
            _send(task, self._output)

    def receive(self) -> Any:
        try:
            result = pickle.load(self._input)
        except (EOFError, pickle.UnpicklingError):
            raise SpamSVMError("a worker process was killed; check the free memory") from None
        if isinstance(result, Exception):
            raise result
        return result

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


def _serve(
    work: Callable[[Any], object], source: BinaryIO, sink: BinaryIO, done: memoryview[int]
) -> None:
    """A thread takes in every task at once, so the two processes never wait for each other."""
    tasks: SimpleQueue[object] = SimpleQueue()

    def take_in() -> None:
        try:
            while True:
                tasks.put(pickle.load(source))
        finally:
            os._exit(0)

    Thread(target=take_in).start()
    while True:
        try:
            result = work(tasks.get())
        except Exception as error:
            result = error
        done[0] += 1
        _send(result, sink)


def _send(value: object, sink: BinaryIO) -> None:
    pickle.dump(value, sink)
    sink.flush()
