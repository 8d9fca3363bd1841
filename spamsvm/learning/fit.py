"""One SVM fit on labelled rows, by whichever solver the settings need."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from spamsvm.errors import SettingsError
from spamsvm.features.matrix import Matrix, Scaling
from spamsvm.model.calibration import HIGHEST_CUTOFF
from spamsvm.model.model import Machine
from spamsvm.model.settings import Settings
from spamsvm.store.samples import Sample
from spamsvm.svm import solvers

TOLERANCE = 0.01
_KERNEL_CACHE_MB = 512
_MOST_PASSES = 5000
_BIAS_SCALE = 0.3  # small, so that the share of spam among few samples sways no score
_WEIGHT_STEP = 3.0
_HIGHEST_WEIGHT = 243.0


class Examples(NamedTuple):
    """A matrix, and for each of its rows +1 for spam or -1 for ham, and a weight."""

    matrix: Matrix
    signs: array[int]
    weights: array[float]

    @classmethod
    def of(cls, matrix: Matrix, samples: Sequence[Sample]) -> Examples:
        signs = array("b", [1 if sample.label == "spam" else -1 for sample in samples])
        return cls(matrix, signs, array("d", [sample.weight for sample in samples]))


class Solution(NamedTuple):
    coefficients: Sequence[float]  # alpha * y for each row
    bias: float
    weights: memoryview[float] | None  # of the hyperplane, from the linear solver
    scores: Sequence[float]  # of every row, left-out ones too
    converged: bool
    margin: float | None = None  # from SMO; with `weights` it is 2 / |w|


class Problem:
    """The examples in `rows`, or all, scaled by their own labels alone unless `scaling` is given.

    It rescales the matrix in place, so only the newest Problem on a matrix may be used.
    """

    def __init__(
        self,
        examples: Examples,
        tokenizer: str,
        rows: Iterable[int] | None = None,
        scaling: Scaling | None = None,
    ) -> None:
        self.examples = examples
        self._included = [rows is None] * len(examples.signs)
        for row in rows or ():
            self._included[row] = True
        if scaling is None:
            signs = array("b", map(int.__mul__, examples.signs, self._included))
            scaling = examples.matrix.learn_scaling(signs, tokenizer)
        self._scaling = scaling
        self._rows = solvers.Rows(*examples.matrix.scaled(scaling.scales))
        self._dot_products: solvers.DotProducts | None = None

    def solve(
        self, settings: Settings, start: Solution | None = None, tolerance: float = TOLERANCE
    ) -> Solution:
        """A start with `weights` keeps their share from rows that are not in this problem."""
        penalty = settings.C if settings.nu is None else 1
        weights = zip(self.examples.weights, self._included, strict=True)
        costs = array("d", [penalty * weight if included else 0 for weight, included in weights])
        solver = self._by_smo if settings.needs_smo else self._by_coordinate_descent
        try:
            return solver(settings, costs, start, tolerance)
        except ValueError as error:
            raise SettingsError(f"{error}; train with other settings") from error

    def solve_for_corrections(
        self, settings: Settings, corrections: Sequence[int], start: Solution | None = None
    ) -> Solution:
        """Raises the weights of the rows in `corrections` until each gets its verdict."""
        signs, weights = self.examples.signs, self.examples.weights
        while True:
            start = self.solve(settings, start)
            failing = [
                row for row in corrections if signs[row] * start.scores[row] < HIGHEST_CUTOFF
            ]
            if not (raisable := [row for row in failing if weights[row] < _HIGHEST_WEIGHT]):
                return start
            for row in raisable:
                weights[row] *= _WEIGHT_STEP

    def machine(self, solution: Solution, numbers: Sequence[int]) -> Machine:
        """`numbers` are the rows' sample numbers."""
        coefficients, is_linear = solution.coefficients, solution.weights is not None
        return Machine(
            self.examples.matrix.vocabulary,
            self._scaling.scales,
            solution.weights,
            None if is_linear else solvers.index_support(self._rows, coefficients),
            array("q", compress(numbers, coefficients)),
            array("d", filter(None, coefficients)),
            solution.bias,
        )

    def _by_coordinate_descent(
        self, settings: Settings, costs: array[float], start: Solution | None, tolerance: float
    ) -> Solution:
        warm = start if start and start.weights is not None else None
        fit = solvers.fit_linear(
            self._rows,
            self.examples.signs,
            costs,
            tol=tolerance,
            max_iter=_MOST_PASSES,
            bias_scale=1 if self._scaling.scales is None else _BIAS_SCALE,
            start=warm and warm.coefficients,
            start_weights=warm.weights if warm else self._scaling.prior,
            start_bias=warm.bias if warm else 0,
        )
        scores = solvers.linear_scores(self._rows, fit.weights, fit.bias)
        return Solution(fit.coefficients, fit.bias, fit.weights, scores, fit.converged)

    def _by_smo(
        self, settings: Settings, costs: array[float], start: Solution | None, tolerance: float
    ) -> Solution:
        if self._dot_products is None:
            self._dot_products = solvers.DotProducts(self._rows, _KERNEL_CACHE_MB)
        fit = solvers.fit_kernel(
            self._dot_products,
            settings.kernel_function(),
            self.examples.signs,
            costs,
            nu=settings.nu,
            tol=tolerance,
            start=start and start.coefficients,
        )
        return Solution(fit.coefficients, fit.bias, None, fit.scores, fit.converged, fit.margin)
