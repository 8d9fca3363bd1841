"""Writes verdicts to the history after their replies. It drops those it cannot keep up with."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.decision.verdict import Judgement
from spamsvm.errors import SpamSVMError
from spamsvm.mail.message import Message
from spamsvm.model.model import Model
from spamsvm.server import limits
from spamsvm.server.log import log
from spamsvm.server.metrics import Metrics
from spamsvm.server.scheduling.dispatcher import Dispatcher


class Verdict(NamedTuple):
    judgement: Judgement
    judged_for: str  # the user whose filter gave it, or "" for the site's
    recipients: Sequence[str]  # who the history lists it under
    action: str


class Recorder:
    def __init__(self, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._dispatcher, self._metrics = dispatcher, metrics
        self._tasks: set[asyncio.Task[None]] = set()
        self._bytes = 0
        self._is_failing = False

    def record(self, model: Model, raw: bytes, verdict: Verdict) -> None:
        if self._tasks and self._bytes + len(raw) > limits.UNRECORDED_BYTES:
            self._note(has_worked=False)
            return
        self._bytes += len(raw)
        task = asyncio.create_task(self._write(model, raw, verdict))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.remove)

    async def finish(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _write(self, model: Model, raw: bytes, verdict: Verdict) -> None:
        has_worked = False
        with suppress(SpamSVMError):
            has_worked = await self._dispatcher.run_apart(
                _record, model, raw, verdict, urgent=False
            )
        self._bytes -= len(raw)
        self._note(has_worked)

    def _note(self, has_worked: bool) -> None:
        if not has_worked:
            self._metrics.error("history")
            if not self._is_failing:
                log("some verdicts are missing from the history: it is busy, full or damaged")
        self._is_failing = not has_worked


def _record(model: Model, raw: bytes, ways: Sequence[Message], verdict: Verdict) -> bool:
    from spamsvm.store import history  # only the process that does this needs SQLite

    judgement, judged_for, recipients, action = verdict
    entry = history.entry_for(model.for_user(judged_for), raw, judgement, action, ways=ways)
    return history.record(model.directory, [entry._replace(user=user) for user in recipients])
