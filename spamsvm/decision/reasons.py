"""Why a message got its verdict, in words for someone who has never heard of a feature."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamsvm.decision import wording
from spamsvm.decision.contributions import Feature, features_of
from spamsvm.decision.decide import Decision
from spamsvm.decision.phrases import shown_text, telling_words, word_weights
from spamsvm.mail.message import Message
from spamsvm.mail.sender import FAILED
from spamsvm.model.model import Model
from spamsvm.text import printable

_FEWEST, _MOST = 3, 5
_MOST_EXAMPLES = 3
_LONGEST_EXAMPLE, _LONGEST_PASSAGE = 40, 160
_WORTH_SAYING = 0.1  # as a share of the strongest reason
# A fact that a person can check counts for more than its weight, and a vague likeness for less.
_FACT_BOOST, _VAGUE_DISCOUNT = 5, 0.5
_MOSTLY = 0.5


class _Reason(NamedTuple):
    weight: float  # toward spam
    text: str
    topic: str = ""


def reasons_for(model: Model, decision: Decision, features: Sequence[Feature] = ()) -> list[str]:
    """Returns the warnings, then any other cause, then what the model went by, the strongest first.

    At most one reason is against the verdict, and it starts with "but". `features` are those of
    the layer that gave the score, if the caller has them.
    """
    message = decision.layers[decision.scored_layer]
    features = features or features_of(model, message)
    texts = [warning.text for warning in decision.warnings]
    if decision.ruling and decision.cause != "warning":
        texts.append(wording.ruling_in_words(decision.ruling))
        if decision.cause == "passage":
            texts[-1] += f': "{_start_of(model.worst_passage(decision.message))}"'
    is_spamlike = decision.score > 0 if decision.verdict == "unsure" else decision.verdict == "spam"
    side = 1 if is_spamlike or decision.warnings else -1
    risks = list(_risks(model, decision, features))
    found = [it for it in _found(model, message, features) if it.text not in risks]
    if decision.warnings:  # an impostor's name and address are meant to look like good ones
        found = [it for it in found if it.weight > 0 or it.topic != "sender"]
    found.sort(key=lambda reason: -side * reason.weight)
    strongest = max((abs(reason.weight) for reason in found), default=0)
    supporting = [
        reason.text
        for place, reason in enumerate(found)
        if side * reason.weight > 0
        and (place < _FEWEST or abs(reason.weight) >= _WORTH_SAYING * strongest)
    ]
    against = [reason.text for reason in reversed(found) if side * reason.weight < 0][:1]
    is_doubtful = decision.verdict == "unsure" or side * decision.score < 0
    if not (is_doubtful or len(supporting) + len(texts) < _FEWEST):
        against = []
    if side > 0:
        supporting = risks + supporting
    elif risks:
        against = [", and ".join(risks)]
    closing = [f"but {text}" for text in against]
    remarks = list(_remarks(model, features, decision.verdict == "unsure"))
    if is_doubtful or len(texts + supporting + closing) < _FEWEST:
        closing += remarks[:1]
    room = max(_MOST - len(texts) - len(closing), len(risks) if side > 0 else 0)
    return list(map(printable, texts + supporting[:room] + closing))


def _risks(model: Model, decision: Decision, features: Sequence[Feature]) -> Iterator[str]:
    """Yields what a person should know whatever its weight: a failed check, and foreign links."""
    is_warned = any(warning.name == "failed_checks" for warning in decision.warnings)
    if not is_warned and model.settings.sender(decision.layers[-1].header).proof == FAILED:
        yield wording.FORGED
    names = {feature.name for feature in features if feature.view != "words"}
    yield from [wording.FACTS[name].text for name in wording.LINK_RISKS if name in names][:1]


def _start_of(passage: str) -> str:
    return passage if len(passage) <= _LONGEST_PASSAGE else f"{passage[:_LONGEST_PASSAGE]}..."


def _found(model: Model, message: Message, features: Sequence[Feature]) -> Iterator[_Reason]:
    topics: dict[str, list[Feature]] = defaultdict(list)
    for feature in features:
        fact, topic = wording.fact_in(feature), wording.topic_of(feature)
        if fact and fact.sign * feature.contribution > 0:
            yield _Reason(_FACT_BOOST * feature.contribution, fact.text, topic)
        else:
            topics[topic].append(feature)
    for topic, members in topics.items():
        if weight := _weight_of(model, members, features):
            side = 1 if weight > 0 else -1
            weight *= _VAGUE_DISCOUNT if topic in wording.VAGUE_TOPICS else 1
            examples = _examples(topic, message, [it for it in members if it.is_attested], side)
            yield _Reason(weight, wording.likeness(topic, side, examples), topic)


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
        return telling_words(shown_text(message), word_weights(members), side, _MOST_EXAMPLES)
    if topic == "subject":
        return telling_words(message.subject, word_weights(members, "subject"), side, 1)
    leaning = sorted(members, key=lambda feature: -side * feature.contribution)
    tokens = (wording.example_in(each, topic) for each in leaning if side * each.contribution > 0)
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
    if not model.summary.spam:
        yield "the filter has learned no spam yet, so it goes only by senders and attachments"
    elif len(words) < _MOST:
        yield "it has almost no text to go by"
    elif sum(words) < _MOSTLY * len(words):
        yield "most of its words are new to the filter"
    if is_unsure and model.calibration.spam_cutoff > 1:
        yield "the filter knows too little good mail to call anything spam yet"
