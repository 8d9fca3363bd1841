"""How far an account's first pass has come, in a file, so that the page can show it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from spamsvm.imap.state.files import state_path
from spamsvm.model.directory import create_file
from spamsvm.progress import Progress

_SECONDS_BETWEEN_WRITES = 1


class Stage(NamedTuple):
    title: str
    done: int
    total: int | None


def current(directory: str, account: str) -> Stage | None:
    with suppress(OSError, ValueError, TypeError), open(_path(directory, account), "rb") as file:
        return Stage(*json.load(file))
    return None


@contextmanager
def published(
    directory: str, account: str, shown: Callable[[], AbstractContextManager[Progress]]
) -> Iterator[Progress]:
    """Adds the file to the progress that is `shown` anyway."""
    path = _path(directory, account)
    try:
        with shown() as inner:
            yield _Published(path, inner)
    finally:
        with suppress(OSError):
            os.unlink(path)


class _Published(Progress):
    def __init__(self, path: str, inner: Progress) -> None:
        self._path, self._inner = path, inner
        self._stage, self._written = Stage("", 0, None), 0.0

    def start(self, stage: str, total: int | None = None) -> None:
        self._inner.start(stage, total)
        self._stage = Stage(stage, 0, total)
        self._write()

    def advance(self, steps: int = 1) -> None:
        self._inner.advance(steps)
        self._stage = self._stage._replace(done=self._stage.done + steps)
        if time.monotonic() > self._written + _SECONDS_BETWEEN_WRITES:
            self._write()

    def _write(self) -> None:
        self._written = time.monotonic()
        with suppress(OSError):
            create_file(self._path, like=self._path)
            with open(self._path, "w", encoding="ascii") as file:
                json.dump(self._stage, file)


def _path(directory: str, account: str) -> str:
    return f"{state_path(directory, account)}.progress"
