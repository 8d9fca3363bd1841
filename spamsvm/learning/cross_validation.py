"""Cross-validation: folds that keep near-copies together, and scores from outside each."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from spamsvm.errors import SettingsError
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress
from spamsvm.workers import each_done

FOLDS = 4

Folds = Sequence[Sequence[int]]

_ROUGH_TOLERANCE = 0.1
_LEAST_BY_ID = 25  # groups of a class for each fold
_ENOUGH_WITH_HYPERPLANE = 8000  # rows; each hyperplane takes room
_MOST_JOBS = 3  # each has its own scales and weights


class FoldFit(NamedTuple):
    """A fit on the other folds. Its hyperplane is kept as float32, for the first few folds."""

    scores: dict[int, float]  # of the fold's own rows
    coefficients: Mapping[int, float] = {}  # of the support vectors
    scales: bytes = b""
    weights: bytes = b""
    bias: float = 0


def split(
    examples: Examples, rows: Sequence[int], count: int = FOLDS, least: int | None = None
) -> Folds:
    """Deals `rows` into folds, or into none if the mail is too scarce or alike.

    Each class needs `least` groups of near-copies, by default one for each fold.
    """
    groups: dict[int, list[int]] = defaultdict(list)
    for row in rows:
        groups[examples.groups[row]].append(row)
    folds: list[list[int]] = [[] for _ in range(count)]
    for sign in (1, -1):
        own = [group for group in groups.values() if examples.signs[group[0]] == sign]
        if len(own) < (least or count):
            return []
        # By its id, a group keeps its fold as mail is added, and so the cut-offs hold still.
        # Only a few groups have to be dealt in turn, or a fold could miss out.
        is_dealt = len(own) < _LEAST_BY_ID * count
        for place, group in enumerate(own):
            key = place if is_dealt else zlib.crc32(examples.ids[group[0]].encode())
            folds[key % count] += group
    return folds


def split_apart(examples: Examples, rows: Sequence[int], count: int = FOLDS) -> Folds:
    """Deals `rows` one by one, for mail so alike that near-copies cannot stay together."""
    by_class = sorted(rows, key=examples.signs.__getitem__)
    return [by_class[start::count] for start in range(count)]


def outside(folds: Folds, number: int) -> list[int]:
    """Returns the rows of all the other folds, in their first order."""
    return sorted(row for other, fold in enumerate(folds) if other != number for row in fold)


def fit_folds(
    examples: Examples,
    folds: Folds,
    settings: Settings,
    jobs: int,
    progress: Progress = SILENT,
    left_out: Collection[int] = (),
) -> list[FoldFit]:
    """Scores each row by a fit on the other folds, less the rows in `left_out`."""
    last: Solution | None = None

    def fitted(number: int) -> FoldFit:
        nonlocal last
        known = [row for row in outside(folds, number) if row not in left_out]
        problem = Problem(examples, settings.tokenizer, known)
        start = last if settings.needs_smo else None  # SMO is much quicker from a near solution
        try:
            last = problem.solve(settings, start, _ROUGH_TOLERANCE, scored=folds[number])
        except SettingsError:  # a nu that suits the whole can be too high for a part
            return FoldFit({})
        scores = {row: last.scores[row] for row in folds[number]}
        support = {row: it for row, it in enumerate(last.coefficients) if it}
        is_wanted = sum(map(len, folds[:number])) < _ENOUGH_WITH_HYPERPLANE
        if not (is_wanted and last.weights and problem.scales):
            return FoldFit(scores, support)
        return FoldFit(scores, support, bytes(problem.scales), bytes(last.weights), last.bias)

    fits = []
    numbers = range(len(folds))
    jobs = 1 if settings.needs_smo else min(jobs, len(numbers), _MOST_JOBS) or 1  # SMO has threads
    for _, fit in each_done(fitted, numbers, jobs):
        fits.append(fit)
        progress.advance()
    return fits


def scores_in(fits: Sequence[FoldFit]) -> dict[int, float]:
    return {row: score for fit in fits for row, score in fit.scores.items()}


def mean_coefficients(fits: Sequence[FoldFit], rows: int) -> Sequence[float]:
    """Returns each row's mean over the fits that saw it. A fit on all rows ends near these."""
    means = array("d", [0]) * rows
    for fit in fits:
        for row, coefficient in fit.coefficients.items():
            means[row] += coefficient / (len(fits) - 1)
    return means
