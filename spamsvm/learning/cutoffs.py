"""Cut-offs and probabilities, learned from the scores of messages that the fit did not see."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from spamsvm.model.calibration import Calibration, sigmoid

HIGHEST_USUAL_CUTOFF = 0.85  # only scarce ham puts one further out
OUT_OF_REACH = 3.0  # of any message: the cut-off while there is too little ham to measure
LEAST_TO_JUDGE_BY = 30  # in a smaller class, an odd message says nothing about its label
OTHER_LOSSES = (0.0001, 0.001, 0.005, 0.02)  # of ham, that a user is offered

_SPAM_PASSED_AS_HAM = 0.01
_LEAST_FIRM_SCORE = 0.5
_LEAST_IN_TAIL = 10
_RISE_OF_UNFAMILIAR_MAIL = 0.15  # in score, for each unit of log(spam / ham)
_PRIOR_STRENGTH = 0.5
_SCORE_STEP = 0.02


def calibrate(ham: Sequence[float], spam: Sequence[float], ham_loss: float) -> Calibration:
    """Takes out-of-fold scores, some of which may carry the wrong label."""
    mirrored_ham, mirrored_spam = [-score for score in ham], [-score for score in spam]
    firm_spam, firm_ham = _firm_score(spam), -_firm_score(mirrored_ham)
    passed = _without_mislabelled(mirrored_spam, mirrored_ham)
    return Calibration(
        spam_cutoff(ham, spam, ham_loss),
        _tail_cutoff(*passed, _SPAM_PASSED_AS_HAM, Calibration().ham_cutoff),
        *_fit_sigmoid([s for s in ham if s < firm_spam], [s for s in spam if s > firm_ham]),
    )


def spam_cutoff(ham: Sequence[float], spam: Sequence[float], ham_loss: float) -> float:
    """Returns the score that only the share `ham_loss` of future ham should reach.

    With much ham, the tail of its scores tells. With little, their spread tells more. And future
    ham is less familiar than a fold's, which counts against it where most known mail is spam.
    """
    scores, mislabelled = _without_mislabelled(ham, spam)
    by_tail = _tail_cutoff(scores, mislabelled, ham_loss, Calibration().spam_cutoff)
    allowance = _RISE_OF_UNFAMILIAR_MAIL * math.log(max(1, len(spam) / len(ham)))
    usual = min(by_tail + allowance, HIGHEST_USUAL_CUTOFF)
    return max(usual, min(_predictive_bound(scores, ham_loss), OUT_OF_REACH))


def _firm_score(positives: Sequence[float]) -> float:
    """A negative that scores above the typical positive is taken to be mislabelled."""
    return max(_LEAST_FIRM_SCORE, sorted(positives)[len(positives) // 2])


def _predictive_bound(scores: Sequence[float], rate: float) -> float:
    """Returns what the next score exceeds with chance `rate`, were the scores normal."""
    from statistics import NormalDist  # slow to import, and a quick update does without

    count = len(scores)
    if count < 3:
        return math.inf
    mean = sum(scores) / count
    variance = sum((score - mean) ** 2 for score in scores) / (count - 1)
    # Student's t from the normal quantile; within 1% from nine degrees of freedom up.
    normal, freedom = -NormalDist().inv_cdf(rate), count - 1
    exponent = min(normal**2 * (freedom - 1.5) / (freedom - 1) ** 2, 50)
    student = math.copysign(math.sqrt(freedom * math.expm1(exponent)), normal)
    return mean + student * math.sqrt(variance * (1 + 1 / count))


def _tail_cutoff(scores: Sequence[float], mislabelled: int, rate: float, default: float) -> float:
    """Returns the score that only `rate` of the negatives reach, given theirs from the top down.

    A quantile that far out would hang on one or two messages. So an exponential tail is fitted to
    the highest scores, and the quantile is read from that.
    """
    allowed = rate * len(scores)
    in_tail = min(max(_LEAST_IN_TAIL, int(4 * allowed)), len(scores) - 1)
    if in_tail < 1:
        return default
    mean_excess = sum(scores[:in_tail]) / in_tail - scores[in_tail]
    learned = scores[in_tail] + mean_excess * math.log(in_tail / allowed)
    # It says little if there is little mail, or if it is lost among wrong labels.
    trust = allowed / (allowed + 0.5 + math.sqrt(mislabelled))
    return trust * min(max(learned, 0), HIGHEST_USUAL_CUTOFF) + (1 - trust) * default


def _without_mislabelled(
    negatives: Sequence[float], positives: Sequence[float]
) -> tuple[list[float], int]:
    """Returns the true negatives' scores from the top down, and how many others there were.

    Mislabelled negatives score as positives do. So the number beyond the firm score tells how many
    more to expect above each lower score.
    """
    if len(negatives) < LEAST_TO_JUDGE_BY:
        return sorted(negatives, reverse=True), 0
    firm, positives = _firm_score(positives), sorted(positives)

    def positives_from(score: float) -> int:
        return len(positives) - bisect_left(positives, score)

    doubtful = sorted((score for score in negatives if score < firm), reverse=True)
    dropped = len(negatives) - len(doubtful)
    for_each_positive = dropped / max(1, positives_from(firm))
    kept = []
    for score in doubtful:
        if for_each_positive * positives_from(score) >= dropped + 0.5:
            dropped += 1
        else:
            kept.append(score)
    return kept, dropped


def _fit_sigmoid(ham: Sequence[float], spam: Sequence[float]) -> tuple[float, float]:
    """Platt's method by damped Newton steps, with a prior that pulls toward the default."""
    prior = Calibration()
    counts = Counter((round(score / _SCORE_STEP), 0) for score in ham)
    counts.update((round(score / _SCORE_STEP), 1) for score in spam)
    slope, offset = prior.slope, prior.offset
    for _ in range(50):
        by_slope = _PRIOR_STRENGTH * (slope - prior.slope)
        by_offset = _PRIOR_STRENGTH * (offset - prior.offset)
        slope_curve, cross_curve, offset_curve = _PRIOR_STRENGTH, 0.0, _PRIOR_STRENGTH
        for (steps, is_spam), count in counts.items():
            score = steps * _SCORE_STEP
            chance = sigmoid(slope * score + offset)
            error, curve = count * (chance - is_spam), count * chance * (1 - chance)
            by_slope += error * score
            by_offset += error
            slope_curve += curve * score * score
            cross_curve += curve * score
            offset_curve += curve
        determinant = slope_curve * offset_curve - cross_curve**2
        slope_step = (offset_curve * by_slope - cross_curve * by_offset) / determinant
        offset_step = (slope_curve * by_offset - cross_curve * by_slope) / determinant
        size = math.hypot(slope_step, offset_step)
        slope -= slope_step / (1 + size)
        offset -= offset_step / (1 + size)
        if size < 1e-6:
            break
    return max(slope, 0.1), offset  # the probability must rise with the score
