"""The one-class SVM as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from spamsvm.svm.algorithms import duals
from spamsvm.svm.shared.inputs import Floats, Matrix, as_rows, checked_rows, checked_weights
from spamsvm.svm.shared.kernel_machine import KernelMachine
from spamsvm.svm.shared.settings import SHARE


class OneClassSVM(OutlierMixin, KernelMachine):  # type: ignore[misc]
    """Draws a contour around most of the training rows, and calls what lies outside it novel.

    It solves the problem of scikit-learn's `OneClassSVM`. Input is sparse or dense, and is rounded
    to float32.

    Parameters
    ----------
    nu : float in (0, 1], default=0.5
        At most this share of the rows lie outside, and at least this share are support vectors.
    kernel, degree, gamma, coef0, tol, cache_size, max_iter, n_threads
        These are as in `KernelSVM`.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_
        These are as in `KernelSVM`.
    offset_ : ndarray of shape (1,)
        The value of `score_samples` on the contour.

    Examples
    --------
    >>> OneClassSVM(gamma=0.1).fit([[0], [1], [2], [3]]).predict([[1.5], [9]]).tolist()
    [1, -1]
    """

    _rules = {"nu": SHARE}

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        cache_size: float = 200,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row counts as often as its weight says, and y is ignored."""
        self._check_settings()
        matrix = checked_rows(self, X, reset=True)
        weights = checked_weights(sample_weight, matrix.shape[0])
        rows = as_rows(matrix)
        kernel = self._kernel_for(rows)
        fit = self._solve(rows, kernel, duals.one_class(weights, self.nu))
        self._keep(matrix, rows, kernel, np.asarray(fit.coefficients), -fit.levels[0])
        self.offset_ = -self.intercept_
        self._warn_unless(fit.converged, "Scale the data")
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return f(x) for each row of X, which is positive inside the contour."""
        return self._scores(X)

    def score_samples(self, X: Matrix) -> Floats:
        """Return how typical each row of X is: f(x) before `offset_` is taken from it."""
        return self._scores(X) + float(self.offset_[0])

    def predict(self, X: Matrix) -> NDArray[np.intp]:
        """Return +1 for each row of X that is inside the contour, and -1 for the others."""
        return np.where(self._scores(X) > 0, 1, -1)
