"""The reply to a request that asks for a verdict."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.decision.headers import REQUIRED_POINTS, stamped_with_error, stamped_with_verdict
from spamsvm.decision.reasons import reasons_for
from spamsvm.decision.verdict import Judgement, judge_all
from spamsvm.mail.limits import HEADER_BYTES
from spamsvm.mail.message import Message
from spamsvm.mail.stamp import header_end
from spamsvm.model.model import Model
from spamsvm.server.spamd import protocol
from spamsvm.server.spamd.protocol import Refusal, Request

_REPORT = """\
spamsvm's verdict is {verdict}, with a score of {score:.4f}.

Content analysis details:   ({points:.1f} points, {required} required)

 pts rule name              description
---- ---------------------- --------------------------------------------------
{points:4.1f} {symbol:22} The support vector machine says {verdict}

Why:
{reasons}
"""
_RETURN_PATH = re.compile(rb"^Return-Path[ \t]*:", re.IGNORECASE | re.MULTILINE)
_ENVELOPE_FROM = re.compile(rb"^X-Envelope-From[ \t]*:", re.IGNORECASE | re.MULTILINE)


class Answer(NamedTuple):
    reply: bytes
    judgement: Judgement


def as_delivered(raw: bytes) -> bytes:
    """Returns the message with the Return-Path that the model learned, if a client named it."""
    if not (given := _ENVELOPE_FROM.search(raw, 0, HEADER_BYTES // 16)):
        return raw
    end = header_end(raw[:HEADER_BYTES])
    if given.start() >= end or _RETURN_PATH.search(raw, 0, end):
        return raw
    return b"".join([raw[: given.start()], b"Return-Path:", memoryview(raw)[given.end() :]])


def answer(
    model: Model, judged: bytes, ways: Sequence[Message], request: Request, user: str, raw: bytes
) -> Answer:
    """Dispatcher one form of a message, and gives `raw`, as it came, back where the verb asks."""
    model = model.for_user(user)
    (judgement,) = judge_all(model, [ways])
    if (mail := _mail_to_return(request.verb, raw)) is None:
        body = _summary(request.verb, judgement, model, ways)
    else:
        body = stamped_with_verdict(mail, judgement)
    is_spam = judgement.verdict == "spam"
    return Answer(protocol.verdict_reply(request, is_spam, judgement.points, body), judgement)


def require_answerable(request: Request, raw: bytes) -> None:
    if request.verb == "HEADERS" and raw.find(b"\0", len(protocol.header_of(raw))) >= 0:
        # Joining the body to the reply, spamc would blank all that follows the NUL.
        raise Refusal(os.EX_DATAERR, "the body has a NUL byte; use PROCESS")


def without_verdict(request: Request, raw: bytes, code: int, reason: str) -> bytes:
    """As `filter` does, PROCESS and HEADERS pass the message on with the reason."""
    if (mail := _mail_to_return(request.verb, raw)) is None:
        raise Refusal(code, reason)
    return protocol.verdict_reply(request, False, 0, stamped_with_error(mail, reason))


def _summary(
    verb: str, judgement: Judgement, model: Model, ways: Sequence[Message]
) -> bytes | None:
    symbol = f"SPAMSVM_{judgement.verdict.upper()}"
    if verb == "CHECK":
        return None
    if verb == "SYMBOLS":
        return symbol.encode()
    if verb == "REPORT_IFSPAM" and judgement.verdict != "spam":
        return b""
    reasons = "\n".join(f" - {reason}" for reason in reasons_for(model, ways))
    words = judgement._asdict() | {"required": REQUIRED_POINTS, "symbol": symbol}
    return _REPORT.format(**words, reasons=reasons).encode()


def _mail_to_return(verb: str, raw: bytes) -> bytes | None:
    return raw if verb == "PROCESS" else protocol.header_of(raw) if verb == "HEADERS" else None
