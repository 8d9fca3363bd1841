"""One connection, from its request to its reply and its line in the log."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from spamsvm.server import lesson, protocol
from spamsvm.server.answering import Answer, answer
from spamsvm.server.client import Client
from spamsvm.server.limits import Limits
from spamsvm.server.log import log, log_message
from spamsvm.server.protocol import Refusal, Request
from spamsvm.server.receiving import Room, read_message, read_request
from spamsvm.server.reloading import LatestModel

_JUDGED_IN_THE_LOOP_BYTES = 64 << 10  # a larger message could keep the others waiting


class Service:
    def __init__(self, latest: LatestModel, limits: Limits, allow_tell: bool) -> None:
        self._latest = latest
        self._allow_tell = allow_tell
        self._room = Room(limits.message_bytes)
        self._judges = ThreadPoolExecutor(limits.connections)
        self._teacher = ThreadPoolExecutor(1)
        # A queue of lessons must leave connections free for scoring.
        self._places_for_lessons = asyncio.Semaphore(max(1, limits.connections // 2))

    async def attend(self, client: Client) -> None:
        try:
            with suppress(OSError):  # a client that is gone still has its copy of the message
                await client.reply(await self._reply_or_refusal(client))
        finally:
            self._room.release(client)
            await client.hang_up()

    async def turn_away(self, client: Client) -> None:
        with suppress(OSError):
            await client.reply(_refused(Refusal(os.EX_TEMPFAIL, "too many connections; try again")))
        await client.hang_up()

    async def _reply_or_refusal(self, client: Client) -> bytes:
        try:
            return await self._reply(client)
        except Refusal as refusal:
            return _refused(refusal)
        except TimeoutError:
            return _refused(Refusal(os.EX_TEMPFAIL, "the request took too long to arrive"))
        except ConnectionError:
            raise
        except Exception as error:
            return _refused(Refusal(os.EX_SOFTWARE, type(error).__name__))

    async def _reply(self, client: Client) -> bytes:
        request = await read_request(client)
        if request is None or request.verb == "SKIP":
            return b""
        if request.verb == "PING":
            return protocol.PONG
        raw = await read_message(client, request, self._room)
        start = time.perf_counter()
        if request.verb == "TELL":
            reply, outcome = await self._tell(request, raw)
        elif len(raw) <= _JUDGED_IN_THE_LOOP_BYTES:
            reply, outcome = answer(request, raw, self._latest)
        else:
            judging = self._judges.submit(answer, request, raw, self._latest)
            reply, outcome = await asyncio.wrap_future(judging)
        log_message(request, raw, outcome, time.perf_counter() - start)
        return reply

    async def _tell(self, request: Request, raw: bytes) -> Answer:
        if not self._allow_tell:
            raise Refusal(os.EX_UNAVAILABLE, "TELL is off; start the server with --allow-tell")
        if not raw.strip():
            raise Refusal(os.EX_DATAERR, "TELL has no message")
        if self._places_for_lessons.locked():
            raise Refusal(os.EX_TEMPFAIL, "too many messages are waiting to be learned; try again")
        asked, changed = request.lesson, False
        if asked:
            async with self._places_for_lessons:
                changed = await asyncio.wrap_future(self._teacher.submit(self._teach, asked, raw))
        outcome = f"{asked or 'remote'} {'done' if changed else 'unchanged'}"
        return Answer(protocol.tell_reply(asked, changed), outcome)

    def _teach(self, asked: str, raw: bytes) -> bool:
        changed = lesson.teach(self._latest.directory, asked, raw)
        if not self._latest.refresh():
            raise Refusal(os.EX_TEMPFAIL, "the lesson is stored, but its model cannot be read")
        return changed


def _refused(refusal: Refusal) -> bytes:
    log(f"refused: {refusal}")
    return refusal.reply()
