"""Support vector clustering as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from spamsvm.svm.algorithms import duals
from spamsvm.svm.algorithms.contour import Contour, connected_parts
from spamsvm.svm.algorithms.neighbours import nearest
from spamsvm.svm.shared.inputs import (
    Floats,
    Matrix,
    Positions,
    as_rows,
    checked_rows,
    checked_weights,
)
from spamsvm.svm.shared.kernel_machine import KernelMachine, gamma_for
from spamsvm.svm.shared.settings import SHARE
from spamsvm.svm.solvers import Kernel

# An outlier belongs to no cluster if its kernel value with every row inside is below this.
_LEAST_LIKENESS = 0.05


class SupportVectorClustering(ClusterMixin, KernelMachine):  # type: ignore[misc]
    """Finds clusters of any shape: the connected parts of a one-class machine's contour.

    This is the method of Ben-Hur, Horn, Siegelmann and Vapnik (2001), with the RBF kernel. A row
    outside the contour is an outlier, and never links two clusters. It joins the cluster of the
    nearest row inside, unless that is over 1.7 / sqrt(gamma) away. Input is sparse or dense, and is
    rounded to float32.

    Parameters
    ----------
    gamma : float, "scale" or "auto", default="scale"
        A larger one gives a tighter contour, which falls into more clusters. Try it so that
        1 / sqrt(gamma) is about half the gap between the clusters that you expect.
    nu : float in (0, 1], default=0.1
        At most this share of the rows are outliers. Raise it where noise bridges clusters.
    tol, cache_size, max_iter, n_threads
        These are as in `KernelSVM`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, numbered from the largest, or -1 for an outlier that is far from all.
    outliers_ : ndarray of shape (n_samples,)
        True for the rows outside the contour, and those of weight 0.
    n_clusters_ : int
    support_, support_vectors_, n_support_, dual_coef_, intercept_, n_iter_
        These are the one-class machine's.

    Examples
    --------
    >>> SupportVectorClustering(gamma=0.2).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """

    _rules = {"nu": SHARE}

    def __init__(
        self,
        gamma: float | str = "scale",
        nu: float = 0.1,
        *,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.gamma = gamma
        self.nu = nu
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. A row counts as often as its weight says, and y is ignored."""
        self._check_settings()
        matrix = checked_rows(self, X, reset=True, thorough=True)
        weights = checked_weights(sample_weight, matrix.shape[0])
        rows = as_rows(matrix)
        kernel = Kernel("rbf", gamma_for(self.gamma, rows))
        # Scaled to a sum of at least 1, so that `tol` stays small beside the level.
        weights = weights / min(1, self.nu * weights.sum())
        fit = self._solve(rows, kernel, duals.one_class(weights, self.nu))
        self._keep(matrix, rows, kernel, np.asarray(fit.coefficients), -fit.levels[0])

        # The rows on the contour reach its level only to within the tolerance.
        level = fit.levels[0] - min(self.tol, fit.levels[0] / 2)
        self.outliers_ = (np.asarray(fit.gradient) < level) | (weights == 0)
        self.labels_ = _by_size(self._clusters(matrix.astype(np.float32, copy=False), level))
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._warn_unless(fit.converged, "Scale the data")
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return the one-class machine's f(x) for each row of X: positive inside the contour."""
        return self._scores(X)

    def _clusters(self, matrix: Matrix, level: float) -> Positions:
        gamma, inside = self._kernel.gamma, matrix[~self.outliers_]
        contour = Contour(matrix[self.support_], self.dual_coef_[0], gamma, level, self.n_threads)
        labels = np.empty(matrix.shape[0], np.intp)
        labels[~self.outliers_] = parts = connected_parts(inside, contour, self.n_threads)
        if self.outliers_.any():
            distances, found = nearest(inside, matrix[self.outliers_], 1, self.n_threads)
            is_near = gamma * distances <= -np.log(_LEAST_LIKENESS)
            labels[self.outliers_] = np.where(is_near, parts[found], -1)[:, 0]
        return labels


def _by_size(labels: Positions) -> Positions:
    """Return the same clusters, numbered from the largest."""
    ranks = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable").argsort()
    return np.where(labels >= 0, ranks[labels], -1)
