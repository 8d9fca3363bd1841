"""A linear score, taken apart by feature."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from spamsvm.features.extraction import view_of
from spamsvm.features.matrix import PRIOR_STRENGTH, UNSCALED
from spamsvm.mail.message import Message
from spamsvm.model.model import Model


class Feature(NamedTuple):
    id: int
    view: str
    name: str
    contribution: float  # 0 in a kernel model
    is_known: bool  # whether training saw it
    is_attested: bool  # whether it surely occurs in mail of the class that it leans to


def features_of(model: Model, message: Message) -> list[Feature]:
    """Returns every feature of the message, in the order of their ids."""
    names: dict[int, bytes] = {}
    vector = model.settings.vector(message, names=names)
    machine = model.parameters
    ids = memoryview(vector).cast("I").tolist()
    columns = list(map(machine.vocabulary.column, ids))
    values = machine.vocabulary.values_of(vector, machine.scales or UNSCALED)
    weights, scales = _weights(model, ids, columns), model.parameters.scales
    features = []
    for each, column, value, weight in zip(ids, columns, values, weights, strict=True):
        # Only a support vector that has the feature can take its weight beyond the prior.
        prior = PRIOR_STRENGTH * scales[column] if scales is not None and column >= 0 else 0
        name = names[each].decode(errors="replace")
        features.append(
            Feature(each, view_of(each), name, weight * value, column >= 0, abs(weight) > prior)
        )
    return features


def _weights(model: Model, ids: list[int], columns: list[int]) -> Iterator[float]:
    site, own = model.parameters.weights, model.delta
    for feature, column in zip(ids, columns, strict=True):
        weight = site[column] if site is not None and column >= 0 else 0.0
        if own and (at := bisect_left(own.ids, feature)) < len(own.ids) and own.ids[at] == feature:
            weight += own.weights[at]
        yield weight
