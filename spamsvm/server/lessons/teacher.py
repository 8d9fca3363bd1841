"""Lessons wait here, and all that are waiting are learned together."""

import asyncio
from collections import deque

from spamsvm.errors import SpamSVMError, Unavailable
from spamsvm.server import limits
from spamsvm.server.lessons.request import LessonRequest
from spamsvm.server.reloading import ServedFilter
from spamsvm.workers import CallProcess


class Teacher:
    def __init__(self, served: ServedFilter, most_waiting: int) -> None:
        self._served = served
        self._places = asyncio.Semaphore(most_waiting)
        self._waiting: deque[tuple[LessonRequest, asyncio.Future[bool | SpamSVMError]]] = deque()
        self._working: asyncio.Task[None] | None = None
        self._are_users_behind = False  # the site's model; they catch up while no lesson waits
        self._process = CallProcess("learning")

    async def teach(self, request: LessonRequest) -> bool:
        """Returns, once the lesson is in effect, whether it changed anything."""
        if self._places.locked():
            raise Unavailable("too many messages are waiting to be learned; try again")
        async with self._places:
            (changed,) = await self.teach_all([request])
        if isinstance(changed, SpamSVMError):
            raise Unavailable(str(changed))
        return changed

    async def teach_all(self, requests: list[LessonRequest]) -> list[bool | SpamSVMError]:
        """Returns, for each lesson, whether it changed anything or else why it failed."""
        outcomes = [asyncio.get_running_loop().create_future() for _ in requests]
        self._waiting.extend(zip(requests, outcomes, strict=True))
        if not self._working:
            self._working = asyncio.create_task(self._work())
        return list(await asyncio.gather(*outcomes))

    def close(self) -> None:
        """Gives up on every lesson. A writer that is killed leaves the samples whole."""
        self._process.close()

    async def _work(self) -> None:
        while self._waiting or self._are_users_behind:
            self._are_users_behind = False
            batch, size = [], 0
            while self._waiting and size < limits.LESSON_BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1][0].raw)
            try:
                results = await asyncio.to_thread(self._learn, [request for request, _ in batch])
            except SpamSVMError as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if not outcome.cancelled():
                    outcome.set_result(result)
        self._working = None

    def _learn(self, requests: list[LessonRequest]) -> list[bool | SpamSVMError]:
        try:
            answer = self._process.call(_outcomes, self._served.directory, requests)
        finally:
            self._process.end()
        results, self._are_users_behind = answer
        if not self._served.refresh() and True in results:
            raise Unavailable("the lesson is stored, but the new model cannot be read")
        return list(results)


def _outcomes(
    directory: str, requests: list[LessonRequest]
) -> tuple[list[bool | SpamSVMError], bool]:
    """Also returns whether users' filters wait for a refit. With no lesson, they get a turn."""
    # Only the process that learns needs all that.
    from spamsvm.learning import user_refit_queue
    from spamsvm.server.lessons.batch import outcomes

    if not requests:
        return [], user_refit_queue.take_spare_turn(directory)
    return outcomes(directory, requests), user_refit_queue.are_due(directory)
