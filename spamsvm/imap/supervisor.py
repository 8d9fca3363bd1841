"""Keeps `spamsvm imap watch` running beside the page, for the accounts as they are now.

Run as a program, this is `spamsvm`, but it stops when its stdin closes. So a page that is killed
leaves no watcher behind.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spamsvm.errors import SpamSVMError
from spamsvm.imap.setup.accounts import Account, read_accounts
from spamsvm.imap.state.files import state_path
from spamsvm.imap.state.locks import is_watched

_LOOK_SECONDS, _RESTART_SECONDS, _STOP_SECONDS = 2, 30, 20
_NEEDS_THE_USER = (1, 2)  # exit statuses: the accounts are taken, or the settings are wrong


class Supervisor:
    """Watches all accounts, or else only those that it is asked to `start`."""

    def __init__(
        self, directory: str, config: str, watches_all: bool, warn: Callable[[str], None]
    ) -> None:
        self.directory, self.config, self.watches_all = directory, config, watches_all
        self._warn, self._last_warning = warn, ""
        self._asked: set[str] = set()
        self._watched: list[Account] = []
        self._child: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._lock, self._has_ended = threading.RLock(), threading.Event()

    def __enter__(self) -> "Supervisor":
        threading.Thread(target=self._keep_running, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        with self._lock:
            self._stop()

    @property
    def is_running(self) -> bool:
        child = self._child
        return child is not None and child.poll() is None

    def start(self, name: str) -> None:
        """Also has a new secret used at once. Returns when the watcher has begun, or soon."""
        with self.paused():
            self._asked.add(name)
        deadline = time.monotonic() + _STOP_SECONDS
        while self.is_running and time.monotonic() < deadline:
            if is_watched(state_path(self.directory, name)):
                return
            time.sleep(0.05)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            self._stop()
            try:
                yield
            finally:
                self._follow_config()

    def _keep_running(self) -> None:
        while not self._has_ended.is_set():
            with self._lock:
                self._follow_config()
            self._has_ended.wait(_LOOK_SECONDS)

    def _follow_config(self) -> None:
        if self._has_ended.is_set() or not (self.watches_all or self._asked):
            return
        try:
            wanted = list(filter(self._is_ours, read_accounts(self.config)))
            if wanted != self._watched or self._has_crashed():
                self._stop()
                self._spawn(wanted)
        except (SpamSVMError, OSError) as error:  # a slip in the file leaves the watcher running
            if str(error) != self._last_warning:
                self._warn(str(error))
            self._last_warning = str(error)

    def _is_ours(self, account: Account) -> bool:
        """An account that another program watches is left to it, until that ends."""
        if not (self.watches_all or account.name in self._asked):
            return False
        is_held_by_us = self.is_running and account.name in (it.name for it in self._watched)
        return is_held_by_us or not is_watched(state_path(self.directory, account.name))

    def _has_crashed(self) -> bool:
        has_ended = self._child and self._child.poll() not in (None, *_NEEDS_THE_USER)
        return bool(has_ended) and time.monotonic() > self._started + _RESTART_SECONDS

    def _spawn(self, accounts: list[Account]) -> None:
        if accounts:
            command = [sys.executable, "-P", "-m", __name__, "imap", "watch"]
            command += [f"--model={self.directory}", f"--config={self.config}", "--"]
            command += [account.name for account in accounts]
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr)
        self._watched, self._started = accounts, time.monotonic()

    def _stop(self) -> None:
        child, self._child, self._watched = self._child, None, []
        if child:
            with child:  # closes its pipe, and waits for it
                child.terminate()
                try:
                    child.wait(_STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    child.kill()  # a pass can be cut short anywhere, and goes on where it was


def _stop_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_closed, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a password_command must not wait for the pipe
    runpy.run_module("spamsvm", run_name="__main__")
