"""Decides where and when a message is judged, so that costly mail holds up no other.

Small, plain mail is judged in the event loop, and larger plain mail in a second process. Very large
mail and attachments that are slow to read, such as PDFs, go to a third. Each has a queue.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from spamsvm.decision.decide import Decision, decide_all
from spamsvm.decision.filter import Filter
from spamsvm.errors import SpamSVMError, Unavailable, fault_of
from spamsvm.mail._native import count, count_foreign
from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.contents import may_hold_pasted_files
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import layers_of
from spamsvm.server import limits
from spamsvm.server.queues import CheapestFirst, TimeSlices
from spamsvm.workers import CallProcess

Result = TypeVar("Result")

_MOST_EFFORT_IN_LOOP = 48 * KB
_SAMPLED_BYTES = 16 * KB
# About how many bytes of plain text take as long to judge as one of these.
_FOREIGN_BYTE, _TAG, _PART = 8, 30, 1500
_QUICK_KINDS = (None, Kind.PLAIN, Kind.HTML, Kind.SVG)
_SLOW_TYPES = (b" application/pdf", b" application/octet", b" application/vnd", b" text/calendar")


class Judged(NamedTuple):
    """What a reply is made from."""

    site: Filter
    own: Filter  # the user's, which made the decision
    decision: Decision


class _Job(NamedTuple):
    raw: bytes
    user: str
    finish: Callable[..., Any]
    arguments: Sequence[Any]
    may_be_slow: bool = False


class Scheduler:
    def __init__(self) -> None:
        self._loop = TimeSlices(_judge_all, _MOST_EFFORT_IN_LOOP)
        self._usual, self._heavy = _JudgingProcess(), _JudgingProcess()

    async def judge(
        self, site: Filter, user: str, raw: bytes, finish: Callable[..., Result], *arguments: Any
    ) -> Result:
        """Returns `finish(judged, *arguments)`, or raises SpamSVMError."""
        effort, job = effort_of(raw), _Job(raw, user, finish, arguments)
        result: Result
        if len(raw) <= limits.USUAL_BYTES and not declares_slow_part(raw):
            with suppress(_HiddenSlowPart):
                is_small = len(raw) <= limits.SMALL_BYTES and effort <= _MOST_EFFORT_IN_LOOP
                result = await (self._in_loop if is_small else self._usual.call)(effort, site, job)
                return result
        result = await self._heavy.call(effort, site, job._replace(may_be_slow=True))
        return result

    def close(self) -> None:
        self._usual.close()
        self._heavy.close()

    async def _in_loop(self, effort: int, site: Filter, job: _Job) -> Any:
        try:
            return await self._loop.submit(effort, (site, job))
        except SpamSVMError:
            raise
        except Exception as error:
            raise fault_of(error) from error


def declares_slow_part(raw: bytes) -> bool:
    """Finds honest PDFs and the like without parsing. A disguised one is found once parsed."""
    return any(count(raw, name) for name in _SLOW_TYPES)


def effort_of(raw: bytes) -> int:
    """Guesses a message's cost from its start, as the size of plain text that costs as much."""
    start = raw[:_SAMPLED_BYTES]
    extra = _FOREIGN_BYTE * count_foreign(start)
    return len(raw) + extra + _TAG * count(start, b"<") + _PART * count(start, b"\n--")


class _JudgingProcess:
    """Judges one message at a time. It is sent the filter only when that has changed."""

    def __init__(self) -> None:
        self._process = CallProcess("judging large mail")
        self._sent: Filter | None = None
        self._thread = ThreadPoolExecutor(1)
        self._queue: CheapestFirst[asyncio.Future[None]] = CheapestFirst()
        self._is_busy = False

    async def call(self, effort: int, site: Filter, job: _Job) -> Any:
        if self._is_busy:
            turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._queue.add(effort, turn)
            await turn
        self._is_busy = True
        try:
            return await asyncio.wrap_future(self._thread.submit(self._ask, site, job))
        finally:
            self._start_next()

    def close(self) -> None:
        self._process.close()

    def _start_next(self) -> None:
        while self._queue:
            if not (turn := self._queue.pop()).cancelled():
                turn.set_result(None)
                return
        self._is_busy = False

    def _ask(self, site: Filter, job: _Job) -> Any:
        if site is not self._sent or not self._process.is_running:
            self._sent = None
            self._process.call(_keep_filter, site)
            self._sent = site
        return self._process.call(_judge_by_kept_filter, job)


_kept_filter: list[Filter] = []  # in a judging process


def _keep_filter(site: Filter) -> None:
    _kept_filter[:] = [site]


def _judge_by_kept_filter(job: _Job) -> Any:
    if not _kept_filter:
        raise Unavailable("the process for judging large mail was stopped; try again")
    return _judge_all([(_kept_filter[0], job)])[0]


class _HiddenSlowPart(SpamSVMError):
    """The message has to be judged in the process for heavy mail after all."""


def _judge_all(jobs: Sequence[tuple[Filter, _Job]]) -> list[Any]:
    """Each step is taken for all the mail in turn, for the reason in `ViewReader.all_views`."""
    mail = [layers_of(job.raw) for _, job in jobs]
    for (_, job), layers in zip(jobs, mail, strict=True):
        if not job.may_be_slow and any(map(_has_slow_part, layers)):
            raise _HiddenSlowPart
    filters = [site.for_user(job.user) for site, job in jobs]
    decisions: list[Decision] = []
    for own, its_mail in groupby(zip(filters, mail, strict=True), itemgetter(0)):
        decisions += decide_all(own, [layers for _, layers in its_mail])
    return [
        job.finish(Judged(site, own, decision), *job.arguments)
        for (site, job), own, decision in zip(jobs, filters, decisions, strict=True)
    ]


def _has_slow_part(message: Message) -> bool:
    for part in message.parts:
        kind = None if part.children else kind_of(part)
        if kind not in _QUICK_KINDS or (kind is Kind.PLAIN and may_hold_pasted_files(part.utf8())):
            return True
    return False
