"""Writes verdicts to the history after their replies, many at a time."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.decision.decide import Decision
from spamsvm.decision.filter import Filter
from spamsvm.server import limits
from spamsvm.server.log import log
from spamsvm.server.metrics import Metrics
from spamsvm.store import history
from spamsvm.store.history import Entry

_GATHERING_SECONDS = 0.1
_SECONDS_BETWEEN_REASONS, _REASONS_IN_A_ROW = 0.2, 10
_ENTRY_BYTES = 1000  # beside its message


class Recording(NamedTuple):
    """Makes the history's entry where the message is judged, since it is already parsed there."""

    with_reasons: bool

    def entry(self, spam_filter: Filter, decision: Decision, action: str) -> Entry | None:
        with suppress(Exception):  # the verdict stands
            return history.entry_for(
                decision, action, model=spam_filter.model if self.with_reasons else None
            )
        return None


class Recorder:
    def __init__(self, directory: str, metrics: Metrics) -> None:
        self._directory, self._metrics = directory, metrics
        self._waiting: list[Entry] = []
        self._bytes = 0
        self._writing: asyncio.Task[None] | None = None
        self._is_failing = False
        self._reasons_due = 0.0
        self._failures, self._failure_reason = 0, ""  # since the last verdict, and not yet written

    def recording_of(self, raw: bytes) -> Recording:
        """Reasons take ten times as long as a verdict, so under load they are left for later."""
        now = time.monotonic()
        is_busy = self._reasons_due > now + _REASONS_IN_A_ROW * _SECONDS_BETWEEN_REASONS
        if is_busy or len(raw) > limits.USUAL_BYTES:
            return Recording(with_reasons=False)
        self._reasons_due = max(self._reasons_due, now) + _SECONDS_BETWEEN_REASONS
        return Recording(with_reasons=True)

    def record(self, entry: Entry | None, users: Sequence[str]) -> None:
        """Queues the entry, or drops it if the queue is full because writing keeps failing."""
        if entry is None or self._bytes > limits.UNRECORDED_BYTES:
            self._note(has_worked=False)
            return
        self._failures = 0
        self._waiting += [entry._replace(user=user) for user in users]
        self._bytes += len(entry.packed or b"") + _ENTRY_BYTES * len(users)
        self._writing = self._writing or asyncio.create_task(self._write_all())

    def record_failure(self, reason: str) -> None:
        self._failures, self._failure_reason = self._failures + 1, reason
        self._writing = self._writing or asyncio.create_task(self._write_all())

    async def finish(self) -> None:
        if self._writing:
            await self._writing

    async def _write_all(self) -> None:
        try:
            while self._waiting or self._failures:
                await asyncio.sleep(_GATHERING_SECONDS)
                entries, self._waiting, self._bytes = self._waiting, [], 0
                failures, self._failures = self._failures, 0
                self._note(await asyncio.to_thread(self._write, entries, failures))
        finally:
            self._writing = None

    def _write(self, entries: Sequence[Entry], failures: int) -> bool:
        has_worked = not entries or history.record(self._directory, entries, history.READER_SECONDS)
        if failures:
            history.record_failure(self._directory, self._failure_reason, failures)
        return has_worked

    def _note(self, has_worked: bool) -> None:
        if not has_worked:
            self._metrics.error("history")
            if not self._is_failing:
                log("some verdicts are missing from the history: it is busy, full or damaged")
        self._is_failing = not has_worked
