"""Logistic regression with a Gaussian prior. Importing scipy would take longer than a `learn`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamsvm.model.calibration import sigmoid

_MOST_ROUNDS = 40
_LONGEST_STEP, _SHORTEST_STEP = 1.0, 1e-3


class Case(NamedTuple):
    features: Mapping[int, float]  # by the place of their coefficient
    outcome: bool
    times: int = 1


def fit_logistic(cases: Sequence[Case], prior: Sequence[float], strength: float) -> list[float]:
    """Takes Newton steps in one coefficient at a time. With few cases, `prior` stands."""
    columns: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for number, case in enumerate(cases):
        for place, value in case.features.items():
            columns[place].append((number, value))
    coefficients = list(prior)
    log_odds = [sum(prior[at] * value for at, value in case.features.items()) for case in cases]
    for _ in range(_MOST_ROUNDS):
        longest = 0.0
        for place, column in columns.items():
            gradient, curvature = strength * (coefficients[place] - prior[place]), strength
            for number, value in column:
                chance, (_, outcome, times) = sigmoid(log_odds[number]), cases[number]
                gradient += times * (chance - outcome) * value
                curvature += times * chance * (1 - chance) * value * value
            step = max(-_LONGEST_STEP, min(gradient / curvature, _LONGEST_STEP))
            coefficients[place] -= step
            for number, value in column:
                log_odds[number] -= step * value
            longest = max(longest, abs(step))
        if longest < _SHORTEST_STEP:
            break
    return coefficients
