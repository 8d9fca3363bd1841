"""Many messages to one result each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from spamsvm.decision.decide import Decision, decide_all
from spamsvm.decision.filter import Filter
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import SmallFile
from spamsvm.mail.sender import from_line
from spamsvm.mail.wrapper import layers_of
from spamsvm.text import readable
from spamsvm.workers import in_batches

COLUMNS = (
    *("source", "path", "index", "id", "message_id", "subject", "from"),
    *("verdict", "score", "confidence", "probability", "cause", "warnings"),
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
    warnings: Sequence[str] = ()  # their names


def classify(spam_filter: Filter, batch: Sequence[Found]) -> list[Result]:
    return results_of(batch, decisions_on(spam_filter, batch))


def decisions_on(spam_filter: Filter, batch: Sequence[Found]) -> list[Decision]:
    return decide_all(spam_filter, [layers_of(found.raw) for found in batch])


def rendered(
    mail: Iterable[Found | SmallFile],
    render: Callable[[list[Found]], bytes],
    tally: Tally,
    jobs: int,
) -> Iterator[tuple[int, bytes]]:
    """Yields, in order, the size of each batch and what `render` made of it in a worker."""

    def work(batch: list[Found | SmallFile]) -> list[tuple[int, bytes] | SmallFile]:
        pieces: list[tuple[int, bytes] | SmallFile] = []
        ready: list[Found] = []
        noted = Tally()
        for item in batch:
            if isinstance(item, Found):
                ready.append(item)
            elif (plain := item.plain_mail(noted)) is None:
                pieces += [(len(ready), render(ready)), item]
                ready, noted = [], Tally()
            elif len(plain) != 1 or len(plain[0].raw) > item.size:  # it may have grown
                pieces.append((len(ready) + len(plain), render(ready + plain)))
                ready = []
            else:
                ready += plain
        return [*pieces, (len(ready), render(ready))]

    for _, pieces in in_batches(work, mail, attrgetter("size"), jobs):
        for piece in pieces:
            if isinstance(piece, SmallFile):
                yield from rendered(piece.read(tally), render, tally, jobs)
            else:
                yield piece


def results_of(mail: Sequence[Found], decisions: Sequence[Decision]) -> list[Result]:
    ids = [identity(decision.message) for decision in decisions]
    return list(map(_result, mail, decisions, ids))


def _result(found: Found, decision: Decision, its_id: str) -> Result:
    message = decision.message
    return Result(
        found.source,
        found.path,
        found.position,
        its_id,
        readable(message.header.text(b"message-id")),
        readable(message.subject),
        from_line(message.header),
        *(decision.verdict, decision.score, decision.confidence, decision.probability),
        decision.cause,
        [warning.name for warning in decision.warnings],
    )
