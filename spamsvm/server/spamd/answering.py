"""The reply to a request that asks for a verdict."""

import os
import re
from typing import NamedTuple

from spamsvm.decision.decide import Decision
from spamsvm.decision.filter import Filter
from spamsvm.decision.headers import REQUIRED_POINTS, stamped_with_error, stamped_with_verdict
from spamsvm.decision.reasons import reasons_for
from spamsvm.mail._native import find
from spamsvm.mail.limits import HEADER_BYTES
from spamsvm.mail.stamp import header_end
from spamsvm.server.recording import Recording
from spamsvm.server.scheduler import Judged
from spamsvm.server.spamd import protocol
from spamsvm.server.spamd.protocol import Refusal, Request
from spamsvm.store.history import Entry

_REPORT = """\
spamsvm's verdict is {verdict}, with a score of {score:.4f}.

Content analysis details:   ({points:.1f} points, {required} required)

 pts rule name              description
---- ---------------------- --------------------------------------------------
{points:4.1f} {symbol:22} spamsvm says {verdict}

Why:
{reasons}
"""
_RETURN_PATH = re.compile(rb"^Return-Path[ \t]*:", re.IGNORECASE | re.MULTILINE)
_ENVELOPE_FROM = re.compile(rb"^X-Envelope-From[ \t]*:", re.IGNORECASE | re.MULTILINE)


class Question(NamedTuple):
    request: Request
    raw: bytes  # as it came, and is given back where the verb asks
    own_only: bool  # whether to leave another filter's headers alone


class Answer(NamedTuple):
    reply: bytes
    decision: Decision
    entry: Entry | None


def as_delivered(raw: bytes) -> bytes:
    """Returns the message with the Return-Path that the model learned, if a client named it."""
    start = raw[: HEADER_BYTES // 16].lower()
    if find(start, b"x-envelope-from", 0, len(start)) < 0:  # many times as quick as the pattern
        return raw
    if not (given := _ENVELOPE_FROM.search(raw, 0, len(start))):
        return raw
    end = header_end(raw[:HEADER_BYTES])
    if given.start() >= end or _RETURN_PATH.search(raw, 0, end):
        return raw
    return b"".join([raw[: given.start()], b"Return-Path:", memoryview(raw)[given.end() :]])


def answer(judged: Judged, question: Question, recording: Recording | None) -> Answer:
    (request, raw, own_only), (_, spam_filter, decision) = question, judged
    if (mail := _mail_to_return(request.verb, raw)) is None:
        body, action = _summary(request.verb, decision, spam_filter), "answered"
    else:
        body, action = stamped_with_verdict(mail, decision, own_only), "stamped"
    reply = protocol.verdict_reply(request, decision.verdict == "spam", decision.points, body)
    entry = recording.entry(spam_filter, decision, action) if recording else None
    return Answer(reply, decision.without_message(), entry)


def require_answerable(request: Request, raw: bytes) -> None:
    if request.verb == "HEADERS" and raw.find(b"\0", len(protocol.header_of(raw))) >= 0:
        # Joining the body to the reply, spamc would blank all that follows the NUL.
        raise Refusal(os.EX_DATAERR, "the body has a NUL byte; use PROCESS")


def without_verdict(question: Question, code: int, reason: str) -> bytes:
    """As `filter` does, PROCESS and HEADERS pass the message on with the reason."""
    if (mail := _mail_to_return(question.request.verb, question.raw)) is None:
        raise Refusal(code, reason)
    stamped = stamped_with_error(mail, reason, question.own_only)
    return protocol.verdict_reply(question.request, False, 0, stamped)


def _summary(verb: str, decision: Decision, spam_filter: Filter) -> bytes | None:
    symbol = f"SPAMSVM_{decision.verdict.upper()}"
    if verb == "CHECK":
        return None
    if verb == "SYMBOLS":
        return symbol.encode()
    if verb == "REPORT_IFSPAM" and decision.verdict != "spam":
        return b""
    reasons = "\n".join(f" - {reason}" for reason in reasons_for(spam_filter.model, decision))
    words = decision._asdict() | {"required": REQUIRED_POINTS, "symbol": symbol}
    return _REPORT.format(**words, reasons=reasons).encode()


def _mail_to_return(verb: str, raw: bytes) -> bytes | None:
    return raw if verb == "PROCESS" else protocol.header_of(raw) if verb == "HEADERS" else None
