"""The reply to a request that asks for a verdict."""

import os
from typing import NamedTuple

from spamsvm.errors import SpamSVMError
from spamsvm.model.headers import REQUIRED_POINTS, stamped_with_error, stamped_with_verdict
from spamsvm.model.verdict import Judgement, judge
from spamsvm.server import protocol
from spamsvm.server.protocol import Refusal, Request
from spamsvm.server.reloading import LatestModel

_REPORT = """\
spamsvm's verdict is {verdict}, with a score of {score:.4f}.

Content analysis details:   ({points:.1f} points, {required} required)

 pts rule name              description
---- ---------------------- --------------------------------------------------
{points:4.1f} {symbol:22} The support vector machine says {verdict}
"""


class Answer(NamedTuple):
    reply: bytes
    outcome: str  # for the log


def answer(request: Request, raw: bytes, latest: LatestModel) -> Answer:
    mail = _mail_to_return(request.verb, raw)
    try:
        judgement = judge(latest.get(), raw)
    except SpamSVMError as error:
        return _without_verdict(request, mail, os.EX_UNAVAILABLE, str(error))
    except Exception as error:  # its text could quote the message, so only its type is told
        return _without_verdict(request, mail, os.EX_SOFTWARE, type(error).__name__)
    body = (
        _summary(request.verb, judgement) if mail is None else stamped_with_verdict(mail, judgement)
    )
    reply = protocol.verdict_reply(request, judgement.verdict == "spam", judgement.points, body)
    return Answer(reply, f"{judgement.verdict} score={judgement.score:.4f}")


def _summary(verb: str, judgement: Judgement) -> bytes | None:
    verdict, symbol = judgement.verdict, f"SPAMSVM_{judgement.verdict.upper()}"
    if verb == "CHECK":
        return None
    if verb == "SYMBOLS":
        return symbol.encode()
    if verb == "REPORT_IFSPAM" and verdict != "spam":
        return b""
    return _REPORT.format(**judgement._asdict(), required=REQUIRED_POINTS, symbol=symbol).encode()


def _without_verdict(request: Request, mail: bytes | None, code: int, reason: str) -> Answer:
    """As `filter` does, PROCESS and HEADERS pass the message on with the reason."""
    if mail is None:
        raise Refusal(code, reason)
    reply = protocol.verdict_reply(request, False, 0, stamped_with_error(mail, reason))
    return Answer(reply, f"error: {reason}")


def _mail_to_return(verb: str, raw: bytes) -> bytes | None:
    if verb != "HEADERS":
        return raw if verb == "PROCESS" else None
    header = protocol.header_of(raw)
    if raw.find(b"\0", len(header)) >= 0:
        # Joining the body to the reply, spamc would blank all that follows the NUL.
        raise Refusal(os.EX_DATAERR, "the body has a NUL byte; use PROCESS")
    return header
