"""Support vector regression as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from spamsvm.svm.algorithms import duals
from spamsvm.svm.shared.inputs import (
    Floats,
    Matrix,
    as_rows,
    checked_rows_and_targets,
    checked_weights,
)
from spamsvm.svm.shared.kernel_machine import KernelMachine
from spamsvm.svm.shared.settings import NOT_NEGATIVE


class KernelSVR(RegressorMixin, KernelMachine):  # type: ignore[misc]
    """Fits a flat function with a tube around it, and pays for each target outside the tube.

    It solves the problem of scikit-learn's `SVR`, or given `nu` that of `NuSVR`. X is sparse or
    dense, and is rounded to float32.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on each unit by which a target lies outside the tube.
    epsilon : float, default=0.1
        How far the tube reaches to either side of the function.
    nu : float in (0, 1] or None, default=None
        Replaces epsilon. At most this share of the targets lie outside the tube, and at least this
        share are support vectors.
    kernel, degree, gamma, coef0, tol, cache_size, max_iter, n_threads
        These are as in `KernelSVM`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_
        These are as in `KernelSVM`.
    epsilon_ : float
        The reach of the tube: `epsilon`, or the one that `nu` led to.

    Examples
    --------
    >>> line = KernelSVR(kernel="linear", C=100, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> line.predict([[10]]).round(2).tolist()
    [21.0]
    """

    _rules = {"epsilon": NOT_NEGATIVE}

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        nu: float | None = None,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row's weight multiplies its C, and 0 leaves it out."""
        self._check_settings()
        matrix, given = checked_rows_and_targets(self, X, y, numeric=True)
        targets = given.astype(np.float64)
        costs = self.C * checked_weights(sample_weight, len(targets))
        rows = as_rows(matrix)
        kernel = self._kernel_for(rows)
        if self.nu is None:
            fit = self._solve(rows, kernel, duals.epsilon_regression(targets, costs, self.epsilon))
            bias, self.epsilon_ = -fit.levels[0], self.epsilon
        else:
            fit = self._solve(rows, kernel, duals.nu_regression(targets, costs, self.nu))
            above, below = fit.levels
            bias, self.epsilon_ = -(above + below) / 2, max(0.0, (below - above) / 2)
        coefficients = np.asarray(fit.coefficients).reshape(2, -1).sum(axis=0)
        self._keep(matrix, rows, kernel, coefficients, bias)
        self._warn_unless(fit.converged)
        return self

    def predict(self, X: Matrix) -> Floats:
        """Return f(x) for each row of X."""
        return self._scores(X)
