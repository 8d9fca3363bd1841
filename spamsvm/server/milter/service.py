"""One mail server's connection. On any fault of ours, the mail goes through."""

import itertools
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.decision.decide import Decision, decide
from spamsvm.decision.filter import Filter
from spamsvm.decision.headers import OWN_NAMES, error_fields, verdict_fields
from spamsvm.errors import SpamSVMError
from spamsvm.mail.stamp import field_value
from spamsvm.server import limits
from spamsvm.server.access import Peer
from spamsvm.server.core import Core, user_in
from spamsvm.server.log import log, log_message, outcome_of
from spamsvm.server.milter import protocol
from spamsvm.server.milter.protocol import Negotiation, ProtocolError
from spamsvm.server.milter.session import Mail, Session
from spamsvm.server.net.client import Client
from spamsvm.server.recording import Recording
from spamsvm.server.scheduler import Judged
from spamsvm.store.history import Entry

_PACKETS_A_TURN = 4
_MOST_RECORDED = 50  # recipients of one message


class _Outcome(NamedTuple):
    decision: Decision
    is_rejected: bool
    entry: Entry | None


async def handle(core: Core, client: Client) -> None:
    try:
        with suppress(OSError, EOFError):  # the mail server still has the message
            await _run_session(core, client)
    except Exception as error:
        core.metrics.error("milter")
        cause = error if isinstance(error, ProtocolError) else type(error).__name__
        log(f"milter: gave up: {cause}")
    finally:
        core.memory.release(client)
        await client.hang_up()


async def refuse(core: Core, client: Client) -> None:
    """Tells the mail server to accept this session's mail without us."""
    log("milter: too many connections; mail goes through unjudged")
    core.metrics.error("milter")
    with suppress(OSError, EOFError, ProtocolError):
        negotiation = await _negotiate(client, skip_replies=False)
        while not negotiation.acknowledgement((await _next_packet(client))[0]):
            pass
        await client.reply(protocol.ACCEPT)
    await client.hang_up()


async def _run_session(core: Core, client: Client) -> None:
    peer = core.access.of_peer(client.connection)
    negotiation, session = await _negotiate(client), Session()
    for count in itertools.count(1):
        if count % _PACKETS_A_TURN == 0:
            await client.yield_to_others()  # one read can bring thousands
        client.renew(None if session.mail.has_begun else limits.MILTER_IDLE_SECONDS)
        letter, data = await _next_packet(client)
        if letter == protocol.QUIT:
            return
        session.take(letter, data)
        await _make_room(core, client, session.mail)
        if letter == protocol.END_OF_MESSAGE:
            await client.reply(await _final_reply(core, peer, negotiation, *session.finish()))
            core.memory.release(client)
        elif answer := negotiation.acknowledgement(letter):
            await client.reply(answer)


async def _negotiate(client: Client, *, skip_replies: bool = True) -> Negotiation:
    letter, offer = await _next_packet(client)
    if letter != protocol.NEGOTIATE:
        raise ProtocolError("the mail server did not begin by negotiating")
    negotiation = Negotiation(offer, skip_replies=skip_replies)
    await client.reply(negotiation.answer())
    return negotiation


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


async def _final_reply(
    core: Core, peer: Peer, negotiation: Negotiation, mail: Mail, raw: bytes | None
) -> bytes:
    start = time.perf_counter()
    users = list(dict.fromkeys(map(peer.acting_as, map(user_in, mail.recipients)))) or [""]
    own_only = core.policy.headers == "own"
    try:
        if raw is None:
            raise SpamSVMError("the message is over --max-size, or the server is full")
        decision, is_rejected, _ = await _decide(core, mail, raw, users, start)
    except SpamSVMError as error:
        core.note_failure(error)
        fields, is_rejected, outcome = error_fields(str(error)), False, f"error: {error}"
    else:
        fields = verdict_fields(decision, own_only)
        outcome = outcome_of(decision) + (" rejected" if is_rejected else "")
    log_message(f"MILTER {outcome}", raw or b"", ",".join(users), time.perf_counter() - start)
    if is_rejected:
        return protocol.REJECT
    encoded = [(name.encode(), field_value(value).encode()) for name, value in fields]
    forged = {
        name: n for name, n in mail.forged.items() if not own_only or name.decode() in OWN_NAMES
    }
    return negotiation.stamping(encoded, forged) + protocol.CONTINUE


async def _decide(core: Core, mail: Mail, raw: bytes, users: list[str], start: float) -> _Outcome:
    reject_score = None if mail.has_more_recipients else core.policy.reject_score
    each = users if core.policy.per_user else [""]
    outcome = await core.scheduler.judge(
        core.served.get(),
        core.filter_of(users),
        raw,
        _with_rejection,
        each,
        reject_score,
        core.recording_of(raw),
    )
    core.note("milter", outcome.decision.verdict, outcome.entry, users[:_MOST_RECORDED], start)
    return outcome


def _with_rejection(
    judged: Judged, users: Sequence[str], reject_score: float | None, recording: Recording | None
) -> _Outcome:
    """Stamps by the owner's filter, and rejects only what is spam by every user's."""
    site, owners, decision = judged
    decisions = {owners.user: decision}

    def decided_by(own: Filter) -> Decision:
        if own.user not in decisions:  # most have taught nothing, and share the site's verdict
            decisions[own.user] = decide(own, decision.layers)
        return decisions[own.user]

    is_rejected = reject_score is not None and all(
        each.verdict == "spam" and each.score >= reject_score
        for each in map(decided_by, map(site.for_user, users))
    )
    action = "rejected" if is_rejected else "stamped"
    entry = recording.entry(owners, decision, action) if recording else None
    return _Outcome(decision.without_message(), is_rejected, entry)
