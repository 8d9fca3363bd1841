"""The transductive SVM as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from spamsvm.svm.algorithms.label_search import LabelSearch
from spamsvm.svm.algorithms.neighbours import spread_labels
from spamsvm.svm.algorithms.refitting import KernelRefits, LinearRefits
from spamsvm.svm.shared.base import TwoClassClassifier
from spamsvm.svm.shared.inputs import (
    Floats,
    Matrix,
    as_rows,
    checked_rows_and_targets,
    checked_weights,
)
from spamsvm.svm.shared.kernel_machine import KernelMachine
from spamsvm.svm.shared.settings import NONE, POSITIVE, PROPER_SHARE
from spamsvm.svm.solvers import AnyRows, Kernel

_MOST_LINEAR_PASSES = 100_000


class TransductiveSVM(TwoClassClassifier, KernelMachine):
    """A two-class SVM that also learns from unlabelled rows, by keeping its margin clear of them.

    The label -1 marks a row as unlabelled, as in `sklearn.semi_supervised`. Input is sparse or
    dense, and is rounded to float32. Sparse rows with the linear kernel go to the linear solver.

    It finds a local minimum, as Joachims (1999) does. Except with the linear solver, it searches
    again from labels that spread between nearest neighbours, and keeps the better minimum.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
    C : float, default=1.0
        The penalty on margin violations.
    unlabelled_weight : float, default=1.0
        A factor on C for the unlabelled rows.
    positive_share : float in (0, 1) or None, default=None
        The share of the unlabelled rows that get `classes_[1]`. None is its share of the labelled
        rows, so set it if those were not drawn at random.
    degree, gamma, coef0, tol, cache_size, max_iter, n_threads
        These are as in `KernelSVM`, and hold for each of the many fits.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        The label that each training row had, or was given.
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_
        These are as in `KernelSVM`.
    n_iter_ : int
        The number of fits.

    Examples
    --------
    >>> rows, labels = [[0], [9], [1], [2], [3], [8]], [0, 1, -1, -1, -1, -1]
    >>> TransductiveSVM("linear", positive_share=0.25).fit(rows, labels).transduction_.tolist()
    [0, 1, 0, 0, 0, 1]
    """

    _rules = {"unlabelled_weight": POSITIVE, "positive_share": PROPER_SHARE | NONE}

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        *,
        unlabelled_weight: float = 1.0,
        positive_share: float | None = None,
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        max_iter: int = -1,
        n_threads: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.unlabelled_weight = unlabelled_weight
        self.positive_share = positive_share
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
        matrix, labels = checked_rows_and_targets(self, X, y, thorough=True)
        weights = checked_weights(sample_weight, len(labels))
        signs = self._signs(labels, weights)
        rows = as_rows(matrix)
        kernel = self._kernel_for(rows)
        machine, known = self._machine(matrix, rows, kernel), signs != 0
        share = self.positive_share or float(np.average(signs > 0, weights=weights * known))
        costs = self.C * weights * np.where(known, 1, self.unlabelled_weight)
        search = LabelSearch(machine, signs, costs, share, self.tol)
        best = search.from_labelled_rows()
        # Swaps alone seldom follow a long, curved cluster to its end.
        if isinstance(machine, KernelRefits) and weights[~known].any():
            guess, used = np.zeros(len(signs)), weights > 0
            guess[used] = spread_labels(matrix[used], signs[used].astype(float), self.n_threads)
            best = min(best, search.from_guess(guess), key=lambda found: found.objective)
        self.n_iter_ = search.fits
        self.transduction_ = self.classes_[(best.signs > 0).astype(np.intp)]
        self._keep(matrix, rows, kernel, best.coefficients, best.bias, (-1, 1))
        self._warn_unless(best.converged)
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return f(x) for each row of X, which is positive for `classes_[1]`."""
        if hasattr(self, "coef_"):
            return np.asarray(self._queries(X, thorough=True) @ self.coef_[0] + self.intercept_)
        return self._scores(X)

    def _signs(self, labels: NDArray[Any], weights: Floats) -> NDArray[np.int8]:
        """Set `classes_`, and return each row's y, with 0 for the unlabelled."""
        # numpy turns a -1 among strings into a string.
        known = labels != ("-1" if labels.dtype.kind == "U" else -1)
        if not known.all() and len(np.unique(labels[known])) < 2:
            raise ValueError(
                "Fitting needs labelled rows of two classes, but got one class or none. The label "
                "-1 means unlabelled, so name the classes otherwise, such as 0 and 1."
            )
        signs = np.zeros(len(labels), np.int8)
        signs[known] = 2 * self._number_classes(labels[known], weights[known]) - 1
        return signs

    def _machine(
        self, matrix: Matrix, rows: AnyRows, kernel: Kernel
    ) -> KernelRefits | LinearRefits:
        if kernel.name == "linear" and sparse.issparse(matrix):
            passes = self.max_iter if self.max_iter >= 0 else _MOST_LINEAR_PASSES
            return LinearRefits(matrix, self.C, self.tol, passes)
        steps = self._step_limit(matrix.shape[0])
        return KernelRefits(self._dot_products(rows), kernel, self.tol, steps)
