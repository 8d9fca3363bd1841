"""Cut-offs and probabilities, learned from the scores of messages that the fit did not see.

Every cut-off is found in one way, by `threshold`: as low as the good mail allows, and no lower than
the spam needs. benchmarks/promises.py measures how well that keeps its promise.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamsvm.learning import cross_validation
from spamsvm.learning.examples import Examples
from spamsvm.learning.label_noise import doubted_rows, scores_of, without_mislabelled
from spamsvm.learning.logistic import Case, fit_logistic
from spamsvm.model.calibration import LEAST_HAM, LEAST_SPAM, Calibration
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress

OTHER_LOSSES = (0.0001, 0.001, 0.005, 0.02)  # of ham, that a user is offered
OUT_OF_REACH = 3.0  # of any message

_USUAL = Calibration()
_IN_TAIL = LEAST_HAM  # scores
# An exponential tail overshoots where ten scores are much of the ham, since it then covers the
# bulk too. So the rate is raised: about twice with 500 ham, and four times with 100.
_SCARCE_HAM, _ADDED_HAM = 500, 60
# The less ham is known, the likelier a new kind of it is. So the floor falls as ham is added.
_FLOOR, _HIGHEST_FLOOR, _AMPLE_HAM = 0.35, 0.5, 1000
_HAM_TO_LEAVE_FLOOR = 220  # with less, a cut-off below `_FLOOR` must meet a stricter rate
# With this share of the ham mislabelled, its tail counts for half. Clean mail has a few odd ones.
_NOISY_HAM, _ODD_HAM = 0.002, 2
_HAM_TO_SEE_NOISE = 220  # with less, ham that scores as spam may only show that the fit is weak
_MISSED_PER_LOSS = 0.0001  # at a loss of 0.1%, the floor may cost a tenth of the spam
_CAUTION_WITH_KNOWN = 10  # a known sender's mail is lost so many times more rarely
_LOWEST_CUTOFF = 0.1  # below it the scores are shifted, so that their sign goes on meaning the side
_SPAM_PASSED_AS_HAM, _HAM_LEFT_UNSURE = 0.01, 0.01
_LEAST_ALIKE = 20
_TEMPLATES_CUTOFF = 0.85
_PRIOR_STRENGTH = 0.5
_SCORE_STEP = 0.02


class Assessment(NamedTuple):
    """What cross-validation says before the fit. Its scores are the SVM's own, with no shift."""

    calibration: Calibration
    doubted: Mapping[int, float] = {}  # the out-of-fold score of each row to leave out
    ham: Sequence[float] = ()  # the out-of-fold scores that set the cut-offs
    spam: Sequence[float] = ()
    fits: Sequence[cross_validation.FoldFit] = ()

    def cutoff_for(self, ham_loss: float, settings: Settings) -> float:
        """Returns where today's scores would be cut off at another `ham_loss`."""
        if not self.ham:
            return self.calibration.spam_cutoff
        found = threshold(self.ham, self.spam, settings.message_loss(ham_loss))
        return found + self.calibration.shift

    def outcome_at(self, cutoff: float) -> tuple[int, int]:
        """Returns how much spam was caught, and how much ham lost."""
        cutoff -= self.calibration.shift
        return sum(it >= cutoff for it in self.spam), sum(it >= cutoff for it in self.ham)

    @property
    def expected_spam_caught(self) -> float:
        """It counts one more spam as missed, so that a few give no certainty."""
        doubted = set(self.doubted.values())
        trusted = self._replace(spam=[score for score in self.spam if score not in doubted])
        return trusted.outcome_at(self.calibration.spam_cutoff)[0] / (len(trusted.spam) + 1)


def assess(
    examples: Examples,
    rows: Sequence[int],
    settings: Settings,
    jobs: int,
    progress: Progress = SILENT,
) -> Assessment:
    """Cross-validates on `rows`. With too little mail for that, it errs toward unsure."""
    counted, lowest = examples.thinned(rows), -math.inf
    ham_count, spam_count = examples.counts(counted)
    has_ham = ham_count >= LEAST_HAM
    folds = cross_validation.split(examples, rows, least=LEAST_SPAM) if has_ham else []
    if max(ham_count, spam_count) < _IN_TAIL and min(examples.counts(rows)) >= _LEAST_ALIKE:
        # Both classes are a few templates. Other mail is as far from one as from the other.
        folds = cross_validation.split_apart(examples, rows)
        counted, lowest = list(rows), _TEMPLATES_CUTOFF

    def fit_without(left_out: Mapping[int, float]) -> list[cross_validation.FoldFit]:
        if left_out:
            progress.start("fitting without doubted labels", len(folds) + 1)
        return cross_validation.fit_folds(examples, folds, settings, jobs, progress, left_out)

    fits, doubted = doubted_rows(examples, counted, len(rows), fit_without)
    scores = cross_validation.scores_in(fits)
    counted = [row for row in counted if not (row in doubted and row in examples.echoes)]
    ham, spam = (scores_of(sign, examples, scores, counted) for sign in (-1, 1))
    if not (ham and spam):
        default = _USUAL if has_ham else Calibration(OUT_OF_REACH)
        return Assessment(_with_given_cutoffs(default, settings))
    cutoff = max(threshold(ham, spam, settings.message_loss(settings.ham_loss)), lowest)
    learned = calibrate(ham, spam, cutoff, settings)
    return Assessment(_with_given_cutoffs(learned, settings), doubted, ham, spam, fits)


def threshold(ham: Sequence[float], spam: Sequence[float], loss: float) -> float:
    """Returns the score from which mail is junked, if the share `loss` of the ham may be lost.

    The ham that is known cannot show how high a new kind of ham will score, as after a change of
    provider. So there is also a floor, unless that would miss much of the spam and there is ham
    enough to go lower. A smaller loss never gives a lower result.
    """
    clean = without_mislabelled(ham, spam)
    by_ham = tail_quantile(clean, loss * (1 + _SCARCE_HAM / (len(clean) + _ADDED_HAM)))
    if by_ham > _HIGHEST_FLOOR and len(clean) >= _HAM_TO_SEE_NOISE:
        # Mislabelled spam that scores low cannot be told from ham, and stretches the tail.
        noise = max(len(ham) - len(clean) - _ODD_HAM, 0) / len(ham)
        by_ham = _HIGHEST_FLOOR + (by_ham - _HIGHEST_FLOOR) / (1 + noise / _NOISY_HAM)
    spam = _clean_spam(ham, spam) or spam  # ham that was junked must not pull the cut-off down
    missed = min(_MISSED_PER_LOSS / loss, 1)
    needed = sorted(spam)[max(0, int(missed * len(spam)) - LEAST_SPAM - 1)]  # with few, the lowest
    proven = tail_quantile(clean, loss * len(clean) / _HAM_TO_LEAVE_FLOOR)
    floor = min(_FLOOR * math.sqrt(max(_AMPLE_HAM / len(ham), 1)), _HIGHEST_FLOOR)
    return min(max(by_ham, min(needed, floor), min(proven, _FLOOR)), OUT_OF_REACH)


def tail_quantile(scores: Sequence[float], rate: float, in_tail: int = _IN_TAIL) -> float:
    """Returns the score that only the share `rate` of such scores reach.

    A quantile that far out would hang on one or two messages. So an exponential tail is fitted to
    the highest scores, and the quantile is read from that.
    """
    if len(scores) < _IN_TAIL:
        return math.inf
    in_tail = min(in_tail, len(scores) - 1)
    highest, expected = sorted(scores, reverse=True), rate * (len(scores) + 1)
    if expected >= in_tail:
        return highest[min(int(expected), len(highest) - 1)]
    mean_excess = sum(highest[:in_tail]) / in_tail - highest[in_tail]
    return highest[in_tail] + mean_excess * math.log(in_tail / expected)


def calibrate(
    ham: Sequence[float], spam: Sequence[float], cutoff: float, settings: Settings
) -> Calibration:
    """Sets all else around the cut-off for strangers' mail."""
    shift = max(0.0, _LOWEST_CUTOFF - cutoff) if settings.spam_cutoff is None else 0.0
    rare_loss = settings.message_loss(settings.ham_loss) / _CAUTION_WITH_KNOWN
    for_known = max(threshold(ham, spam, rare_loss), cutoff, _USUAL.spam_cutoff)
    # Mail is called good up to where little spam would pass, unless much ham would then be unsure.
    clean_ham, clean_spam = without_mislabelled(ham, spam), _clean_spam(ham, spam)
    lowest_spam = min(clean_spam, default=0)
    if len(clean_spam) > _IN_TAIL:
        lowest_spam = -tail_quantile([-it for it in clean_spam], _SPAM_PASSED_AS_HAM)
    good = max(lowest_spam, tail_quantile(clean_ham, _HAM_LEFT_UNSURE))
    narrowest = _USUAL.ham_cutoff if len(spam) > _IN_TAIL else 0
    ham_cutoff = max(-min(good, -narrowest) - shift, 0.0)
    slope, offset = _fit_sigmoid(
        [it + shift for it in clean_ham], [it + shift for it in clean_spam]
    )
    spam_cutoff = _LOWEST_CUTOFF if shift else cutoff
    return Calibration(spam_cutoff, ham_cutoff, slope, offset, None, for_known + shift, shift)


def _clean_spam(ham: Sequence[float], spam: Sequence[float]) -> list[float]:
    return [-it for it in without_mislabelled([-it for it in spam], [-it for it in ham])]


def _fit_sigmoid(ham: Sequence[float], spam: Sequence[float]) -> tuple[float, float]:
    """Platt's method, on scores that are rounded so that it takes no longer for more mail."""
    counts = Counter((round(score / _SCORE_STEP), False) for score in ham)
    counts.update((round(score / _SCORE_STEP), True) for score in spam)
    cases = [Case({0: step * _SCORE_STEP, 1: 1}, kind, n) for (step, kind), n in counts.items()]
    slope, offset = fit_logistic(cases, (_USUAL.slope, _USUAL.offset), _PRIOR_STRENGTH)
    return max(slope, 0.1), offset  # the probability must rise with the score


def _with_given_cutoffs(learned: Calibration, settings: Settings) -> Calibration:
    if settings.spam_cutoff is not None:  # it then holds for every sender
        learned = learned._replace(spam_cutoff=settings.spam_cutoff, known_cutoff=None)
    if settings.ham_cutoff is not None:
        learned = learned._replace(ham_cutoff=settings.ham_cutoff)
    return learned
