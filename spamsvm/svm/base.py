"""What the estimators share: checked input in the solvers' form, and two-class prediction."""

import warnings
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from spamsvm.svm.solvers import Rows

Matrix: TypeAlias = Any  # array-like, or a scipy sparse matrix or array
Floats: TypeAlias = NDArray[np.float64]


class TrainingSet(NamedTuple):
    matrix: Matrix  # a numpy array or canonical CSR
    signs: NDArray[np.int8]
    weights: Floats  # sample weight times class weight


class TwoClassSVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that picks `classes_[1]` where `decision_function` is positive."""

    def predict(self, X: Matrix) -> NDArray[Any]:
        """The class of each row of X."""
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(np.intp)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def _training_set(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> TrainingSet:
        self._validate_params()
        X, labels = validate_data(self, _well_formed(X), y, **_input_rules(X))
        check_classification_targets(labels)
        classes, positions = np.unique(labels, return_inverse=True)
        if len(classes) > 2:
            raise ValueError(
                "Only binary classification is supported. For more classes, wrap the estimator "
                "in OneVsRestClassifier or OneVsOneClassifier."
            )
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        _require_both_classes(positions, weights)
        class_weights = compute_class_weight(
            self.class_weight, classes=classes, y=labels, sample_weight=weights
        )
        weights = weights * class_weights[positions]
        _require_both_classes(positions, weights)
        self.classes_, self.class_weight_ = classes, class_weights
        return TrainingSet(_canonical(X), (2 * positions - 1).astype(np.int8), weights)

    def _query_rows(self, X: Matrix) -> Rows:
        check_is_fitted(self)
        X = validate_data(self, _well_formed(X), reset=False, **_input_rules(X))
        return as_rows(_canonical(X))

    def _start(self, rows: int) -> Floats | None:
        """The last fit's coefficients, if a warm start can use them."""
        last = getattr(self, "_coefficients", None)
        return last if self.warm_start and last is not None and len(last) == rows else None

    def _warn_unconverged(self) -> None:
        warnings.warn(
            f"{type(self).__name__} stopped after {self.n_iter_} iterations without reaching "
            f"tol={self.tol}. Scale the data, lower C, or raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=3,
        )


def as_rows(matrix: Matrix) -> Rows:
    """A dense or canonical CSR matrix in the solvers' types, sharing what needs no conversion."""
    if not sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
    with np.errstate(over="ignore"):  # The solvers refuse the infinities that an overflow leaves.
        values = np.ascontiguousarray(matrix.data, np.float32)
    offsets = np.ascontiguousarray(matrix.indptr, np.int64)
    return Rows(offsets, np.ascontiguousarray(matrix.indices, np.int32), values, matrix.shape[1])


def _input_rules(X: Matrix) -> dict[str, Any]:
    # The solvers check that values are finite; on large sparse input a second pass would show.
    return {
        "accept_sparse": "csr",
        "dtype": [np.float64, np.float32],
        "ensure_all_finite": not (sparse.issparse(X) and X.format == "csr"),
    }


def _well_formed(X: Matrix) -> Matrix:
    """Refuse a broken sparse matrix before scipy's own routines, which trust it, can crash."""
    if not sparse.issparse(X):
        return X
    if X.format == "coo":
        return type(X)((X.data, X.coords), shape=X.shape)
    if X.format == "csr" and X.indices.dtype == np.int32:  # The solvers check these indices.
        X.check_format(full_check=False)
        if (np.diff(X.indptr) < 0).any():
            raise ValueError("indptr must be a non-decreasing sequence")
    elif X.format in ("csr", "csc", "bsr"):
        X.check_format(full_check=True)
    return X


def _canonical(X: Matrix) -> Matrix:
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _require_both_classes(positions: NDArray[np.intp], weights: Floats) -> None:
    if len(np.unique(positions[weights > 0])) < 2:
        raise ValueError("Fitting needs two classes with weights above zero, but got one class.")
