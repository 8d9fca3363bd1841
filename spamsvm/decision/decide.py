"""From raw messages to verdicts."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.decision.headers import REQUIRED_POINTS
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.model import Model

_POINTS_PER_UNIT = 5.0


class Judgement(NamedTuple):
    verdict: str
    score: float
    confidence: float
    probability: float
    points: float  # on SpamAssassin's scale, where the spam cut-off is 5.0


def judge(model: Model, raw: bytes) -> Judgement:
    return judge_all(model, [readings(raw)])[0]


def judge_all(model: Model, messages: Sequence[Sequence[Message]]) -> list[Judgement]:
    """Takes the readings of each message. Scoring many at once is quicker, and no different."""
    scores = model.scores(list(chain.from_iterable(messages)))
    if len(scores) > len(messages):  # some came wrapped
        rest = iter(scores)
        per_message = (list(islice(rest, len(ways))) for ways in messages)
        scores = [ways[deciding_reading(ways)] for ways in per_message]
    return [judgement(model, score) for score in scores]


def deciding_reading(scores: Sequence[float]) -> int:
    """Returns 0 for the message itself, unless a cover around it reads as spam, and more so."""
    highest = max(scores)
    return scores.index(highest) if highest > 0 else 0


def judgement(model: Model, score: float) -> Judgement:
    calibration = model.calibration
    verdict = calibration.verdict(score)
    points = round(REQUIRED_POINTS + _POINTS_PER_UNIT * (score - calibration.spam_cutoff), 1)
    if verdict != "spam":
        points = min(points, REQUIRED_POINTS - 0.1)  # clients compare the rounded numbers
    return Judgement(verdict, score, abs(score), calibration.probability(score), points + 0.0)
