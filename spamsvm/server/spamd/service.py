"""One connection, from its request to its reply and its line in the log."""

import os
import time
from contextlib import suppress

from spamsvm.errors import Bug, SpamSVMError, Unavailable
from spamsvm.server.access import Peer
from spamsvm.server.core import Core, user_in
from spamsvm.server.lessons.request import LessonRequest
from spamsvm.server.log import log, log_message, outcome_of
from spamsvm.server.net.client import Client
from spamsvm.server.spamd import answering, protocol
from spamsvm.server.spamd.protocol import Refusal, Request
from spamsvm.server.spamd.receiving import read_message, read_request

_CODES: dict[type, int] = {Bug: os.EX_SOFTWARE, Unavailable: os.EX_TEMPFAIL}


async def handle(core: Core, client: Client) -> None:
    try:
        with suppress(OSError):  # a client that is gone still has its copy of the message
            await client.reply(await _reply_or_refusal(core, client))
    finally:
        core.memory.release(client)
        await client.hang_up()


async def refuse(core: Core, client: Client) -> None:
    refusal = Refusal(os.EX_TEMPFAIL, "too many connections; try again")
    with suppress(OSError):
        await client.reply(_refused(core, refusal))
    await client.hang_up()


async def _reply_or_refusal(core: Core, client: Client) -> bytes:
    try:
        return await _reply(core, client)
    except Refusal as refusal:
        return _refused(core, refusal)
    except Unavailable as error:
        return _refused(core, Refusal(os.EX_TEMPFAIL, str(error)))
    except TimeoutError:
        return _refused(core, Refusal(os.EX_TEMPFAIL, "the request took too long to arrive"))
    except ConnectionError:
        raise
    except Exception as error:
        return _refused(core, Refusal(os.EX_SOFTWARE, type(error).__name__))


async def _reply(core: Core, client: Client) -> bytes:
    peer = core.access.of_peer(client.connection)
    request = await read_request(client)
    if request is None or request.verb == "SKIP":
        return b""
    if request.verb == "PING":
        return protocol.PONG
    raw = await read_message(client, request, core)
    start = time.perf_counter()
    if request.verb == "TELL":
        reply, outcome = await _tell(core, peer, request, raw)
    else:
        reply, outcome = await _judge(core, peer, request, raw, start)
    user = request.headers.get("user", "")
    log_message(f"{request.verb} {outcome}", raw, user, time.perf_counter() - start)
    return reply


async def _judge(
    core: Core, peer: Peer, request: Request, raw: bytes, start: float
) -> tuple[bytes, str]:
    """Returns the reply, and the outcome for the log."""
    answering.require_answerable(request, raw)
    users = [peer.acting_as(user_in(request.user))]
    question = answering.Question(request, raw, core.policy.headers == "own")
    try:
        reply, decision, entry = await core.scheduler.judge(
            core.served.get(),
            core.filter_of(users),
            answering.as_delivered(raw),
            answering.answer,
            question,
            core.recording_of(raw),
        )
    except SpamSVMError as error:
        core.note_failure(error)
        reply = answering.without_verdict(
            question, _CODES.get(type(error), os.EX_UNAVAILABLE), str(error)
        )
        return reply, f"error: {error}"
    core.note("spamd", decision.verdict, entry, users, start)
    return reply, outcome_of(decision)


async def _tell(core: Core, peer: Peer, request: Request, raw: bytes) -> tuple[bytes, str]:
    if not core.policy.allow_tell:
        raise Refusal(os.EX_UNAVAILABLE, "TELL is off; start the server with --allow-tell")
    if not raw.strip():
        raise Refusal(os.EX_DATAERR, "TELL has no message")
    user = core.filter_of([user_in(request.user)])
    if core.policy.per_user and not user:
        raise Refusal(os.EX_PROTOCOL, "TELL needs a User, since each has a filter of their own")
    if objection := peer.teaching_refusal(user):
        raise Refusal(os.EX_NOPERM, objection)
    asked, changed = request.lesson, False
    if asked:
        lesson = LessonRequest(asked, user, answering.as_delivered(raw))
        changed = await core.teacher.teach(lesson)
        core.metrics.lesson(asked)
    outcome = f"{asked or 'remote'} {'done' if changed else 'unchanged'}"
    return protocol.tell_reply(asked, changed), outcome


def _refused(core: Core, refusal: Refusal) -> bytes:
    log(f"refused: {refusal}")
    core.metrics.error(refusal.name)
    return refusal.reply()
