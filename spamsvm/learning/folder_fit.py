"""Fits the sorter: for each folder, a linear SVM against all the others.

The latest mail is first held out and guessed, as new mail will be. How those guesses fare gives the
probabilities.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence

from spamsvm.features.terms import largest_weights, learn_terms
from spamsvm.learning.logistic import Case, fit_logistic
from spamsvm.model.sorter import Lead, Odds, Sorter
from spamsvm.svm import solvers

_PENALTY = 3.0
_TOLERANCE = 0.1
_BIAS_SCALE = 0.3
# People's folders drift, so a message's weight halves with each so many that came after it.
_HALF_LIFE, _HALF_LIVES_AT_MOST, _OLDEST_WEIGHT, _NEWEST_WEIGHT = 500, 8, 0.1, 2.1
_HELD_OUT_SHARE, _ENOUGH_HELD_OUT = 0.15, 400
_MOST_WEIGHTS = 1_500_000  # in all, so that one `filter --sort` reads them quickly
_AT_ONCE = 16  # each machine in hand has a weight for every term


def fit_sorter(letters: list[bytes], filed: Sequence[str], certainty: float) -> Sorter:
    """Takes each message's terms and folder, the oldest first. It needs two folders or more.

    Mail with no text for a folder was left in the inbox. It has no machine, and speaks against all.
    """
    folders = sorted(set(filed) - {""})
    number_of = {folder: number for number, folder in enumerate([*folders, ""])}
    classes = array("i", map(number_of.__getitem__, filed))
    empty = Sorter(folders, *learn_terms(letters), b"", (), Odds(), certainty)
    rows, _ = empty.rows(letters)
    count = len(letters)
    known = count - min(int(_HELD_OUT_SHARE * count), max(_ENOUGH_HELD_OUT, count // 20))
    leads = _fitted(empty, rows, classes, known).leads(empty.rows(letters[known:])[0])
    were_right = [lead.folder == true for lead, true in zip(leads, classes[known:], strict=True)]
    odds = _learn_odds(leads, were_right, len(folders))
    return _fitted(empty, rows, classes, count)._replace(odds=odds)


def _fitted(empty: Sorter, rows: solvers.Rows, classes: Sequence[int], known: int) -> Sorter:
    """Returns the sorter with machines that are fitted on the first `known` rows."""
    count = len(empty.folders)
    costs = array("d", _costs(classes[:known]) + [0] * (len(classes) - known))
    offsets, columns, values, biases = array("q", [0]), array("i"), array("f"), []
    for first in range(0, count, _AT_ONCE):
        for fit in solvers.fit_one_against_rest(
            *(rows, classes, count + 1, costs),
            only=range(first, min(first + _AT_ONCE, count)),
            loss="squared_hinge",
            tol=_TOLERANCE,
            bias_scale=_BIAS_SCALE,
        ):
            kept_columns, kept_values = largest_weights(fit.weights, _MOST_WEIGHTS // count)
            columns.frombytes(kept_columns.cast("B"))
            values.frombytes(kept_values.cast("B"))
            offsets.append(len(columns))
            biases.append(fit.bias)
    machines = solvers.Rows(offsets, columns, values, rows.columns)
    packed = solvers.index_support(machines, array("d", [1] * count))
    return empty._replace(weights=packed, biases=biases)


def _costs(classes: Sequence[int]) -> list[float]:
    """Recent mail counts for more, and so does that of small folders, which large ones drown."""
    half_life = max(_HALF_LIFE, len(classes) / _HALF_LIVES_AT_MOST)
    fading = (0.5 ** (age / half_life) for age in reversed(range(len(classes))))
    weights = [_OLDEST_WEIGHT + (_NEWEST_WEIGHT - _OLDEST_WEIGHT) * each for each in fading]
    totals: dict[int, float] = defaultdict(float)
    for folder, weight in zip(classes, weights, strict=True):
        totals[folder] += weight
    mean = sum(weights) / len(totals)
    return [
        _PENALTY * weight * math.sqrt(mean / totals[folder])
        for folder, weight in zip(classes, weights, strict=True)
    ]


def _learn_odds(leads: Sequence[Lead], were_right: Sequence[bool], folders: int) -> Odds:
    """Learns how likely a guess is to be right."""
    cases = [
        Case({0: lead.score, 1: lead.gap, 2: 1.0, 3 + lead.folder: 1.0}, was_right)
        for lead, was_right in zip(leads, were_right, strict=True)
    ]
    prior = [*Odds()[:3], *[0.0] * folders]
    by_score, by_gap, offset, *by_folder = fit_logistic(cases, prior, strength=1.0)
    return Odds(by_score, by_gap, offset, by_folder)
