"""Learns how likely the sorter's guess is to be right, by logistic regression with a prior."""

from collections import defaultdict
from collections.abc import Sequence

from spamsvm.model.calibration import sigmoid
from spamsvm.model.sorter import Lead, Odds

_PRIOR_STRENGTH = 1.0  # with few guesses to learn from, the defaults stand
_ROUNDS = 25
_LONGEST_STEP = 1.0


def learn_odds(leads: Sequence[Lead], were_right: Sequence[bool], folders: int) -> Odds:
    """Takes Newton steps in one coefficient at a time."""
    prior = [*Odds()[:3], *[0.0] * folders]
    # For each coefficient, the guesses that it bears on, and its factor in each.
    factors: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for guess, lead in enumerate(leads):
        for place, factor in ((0, lead.score), (1, lead.gap), (2, 1.0), (3 + lead.folder, 1.0)):
            factors[place].append((guess, factor))
    coefficients, log_odds = list(prior), [0.0] * len(leads)
    for place, pairs in factors.items():
        for guess, factor in pairs:
            log_odds[guess] += prior[place] * factor
    for _ in range(_ROUNDS):
        for place, pairs in factors.items():
            slope, curve = _PRIOR_STRENGTH * (coefficients[place] - prior[place]), _PRIOR_STRENGTH
            for guess, factor in pairs:
                chance = sigmoid(log_odds[guess])
                slope += (chance - were_right[guess]) * factor
                curve += chance * (1 - chance) * factor * factor
            step = max(-_LONGEST_STEP, min(slope / curve, _LONGEST_STEP))
            coefficients[place] -= step
            for guess, factor in pairs:
                log_odds[guess] -= step * factor
    by_score, by_gap, offset, *by_folder = coefficients
    return Odds(by_score, by_gap, offset, by_folder)
