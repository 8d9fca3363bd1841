"""One mail server's connection. On any fault of ours, the mail goes through."""

import itertools
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.decision.headers import error_fields, verdict_fields
from spamsvm.decision.verdict import Judgement, judge_all
from spamsvm.errors import SpamSVMError
from spamsvm.mail.message import Message
from spamsvm.mail.stamp import field_value
from spamsvm.model.model import Model
from spamsvm.server import limits
from spamsvm.server.core import Core, user_in
from spamsvm.server.log import log, log_message
from spamsvm.server.milter import protocol
from spamsvm.server.milter.protocol import Agreement, ProtocolError
from spamsvm.server.milter.session import Mail, Session
from spamsvm.server.net.client import Client
from spamsvm.server.recording import Verdict

_PACKETS_A_TURN = 4
_MOST_RECORDED = 50  # recipients of one message


class Decision(NamedTuple):
    judgement: Judgement
    is_rejected: bool


async def attend(core: Core, client: Client) -> None:
    try:
        with suppress(OSError, EOFError):  # the mail server still has the message
            await _converse(core, client)
    except Exception as error:
        core.metrics.error("milter")
        cause = error if isinstance(error, ProtocolError) else type(error).__name__
        log(f"milter: gave up: {cause}")
    finally:
        core.memory.release(client)
        await client.hang_up()


async def turn_away(core: Core, client: Client) -> None:
    """Tells the mail server to accept this session's mail without us."""
    log("milter: too many connections; mail goes through unjudged")
    core.metrics.error("milter")
    with suppress(OSError, EOFError, ProtocolError):
        agreement = await _agree(client, short_cuts=False)
        while not agreement.acknowledgement((await _next_packet(client))[0]):
            pass
        await client.reply(protocol.ACCEPT)
    await client.hang_up()


async def _converse(core: Core, client: Client) -> None:
    agreement, session = await _agree(client), Session()
    for count in itertools.count(1):
        if count % _PACKETS_A_TURN == 0:
            await client.give_way()  # one read can bring thousands
        client.renew(None if session.mail.has_begun else limits.MILTER_IDLE_SECONDS)
        letter, data = await _next_packet(client)
        if letter == protocol.QUIT:
            return
        session.take(letter, data)
        await _make_room(core, client, session.mail)
        if letter == protocol.END_OF_MESSAGE:
            await client.reply(await _last_word(core, agreement, *session.finish()))
            core.memory.release(client)
        elif answer := agreement.acknowledgement(letter):
            await client.reply(answer)


async def _agree(client: Client, *, short_cuts: bool = True) -> Agreement:
    letter, offer = await _next_packet(client)
    if letter != protocol.NEGOTIATE:
        raise ProtocolError("the mail server did not begin by negotiating")
    agreement = Agreement(offer, short_cuts=short_cuts)
    await client.reply(agreement.answer())
    return agreement


async def _next_packet(client: Client) -> tuple[bytes, bytes]:
    whole = await client.exactly(protocol.length_in(await client.exactly(protocol.LENGTH_BYTES)))
    return whole[:1], whole[1:]


async def _make_room(core: Core, client: Client, mail: Mail) -> None:
    """A message that is too large, or finds no room in time, is let go and passes unjudged."""
    if mail.size > core.limits.message_bytes:
        mail.content = None
    if mail.content and mail.size > limits.SMALL_BYTES:
        client.renew()
        try:
            await client.in_time(core.memory.take(client, mail.size))
        except TimeoutError:
            mail.content = None
    if not mail.content:
        core.memory.release(client)


async def _last_word(core: Core, agreement: Agreement, mail: Mail, raw: bytes | None) -> bytes:
    start, users = time.perf_counter(), list(dict.fromkeys(map(user_in, mail.recipients))) or [""]
    try:
        if raw is None:
            raise SpamSVMError("the message is over --max-size, or the server is full")
        decision = await _decide(core, mail, raw, users, start)
    except SpamSVMError as error:
        core.metrics.error("no verdict")
        fields, is_rejected, outcome = error_fields(str(error)), False, f"error: {error}"
    else:
        judgement, is_rejected = decision
        fields = verdict_fields(judgement)
        outcome = f"{judgement.verdict} score={judgement.score:.4f}" + " rejected" * is_rejected
    log_message(f"MILTER {outcome}", raw or b"", ",".join(users), time.perf_counter() - start)
    if is_rejected:
        return protocol.REJECT
    encoded = [(name.encode(), field_value(value).encode()) for name, value in fields]
    return agreement.stamping(encoded, mail.forged) + protocol.CONTINUE


async def _decide(core: Core, mail: Mail, raw: bytes, users: list[str], start: float) -> Decision:
    model, owner = core.latest.get(), core.filter_of(users)
    reject_score = None if mail.has_more_recipients else core.policy.reject_score
    each = users if core.policy.per_user else [""]
    decision = await core.dispatcher.run(_decision, model, raw, owner, each, reject_score)
    action = "rejected" if decision.is_rejected else "stamped"
    verdict = Verdict(decision.judgement, owner, users[:_MOST_RECORDED], action)
    core.note("milter", model, raw, verdict, start)
    return decision


def _decision(
    model: Model,
    _raw: bytes,
    ways: Sequence[Message],
    owner: str,
    users: Sequence[str],
    reject_score: float | None,
) -> Decision:
    """Stamps by the owner's filter, and rejects only what is spam by every user's."""
    judgements: dict[str | None, Judgement] = {}

    def judged_for(user: str) -> Judgement:
        own = model.for_user(user)
        key = None if own is model else user  # most have taught nothing, and share one verdict
        if key not in judgements:
            (judgements[key],) = judge_all(own, [ways])
        return judgements[key]

    is_rejected = reject_score is not None and all(
        each.verdict == "spam" and each.score >= reject_score for each in map(judged_for, users)
    )
    return Decision(judged_for(owner), is_rejected)
