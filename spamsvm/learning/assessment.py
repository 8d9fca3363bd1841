"""What cross-validation says before the fit: which labels to doubt, and where to cut off."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamsvm.learning import cross_validation, cutoffs
from spamsvm.learning.examples import Examples
from spamsvm.model.calibration import Calibration
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress

_LEAST_HAM = 10  # fewer scores say nothing of how high ham can go
_LEAST_ALIKE = 20

# How far on the wrong side a sample must score to be doubted. Hard mail with a true label seldom
# passes the first. Where many samples do, labels are noisy, and so the second is more often wrong.
FIRMLY_WRONG, _LIKELY_WRONG = 0.6, 0.35
TURNED = 0.2  # and a label that only echoes a verdict
_NOISY_SHARE = 0.005
_LEAST_TYPICAL_MARGIN = 0.25  # a class that scores less than this is not yet learned
_LEAST_IN_AGREEMENT = 3
_FAR_OUT_DEVIATIONS = 5


class Assessment(NamedTuple):
    calibration: Calibration
    doubted: Mapping[int, float] = {}  # the out-of-fold score of each row to leave out
    ham: Sequence[float] = ()  # the out-of-fold scores that set the cut-offs
    spam: Sequence[float] = ()
    expected_spam_caught: float = 0.0
    fits: Sequence[cross_validation.FoldFit] = ()


def assess(
    examples: Examples,
    rows: Sequence[int],
    settings: Settings,
    jobs: int,
    progress: Progress = SILENT,
) -> Assessment:
    """Cross-validates on `rows`. With too little mail for that, it errs toward unsure."""
    counted, least_cutoff = examples.thinned(rows), 0.0
    ham_count, spam_count = examples.counts(counted)
    folds = cross_validation.split(examples, rows) if ham_count >= _LEAST_HAM else []
    if max(ham_count, spam_count) < _LEAST_HAM and min(examples.counts(rows)) >= _LEAST_ALIKE:
        # Both classes are a few templates. Other mail is as far from one as from the other.
        folds = cross_validation.split_apart(examples, rows)
        counted, least_cutoff = list(rows), cutoffs.HIGHEST_USUAL_CUTOFF
    fits = cross_validation.fit_folds(examples, folds, settings, jobs, progress)
    scores = cross_validation.scores_in(fits)
    doubted = _doubted(examples, scores, counted, FIRMLY_WRONG)
    if len(doubted) > max(1, _NOISY_SHARE * len(rows)):
        progress.start("fitting without doubted labels", len(folds) + 1)
        fits = cross_validation.fit_folds(
            examples, folds, settings, jobs, progress, _doubted(examples, scores, counted)
        )
        scores = cross_validation.scores_in(fits)
        doubted = _doubted(examples, scores, counted)
    elif doubted:
        doubted = _beyond_explanation(examples, scores, counted, doubted)

    # A right verdict does not turn into its opposite as the filter learns. A mistake does.
    echoes = {row: scores[row] for row in examples.echoes & scores.keys()}
    turned = {row: it for row, it in echoes.items() if examples.signs[row] * it < -TURNED}
    doubted, counted = doubted | turned, [row for row in counted if row not in turned]

    ham, spam = (_scores_of(sign, examples, scores, counted) for sign in (-1, 1))
    if not (ham and spam):
        default = Calibration() if ham_count >= _LEAST_HAM else Calibration(cutoffs.OUT_OF_REACH)
        return Assessment(_with_given_cutoffs(default, settings))
    learned = cutoffs.calibrate(ham, spam, settings.message_loss(settings.ham_loss))
    learned = learned._replace(spam_cutoff=max(learned.spam_cutoff, least_cutoff))
    calibration = _with_given_cutoffs(learned, settings)
    trusted = _scores_of(1, examples, scores, [row for row in counted if row not in doubted])
    caught = sum(calibration.verdict(score) == "spam" for score in trusted)
    return Assessment(calibration, doubted, ham, spam, caught / (len(trusted) + 1), fits)


def choices_of_caution(assessment: Assessment, settings: Settings) -> list[tuple[float, int, int]]:
    """Returns some values of `ham_loss`, each with the spam that it caught and the ham it lost."""
    ham, spam = sorted(assessment.ham), sorted(assessment.spam)
    losses = sorted({*cutoffs.OTHER_LOSSES, settings.ham_loss}) if ham and spam else []
    limits = {loss: cutoffs.spam_cutoff(ham, spam, settings.message_loss(loss)) for loss in losses}
    return [
        (loss, len(spam) - bisect_left(spam, cutoff), len(ham) - bisect_left(ham, cutoff))
        for loss, cutoff in limits.items()
    ]


def _scores_of(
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
        sign for sign in (-1, 1) if _is_learned(sign, _scores_of(sign, examples, scores, counted))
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
    from statistics import fmean, median  # slow to import, and a quick update does without

    limits = {}
    for sign in {examples.signs[row] for row in suspects}:
        own, other = (_scores_of(each, examples, scores, counted) for each in (sign, -sign))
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
    if len(scores) < cutoffs.LEAST_TO_JUDGE_BY:
        return False
    return sign * sorted(scores)[len(scores) // 2] > _LEAST_TYPICAL_MARGIN


def _with_given_cutoffs(learned: Calibration, settings: Settings) -> Calibration:
    given = {"spam_cutoff": settings.spam_cutoff, "ham_cutoff": settings.ham_cutoff}
    return learned._replace(**{name: value for name, value in given.items() if value is not None})
