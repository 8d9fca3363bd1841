"""What reading a path gives: messages, and a tally of everything else."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple


class Found(NamedTuple):
    """A raw message and where it lay."""

    raw: bytes
    path: str
    position: int | None = None  # in an mbox, from 1
    envelope: bytes = b""  # its `From ` line in an mbox
    modified: float | None = None
    aside: str | None = None  # "junk", "trash" or "drafts", if filed there below the named path

    @property
    def source(self) -> str:
        return self.path if self.position is None else f"{self.path}:{self.position}"


class Tally:
    """Counts what was skipped, by reason, and lists what could not be read."""

    def __init__(self, on_failure: Callable[[str], None] | None = None) -> None:
        self.skipped: Counter[str] = Counter()
        self.failures: list[str] = []
        self._on_failure = on_failure

    def skip(self, reason: str) -> None:
        self.skipped[reason] += 1

    def fail(self, path: str, cause: str) -> None:
        self.failures.append(f"{path}: {cause}")
        if self._on_failure:
            self._on_failure(self.failures[-1])
