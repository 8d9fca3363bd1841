"""A process that judges one message at a time, so that the server's loop never has to."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from spamsvm.decision.filter import Filter
from spamsvm.server.faults import Unavailable
from spamsvm.server.scheduling.cheapest_first import CheapestFirst
from spamsvm.server.subprocess_calls import CallProcess

_held: list[Filter] = []  # in the process: the filter that it was last sent


class WorkerProcess:
    def __init__(self) -> None:
        self._process = CallProcess("judging large mail")
        self._sent: Filter | None = None
        self._courier = ThreadPoolExecutor(1)
        self._waiting: CheapestFirst[asyncio.Future[None]] = CheapestFirst()
        self._is_busy = False

    async def call(
        self, effort: int, work: Callable[..., Any], spam_filter: Filter, *arguments: Any
    ) -> Any:
        """Returns `work(spam_filter, *arguments)`. Calls of less `effort` are served first."""
        if self._is_busy:
            turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._waiting.add(effort, turn)
            await turn
        self._is_busy = True
        try:
            return await asyncio.wrap_future(
                self._courier.submit(self._ask, work, spam_filter, arguments)
            )
        finally:
            self._let_next_in()

    def close(self) -> None:
        """Ends the process. The call in hand fails, and so do all that wait."""
        self._process.close()

    def _let_next_in(self) -> None:
        while self._waiting:
            if not (turn := self._waiting.pop()).cancelled():
                turn.set_result(None)
                return
        self._is_busy = False

    def _ask(
        self, work: Callable[..., Any], spam_filter: Filter, arguments: tuple[Any, ...]
    ) -> Any:
        if spam_filter is not self._sent or not self._process.is_running:
            self._sent = None
            self._process.call(_hold, spam_filter)
            self._sent = spam_filter
        return self._process.call(_with_held, work, arguments)


def _hold(spam_filter: Filter) -> None:
    _held[:] = [spam_filter]


def _with_held(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    if not _held:
        raise Unavailable("the process for judging large mail was stopped; try again")
    return work(_held[0], *arguments)
