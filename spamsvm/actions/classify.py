"""Many messages to one result each."""

from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.decision.verdict import Judgement, judge_all
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.model import Model
from spamsvm.text import readable

COLUMNS = (
    *("source", "path", "index", "id", "message_id", "subject", "from"),
    *("verdict", "score", "confidence", "probability"),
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


def classify(model: Model, batch: Sequence[Found]) -> list[Result]:
    messages = [readings(found.raw) for found in batch]
    judgements = judge_all(model, messages)
    return list(map(_result, batch, (ways[0] for ways in messages), judgements))


def _result(found: Found, message: Message, judgement: Judgement) -> Result:
    return Result(
        found.source,
        found.path,
        found.position,
        identity(message),
        readable(message.header.text(b"message-id")),
        readable(message.subject),
        readable(message.header.text(b"from")),
        *judgement[:4],
    )
