"""The kernel SVM as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.algorithms.extension_solvers import fit_one_against_one
from spamsvm.svm.shared import pairs
from spamsvm.svm.shared.base import Classifier, TrainingSet
from spamsvm.svm.shared.inputs import Floats, Matrix, as_rows
from spamsvm.svm.shared.kernel_machine import KernelMachine, kernel_batches
from spamsvm.svm.shared.settings import BOOLEAN, number, one_of
from spamsvm.svm.solvers import SupportIndex, fit_kernel, index_support


class KernelSVM(Classifier, KernelMachine):
    """A kernel SVM, fitted by sequential minimal optimisation.

    It solves the problem of scikit-learn's `SVC`, or given `nu` that of `NuSVC`. With more than two
    classes it fits a machine for each pair of them, and they vote. Input is sparse or dense, and is
    rounded to float32. Arithmetic after that is in float64, except that many dense rows are
    multiplied in float32 where that keeps the scores within `tol`.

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
        The most steps of a machine. -1 allows ten million, or 100 for each row if that is more.
        Stopping there gives a `ConvergenceWarning`.
    warm_start : bool, default=False
        Start from the last fit's dual solution, if that had as many rows.
    n_threads : int or None, default=None
        None is `OMP_NUM_THREADS`, or else the number of CPUs. It never changes the result.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        With more than two classes, whether `decision_function` scores each class or each pair.
    break_ties : bool, default=False
        Give a tied vote to the class with the highest score, and not to the first of them.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The positions of the support vectors in X, class by class.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
    n_support_ : ndarray of shape (n_classes,)
    dual_coef_ : ndarray of shape (n_classes - 1, n_SV)
        alpha * y for each support vector, against each other class.
    intercept_ : ndarray of shape (n_machines,)
        The machines are those of the classes (0, 1), (0, 2), ..., (1, 2), ...
    coef_ : ndarray of shape (n_machines, n_features)
        It exists only with the linear kernel.
    margin_ : float, or with more than two classes one for each machine
        The full width of the margin in the kernel's feature space, 2 / |w|.
    duality_gap_ : float, or one for each machine
        The primal objective less the dual: a bound on the distance of either from the optimum.
    classes_ : ndarray of shape (n_classes,)
        It lacks a class whose rows all have the weight 0.
    n_iter_ : int, or one for each machine

    Examples
    --------
    >>> svm = KernelSVM(kernel="linear", C=float("inf")).fit([[0, 0], [4, 0]], ["ham", "spam"])
    >>> svm.coef_.tolist(), svm.margin_
    ([[0.5, 0.0]], 4.0)
    """

    _rules = {
        "C": number("a number above 0", lambda value: value > 0),
        "decision_function_shape": one_of("ovr", "ovo"),
        "break_ties": BOOLEAN,
    }

    # An estimator that was pickled before these parameters existed finds them here.
    decision_function_shape = "ovr"
    break_ties = False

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
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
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
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row's weight multiplies its C, and 0 leaves it out."""
        data = self._training_set(X, y, sample_weight)
        data = self._without_absent_classes(data._replace(weights=self._weigh_classes(data)))
        costs = data.weights
        if self.nu is None:
            costs = np.where(costs > 0, self.C, 0.0) * costs
        fit = self._fit_two if len(self.classes_) == 2 else self._fit_pairs
        self._warn_unless(fit(data, costs))
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return the scores of each row of X.

        With two classes that is f(x), which is positive for `classes_[1]`. With more it is each
        class's votes, plus a fraction that breaks ties; or for "ovo", f(x) of each machine.
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._scores(X)
        return self._from_pairs(X, None if self.decision_function_shape == "ovo" else pairs.ranking)

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the class of each row of X."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return super().predict(X)
        merits = self._from_pairs(X, pairs.ranking if self.break_ties else pairs.votes)
        return np.asarray(self.classes_[merits.argmax(axis=1)])

    def _without_absent_classes(self, data: TrainingSet) -> TrainingSet:
        """A class with no weight can have no machine. Its rows lie idle in another class."""
        present = np.bincount(data.classes, data.weights) > 0
        self.classes_, self.class_weight_ = self.classes_[present], self.class_weight_[present]
        numbers = np.maximum(np.cumsum(present) - 1, 0).astype(np.int32)
        return data._replace(classes=numbers[data.classes])

    def _fit_two(self, data: TrainingSet, costs: Floats) -> bool:
        """Fit and store one machine, and return whether it converged."""
        rows = as_rows(data.matrix)
        kernel = self._kernel_for(rows)
        fit = fit_kernel(
            self._dot_products(rows),
            kernel,
            data.signs,
            costs,
            nu=self.nu,
            tol=self.tol,
            max_iter=self._step_limit(len(costs)),
            start=self._start(costs.shape),
        )
        self._keep(data.matrix, rows, kernel, np.asarray(fit.coefficients), fit.bias, (-1, 1))
        self.margin_, self.duality_gap_, self.n_iter_ = fit.margin, fit.duality_gap, fit.iterations
        return fit.converged

    def _fit_pairs(self, data: TrainingSet, costs: Floats) -> bool:
        """Fit and store a machine for each pair of classes, and return whether all converged."""
        rows, count = as_rows(data.matrix), len(self.classes_)
        kernel, shape = self._kernel_for(rows), (count - 1, len(costs))
        start = self._start(shape)
        coefficients, machines = fit_one_against_one(
            rows,
            kernel,
            data.classes,
            count,
            costs,
            nu=self.nu,
            tol=self.tol,
            max_iter=self._step_limit(len(costs)),
            start=None if start is None else start.ravel(),
            cache_mb=self.cache_size,
            threads=self.n_threads,
        )
        self._kernel, self._coefficients = kernel, np.asarray(coefficients).reshape(shape)
        owners = np.where(self._coefficients.any(axis=0), data.classes, -1)
        self._list_support(data.matrix, [np.flatnonzero(owners == one) for one in range(count)])
        self.dual_coef_ = self._coefficients[:, self.support_]
        self._index = index_support(as_rows(self.support_vectors_), np.ones(len(self.support_)))
        columns: list[Any] = [np.array(column) for column in zip(*machines, strict=True)]
        self.intercept_, self.margin_, self.duality_gap_, converged, self.n_iter_ = columns
        return bool(converged.all())

    def _from_pairs(self, X: Matrix, summary: Callable[[Floats, int], Floats] | None) -> Floats:
        """Return f(x) of each machine, or a summary of that for each class, for each row of X."""
        queries = self._queries(X, thorough=True)
        index = SupportIndex(self._index, self.n_threads)
        results = []
        for _, values in kernel_batches(index, queries, self._kernel):
            scores = pairs.sums(values, self.dual_coef_, self.n_support_) + self.intercept_
            results.append(summary(scores, len(self.classes_)) if summary else scores)
        return np.concatenate(results)

    def _coefficients_by_machine(self) -> Floats:
        if len(self.classes_) == 2:
            return self.dual_coef_
        return pairs.by_machine(self.dual_coef_, self.n_support_)
