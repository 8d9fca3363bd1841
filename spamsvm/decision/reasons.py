"""Why a message got its verdict, in words for someone who has never heard of a feature."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamsvm.decision import wording
from spamsvm.decision.contributions import Feature, features_of
from spamsvm.decision.decide import Decision
from spamsvm.decision.phrases import shown_text, telling_phrases, word_weights
from spamsvm.mail.message import Message
from spamsvm.model.model import Model
from spamsvm.text import printable

_FEWEST, _MOST, _MOST_AGAINST = 3, 5, 2
_MOST_EXAMPLES = 3
_LONGEST_EXAMPLE, _LONGEST_PASSAGE = 40, 160
_WORTH_SAYING = 0.1  # as a share of the strongest reason
_TELLING = 5  # one fact that a person can check is worth more than a likeness of that weight
_VAGUE = 0.5  # and a likeness that they cannot see is worth less
_MOSTLY = 0.5


class _Reason(NamedTuple):
    weight: float  # toward spam
    text: str


def reasons_for(model: Model, decision: Decision, features: Sequence[Feature] = ()) -> list[str]:
    """Returns up to five reasons, the strongest first. One against the verdict starts with "but".

    `features` are those of the scored_layer reading, if the caller has them.
    """
    message = decision.layers[decision.scored_layer]
    texts = _of_the_model(model, message, features or features_of(model, message), decision.score)
    if decision.ruling:
        if decision.verdict != "unsure" and (decision.verdict == "spam") != (decision.score > 0):
            texts = [f"but {text}" for text in texts if not text.startswith("but ")][:_MOST_AGAINST]
        cause = wording.ruling_in_words(decision.ruling)
        if decision.cause == "passage":
            cause += f': "{_start_of(model.worst_passage(decision.message))}"'
        texts = [cause, *texts][:_MOST]
    return list(map(printable, texts))


def _start_of(passage: str) -> str:
    return passage if len(passage) <= _LONGEST_PASSAGE else f"{passage[:_LONGEST_PASSAGE]}..."


def _of_the_model(
    model: Model, message: Message, features: Sequence[Feature], score: float
) -> list[str]:
    side = 1 if score > 0 else -1
    found = sorted(_found(model, message, features), key=lambda reason: -side * reason.weight)
    strongest = max((abs(reason.weight) for reason in found), default=0)
    supporting = [reason for reason in found if side * reason.weight > 0]
    texts = [
        reason.text
        for place, reason in enumerate(supporting)
        if place < _FEWEST or abs(reason.weight) >= _WORTH_SAYING * strongest
    ]
    is_unsure = model.calibration.verdict(score) == "unsure"
    against = [f"but {reason.text}" for reason in reversed(found) if side * reason.weight < 0]
    texts = texts[: _MOST - 2] + against[:1] if is_unsure else texts[:_MOST]
    remarks = list(_remarks(model, features, is_unsure))
    spare = [text for text in against + remarks if text not in texts]
    texts += remarks[:1] if is_unsure else []
    texts += [text for text in spare if text not in texts][: max(0, _FEWEST - len(texts))]
    return texts


def _found(model: Model, message: Message, features: Sequence[Feature]) -> Iterator[_Reason]:
    topics: dict[str, list[Feature]] = defaultdict(list)
    for feature in features:
        fact = wording.fact_in(feature)
        if fact and fact.sign * feature.contribution > 0:
            yield _Reason(_TELLING * feature.contribution, fact.text)
        else:
            topics[wording.topic_of(feature)].append(feature)
    for topic, members in topics.items():
        if weight := _weight_of(model, members, features):
            side = 1 if weight > 0 else -1
            weight *= _VAGUE if topic in wording.VAGUE_TOPICS else 1
            yield _Reason(
                weight, wording.likeness(topic, side, _examples(topic, message, members, side))
            )


def _weight_of(model: Model, members: Sequence[Feature], features: Sequence[Feature]) -> float:
    """In a kernel model, that is how far the score moves when these features are taken away."""
    if model.parameters.weights is not None:
        return sum(feature.contribution for feature in members)
    taken = {feature.id for feature in members}
    rest = array("I", [feature.id for feature in features if feature.id not in taken])
    whole, without = model.scores_of([array("I", [f.id for f in features]).tobytes(), bytes(rest)])
    return whole - without


def _examples(topic: str, message: Message, members: Sequence[Feature], side: int) -> list[str]:
    if topic == "words":
        return telling_phrases(shown_text(message), word_weights(members), side, _MOST_EXAMPLES)
    if topic == "subject":
        return telling_phrases(message.subject, word_weights(members, "subject"), side, 1)
    leaning = sorted(members, key=lambda feature: -side * feature.contribution)
    tokens = (wording.example_in(each) for each in leaning if side * each.contribution > 0)
    examples: list[str] = []
    for token in tokens:
        if token and len(token) <= _LONGEST_EXAMPLE and all(_differ(token, e) for e in examples):
            examples.append(token)
            if len(examples) == _MOST_EXAMPLES:
                break
    return examples


def _differ(one: str, other: str) -> bool:
    return one not in other and other not in one


def _remarks(model: Model, features: Sequence[Feature], is_unsure: bool) -> Iterator[str]:
    """Yields what is worth knowing about how little there was to go by."""
    words = [feature.is_known for feature in features if feature.view == "words"]
    if len(words) < _MOST:
        yield "it has almost no text to go by"
    elif sum(words) < _MOSTLY * len(words):
        yield "most of its words are new to the filter"
    if is_unsure and model.calibration.spam_cutoff > 1:
        yield "the filter knows too little good mail to call anything spam yet"
