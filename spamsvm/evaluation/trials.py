"""Fits on some of the mail and judges the rest, which reaches neither scaling nor cut-offs."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from spamsvm.errors import MailError
from spamsvm.evaluation.corpus import Corpus
from spamsvm.learning import cross_validation as folds
from spamsvm.learning.fit import Problem, Solution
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
            known = folds.outside(self._folds, number)
            solution = self._fit(known)
            outcomes += self._judged(fold, solution, self._calibrate(known, solution))
            self._progress.advance()
        return outcomes

    def replay(self) -> list[Outcome]:
        rows = sorted(self._mail.rows, key=lambda row: self._mail.entries[row].arrived)
        outcomes: list[Outcome] = []
        seen = calibrated_on = 0
        self._progress.start("replaying", len(rows))
        while batch := rows[seen : seen + max(_LEAST_REPLAY_STEP, int(seen * _REPLAY_GROWTH))]:
            if self._has_both(known := rows[:seen]):
                solution = self._fit(known)
                if seen >= _CALIBRATION_GROWTH * calibrated_on:
                    calibration, calibrated_on = self._calibrate(known, solution), seen
                outcomes += self._judged(batch, solution, calibration)
            seen += len(batch)
            self._progress.advance(len(batch))
        if not self._has_both([outcome.row for outcome in outcomes]):
            raise MailError(
                "too little ham and spam arrived in the same period for a replay; "
                "leave out --replay"
            )
        return outcomes

    def learning_curve(self) -> dict[int, list[Outcome]]:
        """Cross-validated scores, by roughly how many messages were learned."""
        curve: dict[int, list[Outcome]] = {}
        self._progress.start("learning curve", len(_CURVE_SHARES))
        for share in _CURVE_SHARES:
            others = [folds.outside(self._folds, number) for number in range(self._fold_count)]
            size = int(share * min(map(len, others)))
            subsets = [random.Random(0).sample(rows, size) for rows in others]
            if all(map(self._has_both, subsets)):
                curve[size] = [
                    outcome
                    for fold, known in zip(self._folds, subsets, strict=True)
                    for outcome in self._judged(fold, self._fit(known), Calibration())
                ]
            self._progress.advance()
        return curve

    @cached_property
    def _folds(self) -> list[list[int]]:
        rows, count = self._mail.rows, self._fold_count
        if parts := folds.split(self._examples, rows, count, least_groups=count):
            return parts
        by_class = sorted(rows, key=self._examples.signs.__getitem__)
        parts = [by_class[start::count] for start in range(count)]
        if not all(map(self._has_both, parts)):
            raise MailError(f"{count} folds need {count} ham and {count} spam; give more mail")
        self._progress.warn(
            "the mail is too alike to keep near-duplicates in one fold, so the figures flatter"
        )
        return parts

    def _has_both(self, rows: Sequence[int]) -> bool:
        return len({self._examples.signs[row] for row in rows}) == 2

    def _fit(self, rows: Sequence[int]) -> Solution:
        return Problem(self._examples, self._settings.tokenizer, rows).solve(self._settings)

    def _calibrate(self, rows: Sequence[int], solution: Solution) -> Calibration:
        scores = folds.out_of_fold_scores(
            self._examples, rows, self._settings, solution, self._jobs
        )
        return folds.calibration_from(scores, self._examples, self._settings)

    def _judged(
        self, rows: Sequence[int], solution: Solution, calibration: Calibration
    ) -> list[Outcome]:
        signs = self._examples.signs
        return [Outcome(row, signs[row] > 0, solution.scores[row], calibration) for row in rows]
