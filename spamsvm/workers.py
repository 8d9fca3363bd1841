"""Child processes: a pool that maps work over batches, and one process for a server's calls.

A pool from the standard library would not do: its workers outlive a killed parent, and would
keep the writer's lock. These end as soon as their pipe closes.
"""

from __future__ import annotations

import fcntl
import mmap
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, TypeVar

from spamsvm.errors import SpamSVMError, Unavailable, fault_of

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


@contextmanager
def meanwhile(work: Callable[[], Result], jobs: int) -> Iterator[Callable[[], Result]]:
    """Does `work` on another core, if one may be used. What it yields waits for the result."""
    if jobs == 1:
        result = work()
        yield lambda: result
        return
    worker = _Worker(lambda _: work())
    try:
        worker.send(None)
        yield worker.receive
    finally:
        worker.stop()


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
            workers.append(_Worker(work, siblings=workers))
        for task in tasks:
            worker = min(workers, key=_Worker.backlog)  # workers do not all run equally fast
            worker.send(task)
            underway.append((task, worker))
            if len(underway) == jobs * _TASKS_AHEAD:
                task, worker = underway.popleft()
                yield task, worker.receive()
        for task, worker in underway:
            yield task, worker.receive()
    finally:
        for worker in workers:  # so that they all end at once
            worker.close()
        for worker in workers:
            worker.stop()


class CallProcess:
    """Runs one call at a time in a fresh interpreter, which starts when it is first needed.

    A server has threads, so it cannot fork. `job` names the purpose in errors, such as "learning".
    """

    def __init__(self, job: str) -> None:
        self._job = job
        self._worker: _Worker | None = None
        self._is_closed = False

    @property
    def is_running(self) -> bool:
        return self._worker is not None and self._worker.is_alive()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises nothing but SpamSVMError."""
        with suppress(OSError, _WorkerDied):
            if not (self.is_running or self._is_closed):
                self.end()
                self._worker = _Worker(None)
            if self._worker and not self._is_closed:
                self._worker.send((function, arguments))
                return self._worker.receive()
        self.end()
        raise Unavailable(f"the process for {self._job} was stopped; try again")

    def end(self) -> None:
        """Frees the process's memory. The next call starts another."""
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()
            worker.stop()

    def close(self) -> None:
        """From any thread: makes the current call fail, and all later ones."""
        self._is_closed = True
        if worker := self._worker:
            worker.kill()


class _WorkerDied(SpamSVMError):
    pass


class _Worker:
    """A child process that takes pickled tasks on one pipe, and answers on another.

    With `work` it is forked, and inherits that function. With None it is a fresh interpreter, and
    each task is a function and its arguments.
    """

    def __init__(
        self, work: Callable[[Any], object] | None, siblings: Iterable[_Worker] = ()
    ) -> None:
        their_input, our_output = _large_pipe()
        our_input, their_output = _large_pipe()
        self._input, self._output = os.fdopen(our_input, "rb"), os.fdopen(our_output, "wb")
        self._sent = 0
        self._done = _shared_counter()
        self._has_exited = False
        try:
            self._pid = os.fork() if work else _spawn(their_input, their_output)
            if work and self._pid == 0:
                try:
                    signal.signal(signal.SIGINT, signal.SIG_IGN)
                    for worker in (self, *siblings):
                        worker.close()
                    _serve(work, their_input, their_output, self._done)
                finally:
                    os._exit(0)
        finally:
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
            raise _WorkerDied("a worker process was killed; check the free memory") from None
        if isinstance(result, Exception):
            raise result
        return result

    def is_alive(self) -> bool:
        self._wait(os.WNOHANG)
        return not self._has_exited

    def kill(self) -> None:
        if not self._has_exited:  # or its id may be another process's by now
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def close(self) -> None:
        self._input.close()
        with suppress(BrokenPipeError):
            self._output.close()

    def stop(self) -> None:
        self.close()
        self._wait(0)

    def _wait(self, options: int) -> None:
        with suppress(ChildProcessError):
            if not self._has_exited and not os.waitpid(self._pid, options)[0]:
                return
        self._has_exited = True


def _large_pipe() -> tuple[int, int]:
    """Where the system allows it, a whole batch fits, so that its sender need not wait."""
    ends = os.pipe()
    with suppress(AttributeError, OSError):
        fcntl.fcntl(ends[1], fcntl.F_SETPIPE_SZ, 2 * _BATCH_BYTES)
    return ends


def _shared_counter() -> memoryview[int]:
    return memoryview(mmap.mmap(-1, 8)).cast("Q")


def _spawn(source: int, sink: int) -> int:
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-m", __name__],
        os.environ,
        file_actions=[
            (os.POSIX_SPAWN_DUP2, source, 0),
            (os.POSIX_SPAWN_DUP2, sink, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ],
        setpgroup=0,  # so that Ctrl-C at the server's terminal does not reach it
    )


def _serve(work: Callable[[Any], object], source: int, sink: int, done: memoryview[int]) -> None:
    """A thread reads each task as it comes, so the two processes never block on each other."""
    tasks: SimpleQueue[object] = SimpleQueue()
    reader, writer = os.fdopen(source, "rb"), os.fdopen(sink, "wb")

    def read_tasks() -> None:
        try:
            while True:
                tasks.put(pickle.load(reader))
        finally:
            os._exit(0)

    Thread(target=read_tasks, daemon=True).start()
    while True:
        try:
            result = work(tasks.get())
        except Exception as error:
            result = error
        done[0] += 1
        _send(result, writer)
        del result  # a large one would otherwise stay until the next task came


def _send(value: object, sink: BinaryIO) -> None:
    pickle.dump(value, sink)
    sink.flush()


def _call(task: tuple[Callable[..., object], tuple[Any, ...]]) -> object:
    function, arguments = task
    try:
        return function(*arguments)
    except Exception as error:
        return fault_of(error)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server gives it time, and then kills it
    _serve(_call, 0, 1, _shared_counter())
