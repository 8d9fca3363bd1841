"""The linear SVM as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from spamsvm.svm.base import Floats, Matrix, TwoClassSVM, as_rows
from spamsvm.svm.solvers import fit_linear, linear_scores

# float32 weights pay only where float64 would overflow the CPU's cache, and limit the tolerance.
_FLOAT32_FROM_COLUMNS = 50_000
_FLOAT32_FROM_TOL = 1e-4


class LinearSVM(TwoClassSVM):
    """A two-class linear SVM, fitted by dual coordinate descent.

    It solves the problem of scikit-learn's `LinearSVC`, in which the intercept is regularised
    with the weights. `KernelSVM(kernel="linear")` leaves the intercept free. Input is sparse or
    dense, and is rounded to float32.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on margin violations.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
    tol : float, default=1e-4
        The largest spread of the dual's projected gradient that counts as converged.
    fit_intercept : bool, default=True
    intercept_scaling : float, default=1.0
        The constant feature that carries the intercept. A larger one regularises it less.
    class_weight : dict, "balanced" or None, default=None
        A factor on C for each class.
    max_iter : int, default=10000
        The most passes over the data. Stopping there gives a `ConvergenceWarning`.
    random_state : int, RandomState or None, default=0
        Seeds the order in which the rows are visited.
    warm_start : bool, default=False
        Start from the last fit's dual solution, if that had as many rows.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
    intercept_ : ndarray of shape (1,)
    classes_ : ndarray of shape (2,)
    n_iter_ : int

    Examples
    --------
    >>> LinearSVM().fit([[0, 1], [1, 0]], ["ham", "spam"]).predict([[2, 0]]).tolist()
    ['spam']
    """

    _parameter_constraints = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "loss": [StrOptions({"hinge", "squared_hinge"})],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "fit_intercept": ["boolean"],
        "intercept_scaling": [Interval(Real, 0, None, closed="neither")],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "max_iter": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
        "warm_start": ["boolean"],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        loss: str = "squared_hinge",
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.random_state = random_state
        self.warm_start = warm_start

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row's weight multiplies its C, and 0 leaves it out."""
        matrix, signs, weights = self._training_set(X, y, sample_weight)
        fit = fit_linear(
            as_rows(matrix),
            signs,
            self.C * weights,
            loss=self.loss,
            tol=self.tol,
            max_iter=self.max_iter,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
            bias_scale=self.intercept_scaling if self.fit_intercept else 0.0,
            start=self._start(len(signs)),
            precise=matrix.shape[1] < _FLOAT32_FROM_COLUMNS or self.tol < _FLOAT32_FROM_TOL,
        )
        self.coef_ = np.asarray(fit.weights, np.float64)[np.newaxis]
        self.intercept_ = np.array([fit.bias])
        self.n_iter_ = fit.iterations
        self._coefficients = np.asarray(fit.coefficients)
        if not fit.converged:
            self._warn_unconverged()
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """f(x) for each row of X, positive for `classes_[1]`."""
        return np.asarray(linear_scores(self._query_rows(X), self.coef_[0], self.intercept_[0]))
