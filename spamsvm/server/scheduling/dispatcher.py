"""Decides where a message is judged, so that costly mail holds up no other.

Small, plain mail is judged in the server's own loop. Usual mail goes to one process, and large mail
and the attachments that are slow to read go to another.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from spamsvm.decision.filter import Filter
from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.searching import count
from spamsvm.mail.wrapper import readings
from spamsvm.server import limits
from spamsvm.server.faults import fault_of
from spamsvm.server.scheduling.cheapest_first import effort_of
from spamsvm.server.scheduling.time_slices import TimeSlices
from spamsvm.server.scheduling.worker_process import WorkerProcess

Result = TypeVar("Result")
# Takes the filter, the raw message, its readings, and any more arguments. It must be picklable.
Work = Callable[..., Result]

_MOST_EFFORT_HERE = 48 * KB
_QUICK_KINDS = (None, Kind.PLAIN, Kind.HTML, Kind.SVG)


class Dispatcher:
    def __init__(self) -> None:
        self._usual, self._heavy = WorkerProcess(), WorkerProcess()
        self._here = TimeSlices()

    async def run(
        self, work: Work[Result], spam_filter: Filter, raw: bytes, *arguments: Any
    ) -> Result:
        """Raises nothing but SpamSVMError."""
        if len(raw) > limits.SMALL_BYTES or (effort := effort_of(raw)) > _MOST_EFFORT_HERE:
            return await self._run_apart(work, spam_filter, raw, *arguments)
        try:
            results = await self._here.call(
                effort, partial(_if_quick, spam_filter, work, raw, arguments)
            )
        except Exception as error:
            raise fault_of(error) from error
        if results:
            return results[0]
        return await self._heavily(work, spam_filter, raw, arguments, effort)

    async def _run_apart(
        self, work: Work[Result], spam_filter: Filter, raw: bytes, *arguments: Any
    ) -> Result:
        effort = effort_of(raw)
        if len(raw) <= limits.USUAL_BYTES:
            results: list[Result] = await self._usual.call(
                effort, _if_quick, spam_filter, work, raw, arguments
            )
            if results:
                return results[0]
        return await self._heavily(work, spam_filter, raw, arguments, effort)

    def close(self) -> None:
        self._usual.close()
        self._heavy.close()

    async def _heavily(
        self,
        work: Work[Result],
        spam_filter: Filter,
        raw: bytes,
        arguments: Sequence[Any],
        effort: int,
    ) -> Result:
        result: Result = await self._heavy.call(
            effort, _whatever_it_costs, spam_filter, work, raw, arguments
        )
        return result


def _if_quick(
    spam_filter: Filter, work: Work[Result], raw: bytes, arguments: Sequence[Any]
) -> list[Result]:
    """Returns the result alone in a list, or no result if the message is slow to read."""
    ways = readings(raw)
    return [] if any(map(_is_slow, ways)) else [work(spam_filter, raw, ways, *arguments)]


def _whatever_it_costs(
    spam_filter: Filter, work: Work[Result], raw: bytes, arguments: Sequence[Any]
) -> Result:
    return work(spam_filter, raw, readings(raw), *arguments)


def _is_slow(message: Message) -> bool:
    """Whether it has a PDF or the like, or something that could hold one."""
    for part in message.parts:
        kind = None if part.children else kind_of(part)
        if kind not in _QUICK_KINDS or (kind is Kind.PLAIN and count(part.utf8(), b"begin ")):
            return True
    return False
