"""Cross-validation: folds that keep near-duplicates together, and scores from outside each."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from spamsvm.errors import SettingsError
from spamsvm.learning.fit import Examples, Problem, Solution
from spamsvm.model.calibration import Calibration, calibrate
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress
from spamsvm.workers import each_done

FOLDS = 4
ROUGH_TOLERANCE = 0.1

_LEAST_GROUPS = 10  # of each class
_ENOUGH_SCORES = 20_000
_MOST_JOBS = 3  # each has its own copy of the scaled values


def split(
    examples: Examples, rows: Sequence[int], count: int = FOLDS, least_groups: int = _LEAST_GROUPS
) -> list[list[int]]:
    """Deals `rows` into folds with both classes, or none if the mail is too scarce or alike."""
    firsts = examples.matrix.near_duplicate_groups()
    groups: dict[int, list[int]] = defaultdict(list)
    for row in rows:
        groups[firsts[row]].append(row)
    folds: list[list[int]] = [[] for _ in range(count)]
    for sign in (1, -1):
        own = [group for group in groups.values() if examples.signs[group[0]] == sign]
        if len(own) < least_groups:
            return []
        sizes = [0] * count
        for group in sorted(own, key=len, reverse=True):
            smallest = sizes.index(min(sizes))
            folds[smallest] += group
            sizes[smallest] += len(group)
    return folds


def enough(folds: Sequence[Sequence[int]]) -> range:
    """The numbers of the folds to score: with much mail, the first few tell all."""
    sizes = accumulate(map(len, folds[:-1]), initial=0)
    return range(sum(size < _ENOUGH_SCORES for size in sizes) if folds else 0)


def outside(folds: Sequence[Sequence[int]], number: int) -> list[int]:
    return [row for other, fold in enumerate(folds) if other != number for row in fold]


def out_of_fold_scores(
    examples: Examples,
    rows: Sequence[int],
    settings: Settings,
    whole: Solution,
    jobs: int,
    progress: Progress = SILENT,
) -> dict[int, float]:
    """By row. A kernel fit starts from `whole`, the solution on all of `rows`."""
    folds, start = split(examples, rows), whole._replace(weights=None)

    def scored(number: int) -> dict[int, float]:
        problem = Problem(examples, settings.tokenizer, outside(folds, number))
        try:
            solution = problem.solve(settings, start, ROUGH_TOLERANCE)
        except SettingsError:  # a nu that suits the whole can be too high for a part
            return {}
        return {row: solution.scores[row] for row in folds[number]}

    scores: dict[int, float] = {}
    numbers = enough(folds)
    jobs = 1 if settings.needs_smo else min(jobs, len(numbers), _MOST_JOBS) or 1  # SMO has threads
    for _, some in each_done(scored, numbers, jobs):
        scores |= some
        progress.advance()
    return scores


def calibration_from(
    scores: dict[int, float], examples: Examples, settings: Settings
) -> Calibration:
    ham = [score for row, score in scores.items() if examples.signs[row] < 0]
    spam = [score for row, score in scores.items() if examples.signs[row] > 0]
    given = {"spam_cutoff": settings.spam_cutoff, "ham_cutoff": settings.ham_cutoff}
    learned = calibrate(ham, spam, settings.ham_loss)
    return learned._replace(**{name: value for name, value in given.items() if value is not None})
