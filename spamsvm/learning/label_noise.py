"""Finds the samples that are more likely mislabelled than hard, by their scores out of fold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from spamsvm.learning.cross_validation import FoldFit, scores_in
from spamsvm.learning.examples import Examples

_LEAST_TO_JUDGE_BY = 30  # in a smaller class, an odd message says nothing about its label
_LEAST_FIRM_SCORE = 0.5
# How far on the wrong side a sample must score to be doubted. Hard mail with a true label seldom
# passes the first. Where many samples do, labels are noisy, and so the second is more often wrong.
FIRMLY_WRONG, _LIKELY_WRONG = 0.6, 0.35
TURNED = 0.2  # and a label that only echoes a verdict
_NOISY_SHARE = 0.005
_LEAST_TYPICAL_MARGIN = 0.25  # a class that scores less than this is not yet learned
_LEAST_IN_AGREEMENT = 3
_FAR_OUT_DEVIATIONS = 5


def doubted_rows(
    examples: Examples,
    counted: Sequence[int],
    size: int,
    fit_without: Callable[[Mapping[int, float]], list[FoldFit]],
) -> tuple[list[FoldFit], dict[int, float]]:
    """Returns the fits of the folds, and the score of each row that is to be left out.

    `counted` has one of each group of near-copies, and `size` counts them all.
    """
    fits = fit_without({})
    scores = scores_in(fits)
    doubted = _doubted(examples, scores, counted, FIRMLY_WRONG)
    if len(doubted) > max(1, _NOISY_SHARE * size):
        fits = fit_without(_doubted(examples, scores, counted))
        scores = scores_in(fits)
        doubted = _doubted(examples, scores, counted)
    elif doubted:
        doubted = _beyond_explanation(examples, scores, counted, doubted)
    # A right verdict does not turn into its opposite as the filter learns. A mistake does.
    echoes = {row: scores[row] for row in examples.echoes & scores.keys()}
    return fits, doubted | {
        row: it for row, it in echoes.items() if examples.signs[row] * it < -TURNED
    }


def without_mislabelled(negatives: Sequence[float], positives: Sequence[float]) -> list[float]:
    """Returns the scores of the negatives, less as many as are likely to be positives.

    A negative that scores above the typical positive is taken to be one. Mislabelled negatives
    score as positives do, so their number there tells how many to expect above each lower score.
    """
    if len(negatives) < _LEAST_TO_JUDGE_BY:
        return list(negatives)
    positives = sorted(positives)
    firm = max(_LEAST_FIRM_SCORE, positives[len(positives) // 2])

    def positives_from(score: float) -> int:
        return len(positives) - bisect_left(positives, score)

    kept = sorted((score for score in negatives if score < firm), reverse=True)
    dropped = len(negatives) - len(kept)
    if not dropped:
        return kept
    for_each_positive = dropped / max(1, positives_from(firm))
    doubtful, kept = kept, []
    for score in doubtful:
        if for_each_positive * positives_from(score) >= dropped + 0.5:
            dropped += 1
        else:
            kept.append(score)
    return kept


def scores_of(
    sign: int, examples: Examples, scores: Mapping[int, float], rows: Sequence[int]
) -> list[float]:
    return [scores[row] for row in rows if examples.signs[row] == sign and row in scores]


def _doubted(
    examples: Examples,
    scores: Mapping[int, float],
    counted: Sequence[int],
    threshold: float = _LIKELY_WRONG,
) -> dict[int, float]:
    """Returns the score of each row that is more likely mislabelled than hard."""
    signs, groups = examples.signs, examples.groups
    judgeable = {
        sign for sign in (-1, 1) if _is_learned(sign, scores_of(sign, examples, scores, counted))
    }
    # One slip is likely. The same slip on several near-copies is a decision.
    votes: Counter[int] = Counter()
    for row in scores:
        votes[groups[row]] += signs[row]
    return {
        row: score
        for row, score in scores.items()
        if signs[row] * score < -threshold
        and signs[row] in judgeable
        and row not in examples.vouched
        and signs[row] * votes[groups[row]] < _LEAST_IN_AGREEMENT
    }


def _beyond_explanation(
    examples: Examples,
    scores: Mapping[int, float],
    counted: Sequence[int],
    suspects: Mapping[int, float],
) -> dict[int, float]:
    """Returns those suspects that cannot be the odd mail which every large class has.

    Where labels are clean, a lone suspect is often a true newsletter, and leaving it out would lose
    its next issue.
    """
    from statistics import fmean, median  # slow to import, and an incremental fit does without

    limits = {}
    for sign in {examples.signs[row] for row in suspects}:
        own, other = (scores_of(each, examples, scores, counted) for each in (sign, -sign))
        centre = fmean(own)
        deviation = fmean((score - centre) ** 2 for score in own) ** 0.5
        far_out = sign * centre - _FAR_OUT_DEVIATIONS * deviation
        limits[sign] = max(far_out, sign * median(other))
    return {
        row: score
        for row, score in suspects.items()
        if examples.signs[row] * score < limits[examples.signs[row]]
    }


def _is_learned(sign: int, scores: Sequence[float]) -> bool:
    """Whether a class is large and distinct enough for its odd members to stand out."""
    if len(scores) < _LEAST_TO_JUDGE_BY:
        return False
    return sign * sorted(scores)[len(scores) // 2] > _LEAST_TYPICAL_MARGIN
