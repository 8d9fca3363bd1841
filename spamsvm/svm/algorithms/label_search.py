"""Chooses the labels y_j of unlabelled rows, for the transductive SVM (Joachims, 1999):

    minimise  |w|^2 / 2 + C sum_i hinge(y_i f(x_i)) + C* sum_j hinge(y_j f(x_j))

where a fixed number of the y_j are +1. The problem is not convex. A search swaps pairs of opposite
y_j and fits again, for as long as that lowers the objective (many at once, as Sindhwani and
Keerthi, 2006). Joachims starts from the labelled rows alone, and raises C* step by step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamsvm.svm.algorithms.refitting import KernelRefits, LinearRefits
from spamsvm.svm.shared.inputs import Floats, Positions

_SHARES_OF_FINAL_COST = 2.0 ** np.arange(-13, 1)
_MOST_FITS_PER_STEP = 200


class Labelling(NamedTuple):
    """A local minimum of the objective."""

    objective: float
    signs: NDArray[np.int8]
    coefficients: Floats
    bias: float
    converged: bool


class LabelSearch:
    """`signs` is 0 for the unlabelled rows, and `costs` is C or C* times each row's weight."""

    def __init__(
        self,
        machine: KernelRefits | LinearRefits,
        signs: NDArray[np.int8],
        costs: Floats,
        positive_share: float,
        tol: float,
    ) -> None:
        self._machine, self._signs, self._costs, self._tol = machine, signs, costs, tol
        self._guessed = np.flatnonzero((signs == 0) & (costs > 0))
        self._positives = round(positive_share * len(self._guessed))
        self.fits = 0

    def from_labelled_rows(self) -> Labelling:
        """Search as Joachims does."""
        signs = self._ranked_by(np.zeros(len(self._signs)))
        scores = self._fit(signs, 0)
        if len(self._guessed) == 0:
            return self._labelling(signs, scores, settled=True)
        signs = self._ranked_by(scores)
        for share in _SHARES_OF_FINAL_COST[:-1]:
            self._settle(signs, share)
        return self._settle(signs, 1)

    def from_guess(self, scores: Floats) -> Labelling:
        """Search at the full C*, from the labels that these scores suggest."""
        return self._settle(self._ranked_by(scores), 1)

    def _ranked_by(self, scores: Floats) -> NDArray[np.int8]:
        signs = np.where(self._signs > 0, 1, -1).astype(np.int8)
        signs[self._guessed[np.argsort(-scores[self._guessed])[: self._positives]]] = 1
        return signs

    def _fit(self, signs: NDArray[np.int8], share_of_cost: float) -> Floats:
        self.fits += 1
        return self._machine.fit(signs, self._costs * np.where(self._signs, 1, share_of_cost))

    def _settle(self, signs: NDArray[np.int8], share_of_cost: float) -> Labelling:
        """Fit and swap signs, in place, until no swap helps."""
        for _ in range(_MOST_FITS_PER_STEP):
            scores = self._fit(signs, share_of_cost)
            swapped = self._worth_swapping(signs, scores)
            if len(swapped) == 0:
                break
            signs[swapped] *= -1
        return self._labelling(signs, scores, settled=len(swapped) == 0)

    def _worth_swapping(self, signs: NDArray[np.int8], scores: Floats) -> Positions:
        """As many rows of either sign as can, in pairs, lower the loss by taking the other sign."""
        reach = signs * scores
        # Less the error of the scores, or else two rows could be swapped back and forth for ever.
        gains = self._costs * (np.maximum(0, 1 - reach) - np.maximum(0, 1 + reach) - 2 * self._tol)
        ranked = self._guessed[np.argsort(-gains[self._guessed])]
        positives, negatives = ranked[signs[ranked] > 0], ranked[signs[ranked] < 0]
        pairs = min(len(positives), len(negatives))
        count = np.count_nonzero(gains[positives[:pairs]] + gains[negatives[:pairs]] > 0)
        return np.concatenate([positives[:count], negatives[:count]])

    def _labelling(self, signs: NDArray[np.int8], scores: Floats, settled: bool) -> Labelling:
        coefficients, bias = self._machine.coefficients, self._machine.bias
        losses = self._costs * np.maximum(0, 1 - signs * scores)
        objective = float((coefficients * (scores - bias) / 2 + losses).sum())
        idle = (self._signs == 0) & (self._costs == 0)
        signs = np.where(idle, np.where(scores > 0, 1, -1), signs).astype(np.int8)
        return Labelling(objective, signs, coefficients, bias, settled and self._machine.converged)
