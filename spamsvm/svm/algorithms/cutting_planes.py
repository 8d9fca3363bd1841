"""Fits the structured SVM of Tsochantaridis and others (2005), with the margin scaled by the loss:

    minimise  |w|^2 / 2 + sum_i C_i max_y (loss(y_i, y) - w.(features(x_i, y_i) - features(x_i, y)))

There is a constraint for every example and output, but few of them matter. Each round asks the
structure for the most violated one of each example, and solves the problem over those found so far.
The first gives the objective at w, and the second a lower bound on its minimum: the duality gap.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spamsvm.svm.algorithms.extension_solvers import fit_shared_slack
from spamsvm.svm.shared.inputs import Floats, Matrix, as_rows
from spamsvm.svm.structure import Structure

# A round solves its own problem to this share of the duality gap, or for this many passes.
_SHARE_OF_GAP = 0.2
_MOST_PASSES = 1000
_MOST_IDLE_ROUNDS = 3  # after which a constraint that has no weight is dropped


class StructuredFit(NamedTuple):
    weights: Floats
    objective: float
    duality_gap: float
    converged: bool
    rounds: int


class _Constraints:
    """Those found so far. Example i's first, that of its true output, is number i, and stays."""

    def __init__(self, costs: Floats, width: int) -> None:
        self._first_found = count = len(costs)
        self._rows = sparse.csr_array((count, width), dtype=np.float32)
        self._losses, self._examples = np.zeros(count), np.arange(count, dtype=np.int32)
        self._coefficients, self._idle_rounds = costs, np.zeros(count, int)

    def slacks(self, weights: Floats) -> Floats:
        """Return the largest violation of each example's constraints."""
        slacks = np.zeros(self._first_found)
        np.maximum.at(slacks, self._examples, self._losses - self._rows @ weights)
        return slacks

    def lower_bound(self, weights: Floats) -> float:
        """Return the dual objective, given the weights that `solve` returned."""
        return float(self._coefficients @ self._losses - weights @ weights / 2)

    def add(self, rows: Matrix, losses: Floats, wanted: NDArray[np.bool_]) -> None:
        """Take one more constraint for each wanted example, and drop those that have been idle."""
        kept = self._idle_rounds < _MOST_IDLE_ROUNDS
        kept[: self._first_found] = True
        examples = np.flatnonzero(wanted).astype(np.int32)
        self._rows = sparse.vstack([self._rows[kept], rows[examples]], format="csr")
        self._losses = np.r_[self._losses[kept], losses[examples]]
        self._examples = np.r_[self._examples[kept], examples]
        self._coefficients = np.r_[self._coefficients[kept], np.zeros(len(examples))]
        self._idle_rounds = np.r_[self._idle_rounds[kept], np.zeros(len(examples), int)]

    def solve(self, gap: float) -> Floats:
        """Return the best weights for these constraints, to within this duality gap."""
        self._rows.sort_indices()
        problem = as_rows(self._rows), self._losses, self._examples, self._coefficients
        weights, coefficients = fit_shared_slack(*problem, gap=gap, max_iter=_MOST_PASSES)
        self._coefficients = np.asarray(coefficients)
        self._idle_rounds = np.where(self._coefficients > 0, 0, self._idle_rounds + 1)
        return np.asarray(weights)


def fit_structure(
    structure: Structure, X: Any, y: Any, costs: Floats, tol: float, max_rounds: int
) -> StructuredFit:
    """Stop once the duality gap is at most `tol` times the objective."""
    true_features = _features(structure, X, y, len(costs))
    weights = np.zeros(true_features.shape[1])
    constraints = _Constraints(costs, len(weights))
    rounds = 0
    while True:
        rivals = structure.argmax(X, weights, y)
        losses = _losses(structure, y, rivals, len(costs))
        rival_features = _features(structure, X, rivals, len(costs), len(weights))
        rows = (true_features - rival_features).astype(np.float32)
        slacks, known_slacks = losses - rows @ weights, constraints.slacks(weights)
        # The larger of the two, in case the structure's search is only approximate.
        objective = float(weights @ weights / 2 + costs @ np.maximum(slacks, known_slacks))
        gap = max(0.0, objective - constraints.lower_bound(weights))
        if gap <= tol * objective or rounds == max_rounds:
            return StructuredFit(weights, objective, gap, gap <= tol * objective, rounds)
        constraints.add(rows, losses, (slacks > known_slacks) & (costs > 0))
        weights = constraints.solve(_SHARE_OF_GAP * gap)
        rounds += 1


def _features(structure: Structure, X: Any, y: Any, count: int, width: int | None = None) -> Matrix:
    given = structure.joint_features(X, y)
    name = f"{type(structure).__name__}.joint_features"
    if not sparse.issparse(given):
        given = np.asarray(given, np.float64)
    if given.ndim != 2 or given.shape != (count, width or given.shape[1]):
        raise ValueError(
            f"{name} must return a row for each of the {count} examples, always of the same "
            f"length, but returned the shape {given.shape}."
        )
    features = sparse.csr_array(given, dtype=np.float64)
    features.check_format(full_check=True)
    if not (np.abs(features.data) < np.finfo(np.float32).max / 2).all():
        raise ValueError(f"{name} returned NaN, infinity or a number too large for float32.")
    features.sum_duplicates()
    return features


def _losses(structure: Structure, truth: Any, guesses: Any, count: int) -> Floats:
    losses = np.asarray(structure.loss(truth, guesses), np.float64)
    if losses.shape != (count,) or not (np.isfinite(losses) & (losses >= 0)).all():
        raise ValueError(
            f"{type(structure).__name__}.loss must return a finite number from 0 up for each of "
            f"the {count} examples."
        )
    return losses
