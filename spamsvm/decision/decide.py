"""The one place where a message gets its verdict. Every way in only brings bytes, and acts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.decision.exemptions import is_own_digest
from spamsvm.decision.filter import Filter
from spamsvm.decision.points import points_for
from spamsvm.decision.senders import Ruling, ruling_on, taught_label
from spamsvm.mail.gtube import is_test_spam
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model import pins

Readings = Sequence[Message]  # a message, and then any covers that it came wrapped in


class Decision(NamedTuple):
    """What is to become of one message. `reasons.py` says why, when someone asks."""

    verdict: str
    cause: str  # "model", or what overruled it; docs/commands.md lists them
    score: float  # f(x), whatever the cause
    probability: float  # of spam, by the score
    points: float  # on SpamAssassin's scale; they follow the verdict
    folder: str | None = None  # for good mail, if the filter sorts and is sure
    ruling: Ruling | None = None  # if the cause is not "model"
    readings: Readings = ()
    deciding: int = 0  # which of the readings gave the score

    @property
    def confidence(self) -> float:
        return abs(self.score)

    @property
    def message(self) -> Message:
        return self.readings[0]

    def without_message(self) -> Decision:
        """Returns what is small enough to send to another process."""
        return self._replace(readings=())


def decide(spam_filter: Filter, message: bytes | Readings) -> Decision:
    """Takes a raw message, or its readings if the caller has them already."""
    ways = readings(message) if isinstance(message, bytes) else message
    return decide_all(spam_filter, [ways])[0]


def decide_all(spam_filter: Filter, messages: Sequence[Readings]) -> list[Decision]:
    """Scoring many at once is quicker, and no different."""
    weighed = iter(spam_filter.model.weigh(list(chain.from_iterable(messages))))
    return [_decision(spam_filter, ways, list(islice(weighed, len(ways)))) for ways in messages]


def _decision(spam_filter: Filter, ways: Readings, weighed: list[tuple[float, bool]]) -> Decision:
    scores = [score for score, _ in weighed]
    calibration, pinned = spam_filter.model.calibration, spam_filter.model.pins
    labels = [pinned.get(pins.key_of_message(way)) for way in ways] if pinned else ()
    for place, label in enumerate(labels):
        scores[place] = (
            pins.pinned_score(label, scores[place], calibration) if label else scores[place]
        )
    # Anyone can imitate a cover, so one decides that reads as spam, more so than what it holds.
    deciding = scores.index(max(scores)) if len(ways) > 1 and max(scores) > 0 else 0
    score = scores[deciding]
    verdict, cause = calibration.verdict(score), "model"
    is_pinned = bool(labels and labels[deciding])
    has_passage = verdict != "spam" and weighed[0][1]  # not a cover's, which quotes spam
    if ruling := _overruling(spam_filter, ways, verdict, score, is_pinned, has_passage):
        verdict, cause = ruling[:2]
    folder = None
    if (
        spam_filter.sorter
        and verdict == "ham"
        and cause != "digest"
        and (guess := spam_filter.sorter.guess(ways[0])).sure
    ):
        folder = guess.folder
    points = points_for(verdict, score, calibration)
    return Decision(
        verdict,
        cause,
        score,
        calibration.probability(score),
        points,
        folder,
        ruling,
        ways,
        deciding,
    )


def _overruling(
    spam_filter: Filter,
    ways: Readings,
    verdict: str,
    score: float,
    is_pinned: bool,
    has_passage: bool,
) -> Ruling | None:
    """Returns the first cause that applies, other than the model."""
    if len(ways) == 1 and is_own_digest(ways[0], spam_filter.directory):
        return Ruling("ham", "digest")
    if is_test_spam(ways[0].data):
        return Ruling("spam", "test")
    if is_pinned:
        return Ruling(verdict, "correction")
    books, ruling = spam_filter.books, None
    campaigns, settings = spam_filter.campaigns, spam_filter.model.settings
    suspicion = campaigns.ruling_on(ways, books, settings) if campaigns else None
    if has_passage and not suspicion:
        suspicion = Ruling("spam", "passage")
    # Someone whom the user knows may quote spam, so for them that only raises a doubt.
    doubt = "unsure" if suspicion and verdict == "ham" else verdict
    if books and (doubt == "unsure" or any(book.has_overruling for book in books)):
        # The outermost header is the one that the user's server checked.
        ruling = ruling_on(ways[-1].header, doubt, score, books, settings)
    ruling = ruling or suspicion
    # Working out an identity is slow, so a correction is looked for only where it may not hold:
    # against a rule, and for a user, whose fit lags behind what the site has learned since.
    label = taught_label(identity(ways[0]), books) if ruling or spam_filter.user else None
    is_overruled = label and label != (ruling.verdict if ruling else verdict)
    return Ruling(str(label), "correction") if is_overruled else ruling
