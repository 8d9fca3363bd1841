"""The one place where a message gets its verdict. Every way in only brings bytes, and acts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.decision.exemptions import is_own_digest, is_test_spam
from spamsvm.decision.filter import Filter
from spamsvm.decision.headers import points_for
from spamsvm.decision.senders import Ruling, ruling_on, taught_label
from spamsvm.decision.warnings import FraudWarning
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import layers_of
from spamsvm.model import pins

Layers = Sequence[Message]  # a message, and then any covers that it came wrapped in


class Decision(NamedTuple):
    """What is to become of one message. `reasons.py` says why, when someone asks."""

    verdict: str
    cause: str  # "model", or what overruled it; docs/commands.md lists them
    score: float  # f(x), whatever the cause
    probability: float  # of spam, by the score
    points: float  # on SpamAssassin's scale; they follow the verdict
    folder: str | None = None  # for good mail, if the filter sorts and is sure
    ruling: Ruling | None = None  # if the cause is not "model"
    layers: Layers = ()
    scored_layer: int = 0  # which of the layers gave the score
    warnings: Sequence[FraudWarning] = ()

    @property
    def confidence(self) -> float:
        return abs(self.score)

    @property
    def message(self) -> Message:
        return self.layers[0]

    def without_message(self) -> Decision:
        """Returns what is small enough to send to another process."""
        return self._replace(layers=())


def decide(spam_filter: Filter, message: bytes | Layers) -> Decision:
    """Takes a raw message, or its layers if the caller has them already."""
    layers = layers_of(message) if isinstance(message, bytes) else message
    return decide_all(spam_filter, [layers])[0]


def decide_all(spam_filter: Filter, messages: Sequence[Layers]) -> list[Decision]:
    """Scoring many at once is quicker, and no different."""
    weighed = iter(spam_filter.model.weigh(list(chain.from_iterable(messages))))
    return [
        _decision(spam_filter, layers, list(islice(weighed, len(layers)))) for layers in messages
    ]


def _decision(spam_filter: Filter, layers: Layers, weighed: list[tuple[float, bool]]) -> Decision:
    scores = [score for score, _ in weighed]
    calibration, pinned = spam_filter.model.calibration, spam_filter.model.pins
    labels = [pinned.get(pins.key_of_message(way)) for way in layers] if pinned else ()
    for place, label in enumerate(labels):
        scores[place] = (
            pins.pinned_score(label, scores[place], calibration) if label else scores[place]
        )
    # Anyone can imitate a cover, so one decides that reads as spam, more so than what it holds.
    scored_layer = scores.index(max(scores)) if len(layers) > 1 and max(scores) > 0 else 0
    score = scores[scored_layer]
    verdict, cause = calibration.verdict(score), "model"
    is_pinned = bool(labels and labels[scored_layer])
    has_passage = verdict != "spam" and weighed[0][1]  # not a cover's, which quotes spam
    if ruling := _overruling(spam_filter, layers, verdict, score, is_pinned, has_passage):
        verdict, cause = ruling[:2]
    folder = None
    if (
        spam_filter.sorter
        and verdict == "ham"
        and cause != "digest"
        and (guess := spam_filter.sorter.guess(layers[0])).sure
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
        layers,
        scored_layer,
    )


def _overruling(
    spam_filter: Filter,
    layers: Layers,
    verdict: str,
    score: float,
    is_pinned: bool,
    has_passage: bool,
) -> Ruling | None:
    """Returns the first cause that applies, other than the model."""
    if len(layers) == 1 and is_own_digest(layers[0], spam_filter.directory):
        return Ruling("ham", "digest")
    if is_test_spam(layers[0].data):
        return Ruling("spam", "test")
    if is_pinned:
        return Ruling(verdict, "correction")
    books, ruling = spam_filter.books, None
    campaigns, settings = spam_filter.campaigns, spam_filter.model.settings
    suspicion = campaigns.ruling_on(layers, books, settings) if campaigns else None
    if has_passage and not suspicion:
        suspicion = Ruling("spam", "passage")
    # Someone whom the user knows may quote spam, so for them that only raises a doubt.
    doubt = "unsure" if suspicion and verdict == "ham" else verdict
    if books and (doubt == "unsure" or any(book.has_overruling for book in books)):
        # The outermost header is the one that the user's server checked.
        ruling = ruling_on(layers[-1].header, doubt, score, books, settings)
    ruling = ruling or suspicion
    # Working out an identity is slow, so a correction is looked for only where it may not hold:
    # against a rule, and for a user, whose fit lags behind what the site has learned since.
    label = taught_label(identity(layers[0]), books) if ruling or spam_filter.user else None
    is_overruled = label and label != (ruling.verdict if ruling else verdict)
    return Ruling(str(label), "correction") if is_overruled else ruling
