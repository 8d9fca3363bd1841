"""Decides where a message is judged, so that costly mail holds up no other.

Small, plain mail is judged in the server's own loop. Usual mail goes to one process, and large mail
and the attachments that are slow to read go to another.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.model import Model
from spamsvm.server import limits
from spamsvm.server.faults import fault_of
from spamsvm.server.lane import Lane

Result = TypeVar("Result")
# Takes the model, the raw message, its readings, and any more arguments. It must be picklable.
Work = Callable[..., Result]

_TINY_BYTES = 3 * KB
_SLOW_SECONDS = 0.003
_WARY_SECONDS = 1  # after a slow message, only tiny ones are judged in the loop for so long
_LAST_IN_LINE = 20 * KB  # added to the size of work that nobody waits for
_QUICK_KINDS = (None, Kind.PLAIN, Kind.HTML, Kind.SVG)


class Judges:
    def __init__(self) -> None:
        self._usual, self._heavy = Lane(), Lane()
        self._wary_until = 0.0

    async def run(self, work: Work[Result], model: Model, raw: bytes, *arguments: Any) -> Result:
        """Raises nothing but SpamSVMError."""
        is_wary = time.monotonic() < self._wary_until
        if len(raw) > (_TINY_BYTES if is_wary else limits.SMALL_BYTES):
            return await self.run_apart(work, model, raw, *arguments)
        start = time.thread_time()
        try:
            results = _if_quick(model, work, raw, arguments)
        except Exception as error:
            raise fault_of(error) from error
        if time.thread_time() - start > _SLOW_SECONDS:
            self._wary_until = time.monotonic() + _WARY_SECONDS
        return results[0] if results else await self._heavily(work, model, raw, arguments, len(raw))

    async def run_apart(
        self, work: Work[Result], model: Model, raw: bytes, *arguments: Any, urgent: bool = True
    ) -> Result:
        size = len(raw) + (0 if urgent else _LAST_IN_LINE)
        if len(raw) <= limits.USUAL_BYTES:
            results: list[Result] = await self._usual.call(
                size, _if_quick, model, work, raw, arguments
            )
            if results:
                return results[0]
        return await self._heavily(work, model, raw, arguments, size)

    def close(self) -> None:
        self._usual.close()
        self._heavy.close()

    async def _heavily(
        self, work: Work[Result], model: Model, raw: bytes, arguments: Sequence[Any], size: int
    ) -> Result:
        result: Result = await self._heavy.call(
            size, _whatever_it_costs, model, work, raw, arguments
        )
        return result


def _if_quick(
    model: Model, work: Work[Result], raw: bytes, arguments: Sequence[Any]
) -> list[Result]:
    """Returns the result alone in a list, or no result if the message is slow to read."""
    ways = readings(raw)
    return [] if any(map(_is_slow, ways)) else [work(model, raw, ways, *arguments)]


def _whatever_it_costs(
    model: Model, work: Work[Result], raw: bytes, arguments: Sequence[Any]
) -> Result:
    return work(model, raw, readings(raw), *arguments)


def _is_slow(message: Message) -> bool:
    """Whether it has a PDF or the like, or something that could hold one."""
    for part in message.parts:
        kind = None if part.children else kind_of(part)
        if kind not in _QUICK_KINDS or (kind is Kind.PLAIN and b"begin " in part.utf8()):
            return True
    return False
