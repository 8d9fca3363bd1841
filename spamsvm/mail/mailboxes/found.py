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
    # "excluded", or a Role such as "junk" or "trash", if filed or marked so below the named path
    aside: str | None = None
    # The mail folder below the named path, such as ("Work", "Lab"); () for that path and the inbox.
    folder: tuple[str, ...] = ()
    # Some of "seen", "answered" and "flagged"; None if the mailbox keeps none, or none were wanted.
    flags: frozenset[str] | None = None

    @property
    def size(self) -> int:
        return len(self.raw)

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
