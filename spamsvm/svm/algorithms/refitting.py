"""A soft-margin machine that is fitted again and again to the same rows, as their labels change.

Each fit starts from the last. Both kinds solve the same problem, in which the bias is free.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamsvm.svm.linear import needs_float64
from spamsvm.svm.shared.inputs import Floats, Matrix, as_rows, squared_norms
from spamsvm.svm.solvers import DotProducts, Kernel, fit_kernel, fit_linear, linear_scores

_MOST_BIAS_ROUNDS = 200


class KernelRefits:
    """By sequential minimal optimisation, with one cache for all the fits."""

    def __init__(self, dots: DotProducts, kernel: Kernel, tol: float, max_iter: int) -> None:
        self._dots, self._kernel, self._tol, self._max_iter = dots, kernel, tol, max_iter
        self.coefficients, self.bias, self.converged = np.zeros(0), 0.0, False

    def fit(self, signs: NDArray[np.int8], costs: Floats) -> Floats:
        """Return f(x) for each row."""
        limits: dict[str, Any] = {"tol": self._tol, "max_iter": self._max_iter}
        fit = fit_kernel(self._dots, self._kernel, signs, costs, start=self.coefficients, **limits)
        self.coefficients = np.asarray(fit.coefficients)
        self.bias, self.converged = fit.bias, fit.converged
        return np.asarray(fit.scores)


class LinearRefits:
    """By dual coordinate descent, whose time grows only with the entries of the rows.

    That solver penalises the bias. Here it penalises the change in the bias instead, and runs until
    there is none, which frees it (the method of multipliers).
    """

    def __init__(self, matrix: Matrix, C: float, tol: float, max_iter: int) -> None:
        self._rows, self._tol, self._max_iter = as_rows(matrix), tol, max_iter
        self._squared_bias_scale = max(float(squared_norms(matrix).mean()), 1 / C)
        self._weights = np.zeros(matrix.shape[1])
        self.coefficients, self.bias, self.converged = np.zeros(matrix.shape[0]), 0.0, False

    def fit(self, signs: NDArray[np.int8], costs: Floats) -> Floats:
        """Return f(x) for each row."""
        for _ in range(_MOST_BIAS_ROUNDS):
            fit = fit_linear(
                self._rows,
                signs,
                costs,
                tol=self._tol,
                max_iter=self._max_iter,
                bias_scale=self._squared_bias_scale**0.5,
                start=self.coefficients,
                start_weights=self._weights.astype(np.float32),
                start_bias=self.bias + self._squared_bias_scale * self.coefficients.sum(),
                precise=needs_float64(self._rows.columns, self._tol),
            )
            self.converged = fit.converged and abs(fit.bias - self.bias) <= self._tol
            self.coefficients, self.bias = np.asarray(fit.coefficients), fit.bias
            self._weights = np.asarray(fit.weights)
            if self.converged or not fit.converged:
                break
        return np.asarray(linear_scores(self._rows, self._weights, self.bias))
