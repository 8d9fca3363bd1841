"""Calls functions in another Python process, which starts on need.

Run as a program, this is that process: it takes pickled calls on stdin, and answers on stdout.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spamsvm.server.faults import Unavailable, fault_of


class CallProcess:
    """Takes one call at a time. `job` names what it is for, such as "learning"."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def call(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Raises nothing but SpamSVMError."""
        try:
            process = self._running()
            assert process.stdin and process.stdout
            pickle.dump((work, arguments), process.stdin)
            process.stdin.flush()
            result = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.end()
            raise Unavailable(f"the process for {self._job} was stopped; try again") from None
        if isinstance(result, Exception):
            raise result
        return result

    def end(self) -> None:
        """Gives the process's memory back. The next call starts another."""
        if process := self._process:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass
        self._process = None

    def close(self) -> None:
        """From any thread: the call in hand fails, and so do all later ones."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def _running(self) -> "subprocess.Popen[bytes]":
        if not (self.is_running or self._is_closed):
            self.end()
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            # In its own session, Ctrl-C at the server's terminal does not cut it short.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
            )
        if self._is_closed or not self._process:
            raise EOFError
        return self._process


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server gives it time, and then kills it
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        work, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = work(*arguments)
        except Exception as error:
            result = fault_of(error)
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        del arguments, result  # a large message would otherwise stay until the next one came


if __name__ == "__main__":
    _serve()
