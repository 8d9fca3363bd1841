"""Many messages to one result each."""

from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.decision.decide import Decision, decide_all
from spamsvm.decision.filter import Filter
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.wrapper import readings
from spamsvm.text import readable

COLUMNS = (
    *("source", "path", "index", "id", "message_id", "subject", "from"),
    *("verdict", "score", "confidence", "probability", "cause"),
)


class Result(NamedTuple):
    """One classified message. `sender` is its From header; `position` its place in an mbox."""

    source: str
    path: str
    position: int | None
    id: str
    message_id: str
    subject: str
    sender: str
    verdict: str
    score: float
    confidence: float
    probability: float
    cause: str


def classify(spam_filter: Filter, batch: Sequence[Found]) -> list[Result]:
    return list(map(result_of, batch, decisions_on(spam_filter, batch)))


def decisions_on(spam_filter: Filter, batch: Sequence[Found]) -> list[Decision]:
    return decide_all(spam_filter, [readings(found.raw) for found in batch])


def result_of(found: Found, decision: Decision) -> Result:
    message = decision.message
    return Result(
        found.source,
        found.path,
        found.position,
        identity(message),
        readable(message.header.text(b"message-id")),
        readable(message.subject),
        readable(message.header.text(b"from")),
        *(decision.verdict, decision.score, decision.confidence, decision.probability),
        decision.cause,
    )
