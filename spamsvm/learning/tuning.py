"""Chooses C, and the kernel's own parameter, by cross-validation."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from spamsvm.errors import SettingsError
from spamsvm.learning import cross_validation
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.settings import Settings
from spamsvm.progress import Progress

_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_GAMMA_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_DEGREES = (2, 3, 4)
_LEAST_OF_EACH = 10
_ENOUGH_SCORES = 20_000


class Trial(NamedTuple):
    settings: dict[str, Any]
    ranking_error: float  # 1 - AUC
    errors: int  # by the sign of f(x)
    hinge_loss: float  # the mean
    chosen: bool = False


def tune(
    examples: Examples, rows: Sequence[int], settings: Settings, progress: Progress
) -> list[Trial]:
    """Tries a grid, and chooses the lowest ranking error. The hinge loss breaks ties."""
    parts = cross_validation.split(examples, rows)
    if not parts or min(examples.distinct_counts(rows)) < _LEAST_OF_EACH:
        raise SettingsError("the mail is too scarce or too alike to tune on; add more of it")
    shapes = _kernel_shapes(settings)
    grid = [{"C": penalty, **shape} for shape in shapes for penalty in _PENALTIES]
    scores: list[list[tuple[int, float]]] = [[] for _ in grid]
    progress.start("tuning", len(_folds_to_score(parts)) * len(grid))
    for number in _folds_to_score(parts):
        problem = Problem(examples, settings.tokenizer, cross_validation.outside(parts, number))
        solution: Solution | None = None
        for choice, scored in zip(grid, scores, strict=True):
            start = solution if choice["C"] > _PENALTIES[0] else None
            solution = problem.solve(settings._replace(nu=None, **choice), start)
            scored += [(examples.signs[row], solution.scores[row]) for row in parts[number]]
            progress.advance()
    trials = list(map(_trial, grid, scores))
    best = min(trials, key=lambda trial: (trial.ranking_error, trial.hinge_loss))
    return [trial._replace(chosen=trial is best) for trial in trials]


def _folds_to_score(folds: cross_validation.Folds) -> range:
    """With much mail, the first few tell all."""
    sizes = accumulate(map(len, folds[:-1]), initial=0)
    return range(sum(size < _ENOUGH_SCORES for size in sizes))


def _kernel_shapes(settings: Settings) -> list[dict[str, Any]]:
    if settings.kernel == "linear":
        return [{}]
    if settings.kernel == "poly":
        return [{"degree": degree} for degree in _DEGREES]
    usual = settings._replace(gamma=None).kernel_function().gamma
    return [{"gamma": usual * factor} for factor in _GAMMA_FACTORS]


def _trial(choice: dict[str, Any], scored: Sequence[tuple[int, float]]) -> Trial:
    """Works out the AUC itself: importing scikit-learn takes longer than a linear tuning."""
    spam = sorted(score for sign, score in scored if sign > 0)
    ham = [score for sign, score in scored if sign < 0]
    misordered = sum(bisect_left(spam, score) + bisect_right(spam, score) for score in ham) / 2
    return Trial(
        choice,
        misordered / max(1, len(ham) * len(spam)),
        sum((score > 0) != (sign > 0) for sign, score in scored),
        sum(max(0, 1 - sign * score) for sign, score in scored) / len(scored),
    )
