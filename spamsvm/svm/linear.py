"""The linear SVM as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.shared.base import Classifier, TrainingSet
from spamsvm.svm.shared.inputs import Floats, Matrix, as_rows
from spamsvm.svm.shared.settings import BOOLEAN, POSITIVE, SettingError, one_of, whole_number
from spamsvm.svm.solvers import LinearStart, fit_one_against_rest, linear_scores

# float32 weights pay only where float64 would overflow the CPU's cache, and limit the tolerance.
_FLOAT32_FROM_COLUMNS = 50_000
_FLOAT32_FROM_TOL = 1e-4


class LinearSVM(Classifier):
    """A linear SVM, fitted by dual coordinate descent or by Newton's method in the primal.

    It solves the problem of scikit-learn's `LinearSVC`, in which the intercept is regularised
    with the weights. `KernelSVM(kernel="linear")` leaves the intercept free. With more than two
    classes it fits a machine for each against the rest. Input is sparse or dense, and is rounded
    to float32.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on margin violations.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
    tol : float, default=1e-4
        In the dual, the largest spread of the projected gradient that counts as converged. In the
        primal, the most that the last step may move a score, and the share of the gradient that
        may be left, as in `LinearSVC`.
    fit_intercept : bool, default=True
    intercept_scaling : float, default=1.0
        The constant feature that carries the intercept. A larger one regularises it less.
    class_weight : dict, "balanced" or None, default=None
        A factor on C for each class. With more than two, it counts in that class's own machine.
    max_iter : int, default=10000
        The most passes over the data, or Newton steps. Stopping there gives a `ConvergenceWarning`.
    random_state : int, RandomState or None, default=0
        Seeds the order in which the rows are visited.
    warm_start : bool, default=False
        Start from the last fit's solution, if that had as many rows, or in the primal columns.
    dual : "auto" or bool, default="auto"
        Whether to solve the dual. "auto" does so for the hinge, and where there are fewer rows than
        columns. The primal needs the squared hinge.
    n_threads : int or None, default=None
        How many machines are fitted at once. None is `OMP_NUM_THREADS`, or else the number of CPUs.
        It never changes the result.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int
        The most iterations that any machine took.

    Examples
    --------
    >>> LinearSVM().fit([[0, 1], [1, 0]], ["ham", "spam"]).predict([[2, 0]]).tolist()
    ['spam']
    """

    _rules = {
        "loss": one_of("hinge", "squared_hinge"),
        "intercept_scaling": POSITIVE,
        "max_iter": whole_number(0),
        "dual": one_of("auto") | BOOLEAN,
    }

    # An estimator that was pickled before these parameters existed finds them here.
    dual: bool | str = "auto"
    n_threads: int | None = None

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
        dual: bool | str = "auto",
        n_threads: int | None = None,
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
        self.dual = dual
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row's weight multiplies its C, and 0 leaves it out."""
        data = self._training_set(X, y, sample_weight)
        weighted, count = self._weigh_classes(data), len(self.classes_)
        machines = [1] if count == 2 else range(count)
        primal = self._solves_primal(*data.matrix.shape)
        fits = fit_one_against_rest(
            as_rows(data.matrix),
            data.classes,
            count,
            self.C * (weighted if count == 2 else data.weights),
            only=machines,
            own_factors=None if count == 2 else self.class_weight_.tolist(),
            starts=self._starts(data, len(machines), primal),
            loss=self.loss,
            tol=self.tol,
            max_iter=self.max_iter,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
            bias_scale=self.intercept_scaling if self.fit_intercept else 0.0,
            precise=needs_float64(data.matrix.shape[1], self.tol),
            primal=primal,
            threads=self.n_threads,
        )
        self.coef_ = np.array([np.asarray(fit.weights) for fit in fits], np.float64)
        self.intercept_ = np.array([fit.bias for fit in fits])
        self.n_iter_ = max(fit.iterations for fit in fits)
        self._coefficients = np.concatenate([np.asarray(fit.coefficients) for fit in fits])
        self._warn_unless(all(fit.converged for fit in fits))
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return f(x) for each row of X and each class; for two classes, that of `classes_[1]`."""
        check_is_fitted(self)
        if len(self.coef_) > 1:
            return np.asarray(self._queries(X, thorough=True) @ self.coef_.T + self.intercept_)
        queries, weights, bias = self._queries(X), self.coef_[0], self.intercept_[0]
        if sparse.issparse(queries):
            return np.asarray(linear_scores(as_rows(queries), weights, bias))
        return np.asarray(queries @ weights + bias)

    def _solves_primal(self, rows: int, columns: int) -> bool:
        if self.dual == "auto":
            return self.loss == "squared_hinge" and rows >= columns
        if not self.dual and self.loss == "hinge":
            raise SettingError("dual=False needs loss='squared_hinge'. Change one of the two.")
        return not self.dual

    def _starts(self, data: TrainingSet, machines: int, primal: bool) -> list[LinearStart] | None:
        """Where each machine begins, if a warm start can use the last fit."""
        rows, columns = data.matrix.shape
        if not primal:
            last = self._start((machines * rows,))
            return None if last is None else list(map(LinearStart, last.reshape(machines, rows)))
        if not self.warm_start or np.shape(getattr(self, "coef_", ())) != (machines, columns):
            return None
        planes = zip(self.coef_.astype(np.float32), self.intercept_, strict=True)
        return [LinearStart(weights=weights, bias=bias) for weights, bias in planes]


def needs_float64(columns: int, tol: float) -> bool:
    """Whether the linear solver should keep its weights in float64."""
    return columns < _FLOAT32_FROM_COLUMNS or tol < _FLOAT32_FROM_TOL
