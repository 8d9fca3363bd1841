"""One SVM fit on labelled rows, by whichever solver the settings need."""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from spamsvm.errors import SettingsError
from spamsvm.features.matrix import Scaling
from spamsvm.learning.examples import Examples
from spamsvm.model.model import SvmParameters
from spamsvm.model.settings import Settings
from spamsvm.svm import solvers

TOLERANCE = 0.01
_KERNEL_CACHE_MB = 512
_MOST_PASSES = 5000
_BIAS_SCALE = 0.3  # small, so that the share of spam among few samples sways no score
_MOST_NEAR_COPIES = 20  # more add only weight, which would let a campaign outvote all else


class Solution(NamedTuple):
    coefficients: Sequence[float]  # alpha * y for each row
    bias: float
    weights: memoryview[float] | None  # of the hyperplane, from the linear solver
    scores: Sequence[float]  # of every row, left-out ones too
    converged: bool
    margin: float | None = None  # from SMO; with `weights` it is 2 / |w|
    raised: Mapping[int, float] = {}  # the factor that each correction's weight needed, by row


class Problem:
    """The examples in `rows`, scaled by their own labels alone unless `scaling` is given.

    Every bias and score that goes in or comes out includes `shift`, which the solvers never see.
    """

    def __init__(
        self,
        examples: Examples,
        tokenizer: str,
        rows: Sequence[int],
        scaling: Scaling | None = None,
        prior_bias: float | None = None,
        shift: float = 0,
    ) -> None:
        self.examples = examples
        if scaling is None:
            signs = array("b", bytes(len(examples.signs)))
            for row in examples.thinned(rows):  # or one campaign's words would be all of spam
                signs[row] = examples.signs[row]
            scaling = examples.matrix.learn_scaling(signs, tokenizer)
            corrections = examples.corrections.intersection(rows)
            rows = [*examples.thinned(rows, _MOST_NEAR_COPIES), *corrections]
        self._weights = array("d", [0]) * len(examples.signs)
        for row in rows:
            self._weights[row] = examples.weights[row]
        self._scaling = scaling
        self._prior_bias = 0 if prior_bias is None else prior_bias - shift
        self._shift = shift
        self._packed = scaling.scales and examples.matrix.scaled_in_place(
            scaling.scales, _BIAS_SCALE
        )
        self._dot_products: solvers.DotProducts | None = None

    @property
    def scales(self) -> memoryview[float] | None:
        return self._scaling.scales

    @cached_property
    def _rows(self) -> solvers.Rows:
        return solvers.Rows(*self.examples.matrix.scaled(self._scaling.scales))

    def weight(self, row: int) -> float:
        """Returns how much a row counts, which is 0 if it is not in the problem."""
        return self._weights[row]

    def scores_of(self, weights: memoryview[float], bias: float) -> Sequence[float]:
        """Returns every row's score by a hyperplane."""
        if self._packed:
            return self._packed.scores(weights, bias)
        return solvers.linear_scores(self._rows, weights, bias)

    def start_at(self, coefficients: Sequence[float]) -> Solution | None:
        """Returns the hyperplane with these coefficients, for the linear solver to start from."""
        if not self._packed:
            return None
        weights, bias = self._packed.with_rows(coefficients, self._scaling.prior, self._prior_bias)
        return Solution(coefficients, bias + self._shift, weights, (), False)

    def solve(
        self,
        settings: Settings,
        start: Solution | None = None,
        tolerance: float = TOLERANCE,
        raised: Mapping[int, float] = {},
        scored: Sequence[int] | None = None,
    ) -> Solution:
        """Fits with the weights of the rows in `raised` multiplied as it says.

        A start with `weights` keeps their share from rows that are not in the matrix.
        If `scored` names some rows, the others may get no score.
        """
        penalty = settings.C if settings.nu is None else 1
        costs = array("d", [weight and penalty * weight for weight in self._weights])
        for row, factor in raised.items():
            costs[row] *= factor
        start = start and start._replace(bias=start.bias - self._shift)
        try:
            if settings.needs_smo:
                found = self._by_smo(settings, costs, start, tolerance)
            else:
                found = self._linear(costs, start, tolerance, scored)
        except ValueError as error:
            raise SettingsError(f"{error}; train with other settings") from error
        scores = [score + self._shift for score in found.scores] if self._shift else found.scores
        return found._replace(raised=raised, bias=found.bias + self._shift, scores=scores)

    def parameters(self, solution: Solution, numbers: Sequence[int]) -> SvmParameters:
        """Returns the solution as scoring needs it, given each row's sample number."""
        coefficients, is_linear = solution.coefficients, solution.weights is not None
        return SvmParameters(
            self.examples.matrix.vocabulary,
            self._scaling.scales,
            solution.weights,
            None if is_linear else solvers.index_support(self._rows, coefficients),
            array("q", compress(numbers, coefficients)),
            array("d", filter(None, coefficients)),
            solution.bias,
        )

    def _linear(
        self,
        costs: array[float],
        start: Solution | None,
        tolerance: float,
        scored: Sequence[int] | None,
    ) -> Solution:
        if not start or start.weights is None:
            start = Solution(solvers.NO_FLOAT64, self._prior_bias, self._scaling.prior, (), False)
        signs, origin = self.examples.signs, (start.coefficients, start.weights, start.bias)
        if self._packed:
            return Solution(
                *self._packed.fit(signs, costs, tolerance, _MOST_PASSES, *origin, scored)
            )
        fit = solvers.fit_linear(
            *(self._rows, signs, costs),
            tol=tolerance,
            max_iter=_MOST_PASSES,
            start=start.coefficients,
            start_weights=start.weights,
            start_bias=start.bias,
        )
        scores = self.scores_of(fit.weights, fit.bias)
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
