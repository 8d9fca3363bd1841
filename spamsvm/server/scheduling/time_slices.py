"""Work that is done in the server's own loop, a slice of time in each round of it."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

from spamsvm.server.scheduling.cheapest_first import CheapestFirst

Result = TypeVar("Result")

_SLICE_SECONDS = 0.01


class TimeSlices:
    def __init__(self) -> None:
        self._line: CheapestFirst[tuple[Callable[[], Any], asyncio.Future[Any]]] = CheapestFirst()
        self._spent = 0.0
        self._is_round_open = False

    async def call(self, effort: int, work: Callable[[], Result]) -> Result:
        """Does the work now, or once the slice is used up, in its turn."""
        if not self._line and self._spent < _SLICE_SECONDS:
            return self._timed(work)
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._line.add(effort, (work, outcome))
        return await outcome

    def _timed(self, work: Callable[[], Result]) -> Result:
        self._open_round()
        start = time.perf_counter()
        try:
            return work()
        finally:
            self._spent += time.perf_counter() - start

    def _open_round(self) -> None:
        if not self._is_round_open:
            self._is_round_open = True
            asyncio.get_running_loop().call_soon(self._next_round)

    def _next_round(self) -> None:
        self._spent, self._is_round_open = 0.0, False
        while self._line and self._spent < _SLICE_SECONDS:
            work, outcome = self._line.pop()
            if not outcome.cancelled():
                try:
                    outcome.set_result(self._timed(work))
                except Exception as error:
                    outcome.set_exception(error)
