"""What every estimator shares, and what the classifiers share."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.shared.inputs import (
    Floats,
    Matrix,
    checked_rows,
    checked_rows_and_targets,
    checked_weights,
)
from spamsvm.svm.shared.settings import Rule, check_settings


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that takes sparse or dense rows."""

    # For the parameters that settings.py has no rule for, or not the right one.
    _rules: ClassVar[Mapping[str, Rule]] = {}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_settings(self) -> None:
        check_settings(self, self._rules)

    def _queries(self, X: Matrix, *, thorough: bool = False) -> Matrix:
        """X, checked against the columns of the fit."""
        check_is_fitted(self)
        return checked_rows(self, X, reset=False, thorough=thorough)

    def _warn_unless(self, converged: bool, advice: str = "Scale the data, lower C") -> None:
        if not converged:
            warnings.warn(
                f"{type(self).__name__} stopped after {np.max(self.n_iter_)} iterations without "
                f"reaching tol={self.tol}. {advice}, or raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )


class TrainingSet(NamedTuple):
    matrix: Matrix  # a numpy array or canonical CSR
    classes: NDArray[np.int32]  # the position of each row's label in `classes_`
    weights: Floats  # the sample weights

    @property
    def signs(self) -> NDArray[np.int8]:
        """For two classes: +1 for the rows of the second, and -1 for those of the first."""
        return (2 * self.classes - 1).astype(np.int8)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """With two classes it picks `classes_[1]` where f(x) > 0, and with more the highest score."""

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Return the class of each row of X."""
        scores = self.decision_function(X)
        best = scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(np.intp)
        return np.asarray(self.classes_[best])

    def _training_set(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, *, thorough: bool = False
    ) -> TrainingSet:
        self._check_settings()
        matrix, labels = checked_rows_and_targets(self, X, y, thorough=thorough)
        weights = checked_weights(sample_weight, len(labels))
        return TrainingSet(matrix, self._number_classes(labels, weights), weights)

    def _number_classes(self, labels: NDArray[Any], weights: Floats) -> NDArray[np.int32]:
        """Set `classes_`, and return the position of each label in it."""
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise ValueError(
                "Only binary classification is supported. For more classes, use LinearSVM or "
                "KernelSVM, or fit one machine for each class against the rest."
            )
        _require_two_classes(numbers, weights)
        self.classes_ = classes
        return numbers.astype(np.int32)

    def _weigh_classes(self, data: TrainingSet) -> Floats:
        """Set `class_weight_`, and return each row's sample weight times its class's."""
        with np.errstate(divide="ignore"):  # "balanced" divides by the weight of each class.
            factors = compute_class_weight(
                self.class_weight,
                classes=self.classes_,
                y=self.classes_[data.classes],
                sample_weight=data.weights,
            )
        present = np.bincount(data.classes, data.weights) > 0
        self.class_weight_ = np.where(present, factors, 0.0)
        weights: Floats = data.weights * self.class_weight_[data.classes]
        _require_two_classes(data.classes, weights)
        return weights

    def _start(self, shape: tuple[int, ...]) -> Floats | None:
        """The last fit's coefficients, if a warm start can use them."""
        last = getattr(self, "_coefficients", None)
        return last if self.warm_start and last is not None and last.shape == shape else None


class TwoClassClassifier(Classifier):
    """A classifier that refuses more than two classes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _require_two_classes(numbers: NDArray[Any], weights: Floats) -> None:
    if np.count_nonzero(np.bincount(numbers, weights > 0)) < 2:
        raise ValueError("Fitting needs two classes with weights above zero, but got one class.")
