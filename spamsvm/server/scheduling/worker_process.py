"""A process that works on one message at a time, so that the server's loop never has to.

Run as a program, this is that process: it takes pickled calls on stdin, and answers on stdout.
"""

from __future__ import annotations

import asyncio
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from spamsvm.model.model import Model
from spamsvm.server.faults import Unavailable, fault_of
from spamsvm.server.scheduling.cheapest_first import CheapestFirst


class WorkerProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._model: Model | None = None  # that the process has
        self._courier = ThreadPoolExecutor(1)
        self._waiting: CheapestFirst[asyncio.Future[None]] = CheapestFirst()
        self._is_busy = self._is_closed = False

    async def call(
        self, effort: int, work: Callable[..., Any], model: Model, *arguments: Any
    ) -> Any:
        """Returns `work(model, *arguments)`. Calls of less `effort` are served first."""
        if self._is_busy:
            turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._waiting.add(effort, turn)
            await turn
        self._is_busy = True
        try:
            return await asyncio.wrap_future(
                self._courier.submit(self._ask, work, model, arguments)
            )
        finally:
            self._let_next_in()

    def close(self) -> None:
        """Ends the process. The call in hand fails, and so do all that wait."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def _let_next_in(self) -> None:
        while self._waiting:
            if not (turn := self._waiting.pop()).cancelled():
                turn.set_result(None)
                return
        self._is_busy = False

    def _ask(self, work: Callable[..., Any], model: Model, arguments: tuple[Any, ...]) -> Any:
        try:
            process = self._running()
            assert process.stdin and process.stdout
            pickle.dump((work, None if model is self._model else model, arguments), process.stdin)
            process.stdin.flush()
            self._model = model
            result = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._bury()
            raise Unavailable("the process that judges large mail was stopped; try again") from None
        if isinstance(result, Exception):
            raise result
        return result

    def _running(self) -> subprocess.Popen[bytes]:
        if self._is_closed:
            raise EOFError
        if self._process and self._process.poll() is not None:
            self._bury()
        if not self._process:
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        return self._process

    def _bury(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass
        self._process = self._model = None


def _serve() -> None:
    # The server decides when this ends, though Ctrl-C and systemd signal its whole group.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    model = None
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        work, new_model, arguments = pickle.load(sys.stdin.buffer)
        model = new_model or model
        try:
            result = work(model, *arguments)
        except Exception as error:
            result = fault_of(error)
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        del arguments, result  # a large message would otherwise stay until the next one came


if __name__ == "__main__":
    _serve()
