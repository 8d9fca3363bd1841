"""Cross-validation: folds that keep near-duplicates together, and scores from outside each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from spamsvm.errors import SettingsError
from spamsvm.filter.calibration import Calibration, calibrate
from spamsvm.filter.fitting import Examples, Problem, Solution
from spamsvm.filter.progress import SILENT, Progress
from spamsvm.filter.settings import Settings

FOLDS = 5
ROUGH_TOLERANCE = 0.1

_LEAST_GROUPS = 10  # of each class
_ENOUGH_SCORES = 20_000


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


def problems(
    examples: Examples, tokenizer: str, folds: Sequence[Sequence[int]]
) -> Iterator[tuple[Sequence[int], Problem]]:
    """Each fold, with the problem made of the others. Ends early once the folds hold plenty."""
    scored = 0
    for fold in folds:
        others = [row for other in folds if other is not fold for row in other]
        yield fold, Problem(examples, tokenizer, mask(examples, others))
        if (scored := scored + len(fold)) >= _ENOUGH_SCORES:
            return


def mask(examples: Examples, rows: Sequence[int]) -> list[bool]:
    included = [False] * len(examples.signs)
    for row in rows:
        included[row] = True
    return included


def out_of_fold_scores(
    examples: Examples,
    rows: Sequence[int],
    settings: Settings,
    whole: Solution,
    progress: Progress = SILENT,
) -> dict[int, float]:
    """By row. A kernel fit starts from `whole`, the solution on all of `rows`."""
    scores: dict[int, float] = {}
    start = whole._replace(weights=None)
    for fold, problem in problems(examples, settings.tokenizer, split(examples, rows)):
        with suppress(SettingsError):  # a nu that suits the whole can be too high for a part
            solution = problem.solve(settings, start, ROUGH_TOLERANCE)
            scores.update((row, solution.scores[row]) for row in fold)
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
