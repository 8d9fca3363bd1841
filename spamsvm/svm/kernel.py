"""The kernel SVM as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.base import Floats, Matrix, TwoClassSVM, as_rows
from spamsvm.svm.solvers import (
    DotProducts,
    Kernel,
    KernelFit,
    Rows,
    SupportIndex,
    fit_kernel,
    index_support,
)


class KernelSVM(TwoClassSVM):
    """A two-class kernel SVM, fitted by sequential minimal optimisation.

    It solves the problem of scikit-learn's `SVC`, or given `nu` that of `NuSVC`. Input is sparse
    or dense, and is rounded to float32. All arithmetic after that is in float64.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on margin violations. Infinity gives the hard margin, and then `fit` raises
        ValueError if the classes are not separable.
    nu : float in (0, 1] or None, default=None
        Replaces C. At most this share of the rows violate the margin, and at least this share
        are support vectors.
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
        exp(-gamma |x - z|^2), x.z, (gamma x.z + coef0)^degree or tanh(gamma x.z + coef0).
    degree : int, default=3
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / (n_features * X.var()), and "auto" is 1 / n_features.
    coef0 : float, default=0.0
    tol : float, default=1e-3
        The largest violation of the optimality conditions, in the units of f(x).
    cache_size : float, default=200
        Megabytes for cached dot products and kernel values.
    class_weight : dict, "balanced" or None, default=None
        A factor on the weights of each class's rows.
    max_iter : int, default=-1
        The most pairs to optimise. -1 allows ten million, or 100 for each row if that is more.
        Stopping there gives a `ConvergenceWarning`.
    warm_start : bool, default=False
        Start from the last fit's dual solution, if that had as many rows.
    n_threads : int or None, default=None
        None is `OMP_NUM_THREADS`, or else the number of CPUs. It never changes the result.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The positions of the support vectors in X, those of `classes_[0]` first.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
    n_support_ : ndarray of shape (2,)
    dual_coef_ : ndarray of shape (1, n_SV)
        alpha * y for each support vector.
    intercept_ : ndarray of shape (1,)
    coef_ : ndarray of shape (1, n_features)
        Only with the linear kernel.
    margin_ : float
        The full width of the margin in the kernel's feature space, 2 / |w|.
    duality_gap_ : float
        The primal objective less the dual: a bound on the distance of either from the optimum.
    classes_ : ndarray of shape (2,)
    n_iter_ : int

    Examples
    --------
    >>> svm = KernelSVM(kernel="linear", C=float("inf")).fit([[0, 0], [4, 0]], ["ham", "spam"])
    >>> svm.coef_.tolist(), svm.margin_
    ([[0.5, 0.0]], 4.0)
    """

    _parameter_constraints = {
        "C": [Interval(Real, 0, np.inf, closed="right")],
        "nu": [Interval(Real, 0, 1, closed="right"), None],
        "kernel": [StrOptions({"linear", "poly", "rbf", "sigmoid"})],
        "degree": [Interval(Integral, 0, 2**31, closed="left")],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "cache_size": [Interval(Real, 0, None, closed="neither")],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "max_iter": [Interval(Integral, -1, None, closed="left")],
        "warm_start": ["boolean"],
        "n_threads": [Interval(Integral, 1, None, closed="left"), None],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        nu: float | None = None,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = -1,
        warm_start: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.C = C
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row's weight multiplies its C, and 0 leaves it out."""
        matrix, signs, weights = self._training_set(X, y, sample_weight)
        rows = as_rows(matrix)
        dots = DotProducts(rows, self.cache_size, self.n_threads)
        kernel = Kernel(self.kernel, self._gamma_for(rows), self.degree, self.coef0)
        fit = fit_kernel(
            dots,
            kernel,
            signs,
            np.where(weights > 0, self.C, 0.0) * weights if self.nu is None else weights,
            nu=self.nu,
            tol=self.tol,
            max_iter=self.max_iter if self.max_iter >= 0 else max(10**7, 100 * len(signs)),
            start=self._start(len(signs)),
        )
        del dots  # The cache makes way for the support vectors.
        self._keep(fit, kernel, matrix, rows)
        if not fit.converged:
            self._warn_unconverged()
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """f(x) for each row of X, positive for `classes_[1]`."""
        queries = self._query_rows(X)
        index = SupportIndex(self._index, self.n_threads)
        coefficients = self._coefficients[self._coefficients != 0]
        return np.asarray(index.scores(queries, self._kernel, coefficients, self.intercept_[0]))

    @property
    def coef_(self) -> Floats:
        """The normal w of the separating hyperplane."""
        check_is_fitted(self)
        if self._kernel.name != "linear":
            raise AttributeError("coef_ exists only with the linear kernel")
        return np.asarray(self.dual_coef_ @ self.support_vectors_)

    def _gamma_for(self, rows: Rows) -> float:
        if not isinstance(self.gamma, str):
            return self.gamma
        if self.gamma == "auto":
            return 1 / rows.columns
        variance = _variance(rows)
        return 1 / (rows.columns * variance) if variance > 0 else 1.0

    def _keep(self, fit: KernelFit, kernel: Kernel, matrix: Matrix, rows: Rows) -> None:
        coefficients = np.asarray(fit.coefficients)
        by_class = [np.flatnonzero(coefficients < 0), np.flatnonzero(coefficients > 0)]
        self.support_ = np.concatenate(by_class).astype(np.int32)
        self.n_support_ = np.array([len(members) for members in by_class], np.int32)
        self.support_vectors_ = matrix[self.support_]
        self.dual_coef_ = coefficients[np.newaxis, self.support_]
        self.intercept_ = np.array([fit.bias])
        self.margin_, self.duality_gap_, self.n_iter_ = fit.margin, fit.duality_gap, fit.iterations
        self._kernel, self._coefficients = kernel, coefficients
        self._index = index_support(rows, coefficients)


def _variance(rows: Rows) -> float:
    """The variance of all entries, the zeros that are not stored included."""
    entries = (len(rows.offsets) - 1) * rows.columns
    stored = rows.values[: rows.offsets[-1]].astype(np.float64)
    mean = stored.sum() / entries
    stored -= mean
    return float((stored @ stored + (entries - len(stored)) * mean**2) / entries)
