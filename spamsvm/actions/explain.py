"""`explain`: a score, taken apart."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest
from typing import Any, NamedTuple

from spamsvm.errors import ModelError
from spamsvm.features.extraction import named_features, view_of
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.model import Model
from spamsvm.model.verdict import Judgement, deciding_reading, judgement
from spamsvm.store import samples as store
from spamsvm.store.intake import stored_vectors
from spamsvm.svm.solvers import SupportIndex, index_support
from spamsvm.text import readable


class Feature(NamedTuple):
    view: str
    name: str
    contribution: float


class Neighbour(NamedTuple):
    """A support vector's share of the score: alpha * y * K(it, the message)."""

    id: str
    label: str
    source: str
    subject: str
    contribution: float


class Explanation(NamedTuple):
    """f(x) is the bias plus all features; it is also the bias, the neighbours and the rest."""

    judgement: Judgement
    spam_cutoff: float
    ham_cutoff: float
    bias: float
    views: dict[str, float]  # empty for a kernel model, as are the features
    features: list[Feature]  # from the most spam-like to the most ham-like
    neighbours: list[Neighbour]  # empty if the directory has only the model
    remainder: float

    def as_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        verdict = fields.pop("judgement")._asdict()
        del verdict["points"]
        lists = {
            name: [row._asdict() for row in fields[name]] for name in ("features", "neighbours")
        }
        return {**verdict, **fields, **lists}


def explain(model: Model, raw: bytes, most_neighbours: int, jobs: int = 1) -> Explanation:
    ways, tokenizer = readings(raw), model.settings.tokenizer
    scores = list(model.scores(ways))
    deciding = deciding_reading(scores)
    score, bias = scores[deciding], model.machine.bias
    ids, names = named_features(ways[deciding], tokenizer)
    features = _features(model, ids, names)
    views: dict[str, float] = defaultdict(float)
    for feature in features:
        views[feature.view] += feature.contribution
    features.sort(key=lambda feature: -feature.contribution)
    neighbours = []
    with suppress(ModelError), store.opened(model.directory) as samples:
        if samples.generation == model.summary.generation:
            neighbours = _neighbours(model, samples, ids, most_neighbours, jobs)
    others = score - bias - sum(neighbour.contribution for neighbour in neighbours)
    cutoffs = model.calibration.spam_cutoff, model.calibration.ham_cutoff
    return Explanation(
        judgement(model, score), *cutoffs, bias, dict(views), features, neighbours, others
    )


def _features(model: Model, ids: bytes, names: dict[int, str]) -> list[Feature]:
    if (weights := model.machine.weights) is None:
        return []
    row = model.rows([ids])
    value_of = dict(zip(row.indices, row.values, strict=True))
    columns = ((feature, model.machine.vocabulary.column(feature)) for feature in sorted(names))
    return [
        Feature(view_of(feature), readable(names[feature]), weights[column] * value_of[column])
        for feature, column in columns
        if column >= 0 and weights[column]
    ]


def _neighbours(
    model: Model, samples: store.Store, ids: bytes, most: int, jobs: int
) -> list[Neighbour]:
    numbers, coefficients = model.machine.support_numbers, model.machine.coefficients
    index = model.machine.support_index
    if index is None:
        vectors = stored_vectors(samples, numbers, model.settings.tokenizer, jobs)
        index = index_support(model.rows(vectors), coefficients)
    kernel_values: Sequence[float] = SupportIndex(index).kernel_values(
        model.rows([ids]), model.settings.kernel_function()
    )
    shares = zip(numbers, map(float.__mul__, coefficients, kernel_values), strict=True)
    neighbours = []
    for number, share in nlargest(most, shares, key=lambda pair: abs(pair[1])):
        if sample := samples.numbered(number):
            source, _ = samples.provenance(number)
            subject = readable(Message(samples.message(number)).subject)
            neighbours.append(Neighbour(sample.id, sample.label, source, subject, share))
    return neighbours
