"""Cut-offs and probabilities, learned from the scores of messages that the fit did not see."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# A correction holds when it scores beyond this, so no learned cut-off lies further out.
HIGHEST_CUTOFF = 0.85

_SPAM_PASSED_AS_HAM = 0.01
_LEAST_FIRM_SCORE = 0.5
_LEAST_IN_TAIL = 10
_PRIOR_STRENGTH = 0.5
_SCORE_STEP = 0.02


class Calibration(NamedTuple):
    """The defaults serve when there is too little mail to learn from."""

    spam_cutoff: float = 0.4
    ham_cutoff: float = 0.2
    slope: float = 4.0
    offset: float = 0.0

    def verdict(self, score: float) -> str:
        if score > 0:
            return "spam" if score >= self.spam_cutoff else "unsure"
        return "ham" if -score >= self.ham_cutoff else "unsure"

    def probability(self, score: float) -> float:
        return _sigmoid(self.slope * score + self.offset)


def calibrate(ham: Sequence[float], spam: Sequence[float], ham_loss: float) -> Calibration:
    """Takes out-of-fold scores, some of which may carry the wrong label."""
    default = Calibration()
    if not ham or not spam:
        return default
    mirrored_ham, mirrored_spam = [-score for score in ham], [-score for score in spam]
    firm_spam, firm_ham = _firm_score(spam), -_firm_score(mirrored_ham)
    return Calibration(
        _cutoff(ham, spam, ham_loss, default.spam_cutoff),
        _cutoff(mirrored_spam, mirrored_ham, _SPAM_PASSED_AS_HAM, default.ham_cutoff),
        *_fit_sigmoid([s for s in ham if s < firm_spam], [s for s in spam if s > firm_ham]),
    )


def _firm_score(positives: Sequence[float]) -> float:
    """A negative that scores above the typical positive is taken to be mislabelled."""
    return max(_LEAST_FIRM_SCORE, sorted(positives)[len(positives) // 2])


def _cutoff(
    negatives: Sequence[float], positives: Sequence[float], rate: float, default: float
) -> float:
    """The score that only `rate` of the true negatives reach.

    A quantile that far out would hang on one or two messages. So an exponential tail is fitted to
    the highest scores, and the quantile is read from that.
    """
    scores, mislabelled = _without_mislabelled(negatives, positives)
    allowed = rate * len(scores)
    in_tail = min(max(_LEAST_IN_TAIL, int(4 * allowed)), len(scores) - 1)
    if in_tail < 1:
        return default
    mean_excess = sum(scores[:in_tail]) / in_tail - scores[in_tail]
    learned = scores[in_tail] + mean_excess * math.log(in_tail / allowed)
    # It says little if there is little mail, or if it is lost among wrong labels.
    trust = allowed / (allowed + 0.5 + math.sqrt(mislabelled))
    return trust * min(max(learned, 0), HIGHEST_CUTOFF) + (1 - trust) * default


def _without_mislabelled(
    negatives: Sequence[float], positives: Sequence[float]
) -> tuple[list[float], int]:
    """The scores of the true negatives from the highest down, and how many others there were.

    Mislabelled negatives score as positives do. So the number beyond the firm score tells how many
    more to expect above each lower score.
    """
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
            chance = _sigmoid(slope * score + offset)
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


def _sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(min(-value, 700)))
