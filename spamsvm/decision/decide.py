"""The one place where a message gets its verdict. Every way in only brings bytes, and acts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

from spamsvm.decision import senders
from spamsvm.decision.address_book import Acquaintance
from spamsvm.decision.exemptions import is_own_digest, is_test_spam
from spamsvm.decision.filter import Filter
from spamsvm.decision.headers import points_for
from spamsvm.decision.senders import Ruling
from spamsvm.decision.warnings import FraudWarning, is_fraud, warnings_for
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import layers_of
from spamsvm.model import pins
from spamsvm.model.senders import CORRECTED, TAUGHT

Layers = Sequence[Message]  # a message, and then any SpamAssassin reports that wrap it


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
    """Takes a raw message, or its layers if the caller has parsed it already."""
    layers = layers_of(message) if isinstance(message, bytes) else message
    return decide_all(spam_filter, [layers])[0]


def decide_all(spam_filter: Filter, messages: Sequence[Layers]) -> list[Decision]:
    """Gives the same results as `decide`, sooner: each step is taken for all messages in turn."""
    model = spam_filter.model
    weighed = iter(model.weigh(list(chain.from_iterable(messages))))
    scores = [list(islice(weighed, len(layers))) for layers in messages]
    headers = [layers[-1].header for layers in messages]  # the ones that the server checked
    authors = list(map(model.settings.sender, headers))
    known = list(map(Acquaintance, authors, headers, repeat(spam_filter.address_book)))
    warnings = list(map(warnings_for, known, [layers[0] for layers in messages]))
    cases = list(map(_Case, repeat(spam_filter), messages, scores, known, warnings))
    return list(map(_decision, cases))


class _Case:
    """All that the causes go by: one message, its score, and what is known of its sender."""

    def __init__(
        self,
        spam_filter: Filter,
        layers: Layers,
        weighed: list[tuple[float, bool]],
        known: Acquaintance,
        warnings: list[FraudWarning],
    ) -> None:
        self.filter, self.layers, self.message = spam_filter, layers, layers[0]
        self.known, self.warnings, model = known, warnings, spam_filter.model
        scores, labels = [score for score, _ in weighed], self._taught_labels()
        for at, label in enumerate(labels):
            if label:
                scores[at] = pins.pinned_score(label, scores[at], model.calibration)
        # A wrapper can be forged. So score both it and the message inside, and use the higher
        # score if that is positive.
        self.scored_layer = scores.index(max(scores)) if len(layers) > 1 and max(scores) > 0 else 0
        self.score = scores[self.scored_layer]
        self.taught = labels[self.scored_layer] if labels else None
        self.verdict = model.calibration.verdict(weighed[self.scored_layer][0])
        # A wrapper quotes spam, so only the message's own passages count.
        self.suspicion = self._campaign() or self._passage(weighed[0][1])

    def _taught_labels(self) -> list[str | None]:
        """Returns the label that the user gave each layer. Identities are slow to work out."""
        book, pinned = self.known.book, self.filter.model.pins
        may_be_report = bool(self.message.root.children) and book.has_taught_reports
        if not (self.known.flags & CORRECTED or may_be_report or pinned or book.may_hold_any):
            return []
        labels: list[str | None] = []
        for its_id in map(identity, self.layers):
            if entry := book.find(TAUGHT, its_id):
                labels.append("ham" if entry.is_wanted else "spam")
            else:
                labels.append(pinned.get(pins.key_of(its_id)))
        return labels

    def _campaign(self) -> Ruling | None:
        campaigns = self.filter.campaigns
        return campaigns.ruling_on(self.message, self.known, self.verdict) if campaigns else None

    def _passage(self, has_passage: bool) -> Ruling | None:
        return Ruling("spam", "passage") if has_passage and self.verdict != "spam" else None


def _digest(case: _Case) -> Ruling | None:
    is_own = len(case.layers) == 1 and is_own_digest(case.message, case.filter.directory)
    return Ruling("ham", "digest") if is_own else None


def _test(case: _Case) -> Ruling | None:
    return Ruling("spam", "test") if is_test_spam(case.message.data) else None


def _correction(case: _Case) -> Ruling | None:
    """It is named as the cause only where the message would otherwise get another verdict."""
    if not case.taught:
        return None
    other = _first_ruling(case, _CAUSES[_CAUSES.index(_correction) + 1 :])
    if case.taught == case.verdict and (not other or other.verdict == case.taught):
        return other
    return Ruling(case.taught, "correction")


def _rule(case: _Case) -> Ruling | None:
    return senders.rule_for(case.known, case.message, case.verdict, case.score)


def _fraud(case: _Case) -> Ruling | None:
    is_news = case.warnings and case.verdict != "spam" and is_fraud(case.warnings)
    return Ruling("spam", "warning") if is_news else None


def _impersonated(case: _Case) -> Ruling | None:
    if case.warnings or not (case.suspicion or case.verdict == "spam"):
        return None
    return senders.impersonated_ruling(case.known, case.message)


def _friend(case: _Case) -> Ruling | None:
    if case.warnings or not (case.suspicion or case.verdict != "ham"):
        return None
    return senders.friend_ruling(case.known, case.verdict)


def _familiar(case: _Case) -> Ruling | None:
    """Someone whom the user knows may quote spam, so for them a suspicion is only a doubt."""
    if case.warnings or case.verdict == "spam" or not (case.suspicion or case.verdict == "unsure"):
        return None
    return Ruling("ham", "familiar") if senders.is_familiar(case.known) else None


def _familiar_despite_score(case: _Case) -> Ruling | None:
    """It takes a higher score to junk a known sender's mail than a stranger's."""
    cutoff = case.filter.model.calibration.known_cutoff
    if case.warnings or case.verdict != "spam" or cutoff is None or case.score >= cutoff:
        return None
    return Ruling("unsure", "familiar") if senders.is_familiar(case.known) else None


def _campaign_or_passage(case: _Case) -> Ruling | None:
    return case.suspicion


def _warning(case: _Case) -> Ruling | None:
    return Ruling("unsure", "warning") if case.warnings and case.verdict == "ham" else None


# The first of these that applies gives the verdict. If none does, the model's stands.
_CAUSES: Sequence[Callable[[_Case], Ruling | None]] = (
    _digest,
    _test,
    _correction,
    _rule,
    _fraud,
    _impersonated,
    _friend,
    _familiar,
    _familiar_despite_score,
    _campaign_or_passage,
    _warning,
)


def _first_ruling(case: _Case, causes: Sequence[Callable[[_Case], Ruling | None]]) -> Ruling | None:
    for cause in causes:
        if ruling := cause(case):
            return ruling
    return None


def _decision(case: _Case) -> Decision:
    ruling, sorter = _first_ruling(case, _CAUSES), case.filter.sorter
    verdict, cause = ruling[:2] if ruling else (case.verdict, "model")
    folder = None
    if sorter and verdict == "ham" and cause != "digest":
        guess = sorter.guess(case.message)
        folder = guess.folder if guess.sure else None
    calibration = case.filter.model.calibration
    return Decision(
        verdict,
        cause,
        case.score,
        calibration.probability(case.score),
        points_for(verdict, case.score, calibration),
        folder,
        ruling,
        case.layers,
        case.scored_layer,
        case.warnings if verdict != "ham" else (),  # the user's own word has overruled them
    )
