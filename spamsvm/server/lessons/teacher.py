"""Lessons wait here, and all that are waiting are learned together."""

import asyncio
import pickle
import subprocess
import sys
from collections import deque
from typing import NamedTuple

from spamsvm.errors import SpamSVMError
from spamsvm.server import limits
from spamsvm.server.faults import Unavailable
from spamsvm.server.reloading import LatestModel

_PROGRAM = (sys.executable, "-P", "-m", "spamsvm.server.lessons.batch")


class LessonRequest(NamedTuple):
    lesson: str  # "spam", "ham" or "forget"
    user: str  # "" for the site
    raw: bytes


class Teacher:
    def __init__(self, latest: LatestModel, most_waiting: int) -> None:
        self._latest = latest
        self._places = asyncio.Semaphore(most_waiting)
        self._waiting: deque[tuple[LessonRequest, asyncio.Future[bool | SpamSVMError]]] = deque()
        self._working: asyncio.Task[None] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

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
        self._is_closed = True
        if process := self._process:
            process.kill()

    async def _work(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < limits.LESSON_BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1][0].raw)
            try:
                results = await asyncio.to_thread(self._learn, [request for request, _ in batch])
            except Unavailable as error:
                results = [error] * len(batch)
            for (_, outcome), result in zip(batch, results, strict=True):
                if not outcome.cancelled():
                    outcome.set_result(result)
        self._working = None

    def _learn(self, requests: list[LessonRequest]) -> list[bool | SpamSVMError]:
        streams = subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL
        try:
            # In its own session, Ctrl-C at the server's terminal does not cut it short.
            self._process = subprocess.Popen(_PROGRAM, -1, None, *streams, start_new_session=True)
        except OSError as error:
            raise Unavailable(f"cannot start learning: {error.strerror}") from error
        if self._is_closed:
            self._process.kill()
        output, _ = self._process.communicate(pickle.dumps((self._latest.directory, requests)))
        if self._is_closed and self._process.returncode:
            raise Unavailable("the server stopped before it could learn this; try again")
        if self._process.returncode:
            raise Unavailable("learning failed; run spamsvm learn to see why")
        results: list[bool | SpamSVMError] = pickle.loads(output)
        if not self._latest.refresh() and True in results:
            raise Unavailable("the lesson is stored, but the new model cannot be read")
        return results
