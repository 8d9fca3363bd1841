"""Fits on some of the mail and judges the rest, which reaches neither scaling nor cut-offs."""

import math
import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from spamsvm.errors import MailError
from spamsvm.evaluation.corpus import Corpus
from spamsvm.learning import cross_validation
from spamsvm.learning.calibration import OTHER_LOSSES, Assessment, assess
from spamsvm.learning.corrections import solve_for_corrections
from spamsvm.learning.fit import Problem
from spamsvm.model.calibration import Calibration
from spamsvm.model.settings import Settings
from spamsvm.progress import Progress

_LEAST_REPLAY_STEP = 20
_REPLAY_GROWTH = 0.1  # between fits, which keeps the whole replay near linear time
_CALIBRATION_GROWTH = 1.5
_CURVE_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


class Outcome(NamedTuple):
    row: int
    is_spam: bool
    score: float
    calibration: Calibration
    other_cutoffs: Mapping[float, float] = {}  # for spam, by the `ham_loss` that would give each

    @property
    def verdict(self) -> str:
        return self.calibration.verdict(self.score)


class Trials:
    def __init__(
        self, mail: Corpus, settings: Settings, fold_count: int, jobs: int, progress: Progress
    ) -> None:
        self._mail = mail
        self._examples = mail.examples
        self._settings = settings
        self._fold_count = fold_count
        self._jobs = jobs
        self._progress = progress

    def cross_validate(self) -> list[Outcome]:
        outcomes = []
        self._progress.start("cross-validating", len(self._folds))
        for number, fold in enumerate(self._folds):
            known = cross_validation.outside(self._folds, number)
            outcomes += self._judged(fold, known, self._assessed(known))
            self._progress.advance()
        return outcomes

    def replay(self) -> list[Outcome]:
        rows = sorted(self._mail.rows, key=lambda row: self._mail.entries[row].arrived)
        outcomes: list[Outcome] = []
        seen = calibrated_on = 0
        self._progress.start("replaying", len(rows))
        while batch := rows[seen : seen + max(_LEAST_REPLAY_STEP, int(seen * _REPLAY_GROWTH))]:
            if self._has_both(known := rows[:seen]):
                if seen >= _CALIBRATION_GROWTH * calibrated_on:
                    assessment, calibrated_on = self._assessed(known), seen
                outcomes += self._judged(batch, known, assessment)
            seen += len(batch)
            self._progress.advance(len(batch))
        if not self._has_both([outcome.row for outcome in outcomes]):
            raise MailError(
                "too little ham and spam arrived in the same period for a replay; "
                "leave out --replay"
            )
        return outcomes

    def learning_curve(self) -> dict[int, list[Outcome]]:
        """Returns cross-validated scores, by roughly how many messages were learned."""
        curve: dict[int, list[Outcome]] = {}
        self._progress.start("learning curve", len(_CURVE_SHARES))
        for share in _CURVE_SHARES:
            others = [
                cross_validation.outside(self._folds, number) for number in range(self._fold_count)
            ]
            size = int(share * min(map(len, others)))
            subsets = [random.Random(0).sample(rows, size) for rows in others]
            if all(map(self._has_both, subsets)):
                curve[size] = [
                    outcome
                    for fold, known in zip(self._folds, subsets, strict=True)
                    for outcome in self._judged(fold, known, Assessment(Calibration()))
                ]
            self._progress.advance()
        return curve

    @cached_property
    def _folds(self) -> cross_validation.Folds:
        rows, count = self._mail.rows, self._fold_count
        if parts := cross_validation.split(self._examples, rows, count):
            return parts
        parts = cross_validation.split_apart(self._examples, rows, count)
        if not all(map(self._has_both, parts)):
            raise MailError(f"{count} folds need {count} ham and {count} spam; give more mail")
        self._progress.warn(
            "the mail is too alike to keep near-copies in one fold, so the figures flatter"
        )
        return parts

    def _has_both(self, rows: Sequence[int]) -> bool:
        return all(self._examples.counts(rows))

    def _assessed(self, rows: Sequence[int]) -> Assessment:
        return assess(self._examples, rows, self._settings, self._jobs)

    def _judged(
        self, rows: Sequence[int], known: Sequence[int], assessment: Assessment
    ) -> list[Outcome]:
        """Fits on `known` as `train` would, and judges `rows`."""
        calibration, signs = assessment.calibration, self._examples.signs
        trusted = [row for row in known if row not in assessment.doubted]
        problem = Problem(
            self._examples, self._settings.tokenizer, trusted, shift=calibration.shift
        )
        scores = solve_for_corrections(problem, self._settings, calibration).scores
        others = self._other_cutoffs(assessment)
        return [Outcome(row, signs[row] > 0, scores[row], calibration, others) for row in rows]

    def _other_cutoffs(self, assessment: Assessment) -> dict[float, float]:
        in_use = self._settings.ham_loss
        farthest = max(OTHER_LOSSES, key=lambda loss: abs(math.log(loss / in_use)))
        losses = {*OTHER_LOSSES} - ({in_use} if in_use in OTHER_LOSSES else {farthest})
        cutoff = assessment.calibration.spam_cutoff
        found = {loss: assessment.cutoff_for(loss, self._settings) for loss in losses}
        return found | ({in_use: cutoff} if self._settings.spam_cutoff is None else {})
