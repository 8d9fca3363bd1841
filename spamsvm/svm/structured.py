"""The structured SVM as a scikit-learn estimator."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.algorithms.cutting_planes import fit_structure
from spamsvm.svm.shared.base import Estimator
from spamsvm.svm.shared.inputs import Floats, Matrix, checked_rows, checked_weights
from spamsvm.svm.shared.settings import NONE, instance_of, whole_number
from spamsvm.svm.structure import Structure
from spamsvm.svm.taxonomy import Taxonomy


def _has_taxonomy(estimator: "StructuredSVM") -> bool:
    return estimator.structure is None or isinstance(estimator.structure, Taxonomy)


class StructuredSVM(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A linear SVM whose outputs have parts: paths in a tree, sequences, or what you define.

    The true output of each example has to outscore every other by a margin that grows with the
    loss between them (Tsochantaridis and others, 2005).

    Parameters
    ----------
    structure : Structure or None, default=None
        It gives the joint features, the loss and the argmax. None is `Taxonomy()`.
    C : float, default=1.0
        The penalty on each example's margin violation.
    fit_intercept : bool, default=True
        Add a column of ones to X, if the structure takes rows. Its weights are regularised too.
    tol : float, default=1e-3
        The fit stops when the duality gap is at most this share of the objective.
    max_iter : int, default=1000
        The most rounds, in each of which the structure searches once for every example. Stopping
        there gives a `ConvergenceWarning`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_joint_features,)
    structure_ : Structure
        The copy of `structure` that was prepared for the fit.
    objective_ : float
    duality_gap_ : float
        The objective is at most this far above its minimum, if the structure's argmax is exact.
    classes_ : ndarray of shape (n_classes,)
        It exists only if the structure has it, as `Taxonomy` does.
    n_iter_ : int

    Examples
    --------
    >>> rows, folders = [[1, 1, 0], [1, 0, 1], [-1, 0, 0]], ["work/lab", "work/teaching", "home"]
    >>> StructuredSVM(Taxonomy()).fit(rows, folders).predict([[1, 2, 0]]).tolist()
    ['work/lab']
    """

    _rules = {
        "structure": instance_of("an instance of a subclass of Structure", Structure) | NONE,
        "max_iter": whole_number(0),
    }

    def __init__(
        self,
        structure: Structure | None = None,
        C: float = 1.0,
        fit_intercept: bool = True,
        *,
        tol: float = 1e-3,
        max_iter: int = 1000,
    ) -> None:
        self.structure = structure
        self.C = C
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to inputs and their outputs. A weight multiplies C, and 0 leaves an example out."""
        self._check_settings()
        if y is None:
            raise ValueError("StructuredSVM requires y to be passed, but the target y is None.")
        structure = Taxonomy() if self.structure is None else deepcopy(self.structure)
        if structure.takes_rows:
            X = self._with_ones(checked_rows(self, X, reset=True, thorough=True))
        y = structure.prepare(X, y)
        if _count(X) != _count(y) or _count(y) == 0:
            raise ValueError(
                f"X and y need the same number of examples, and at least one, but have "
                f"{_count(X)} and {_count(y)}."
            )
        costs = self.C * checked_weights(sample_weight, _count(y))
        fit = fit_structure(structure, X, y, costs, self.tol, self.max_iter)
        self.structure_, self.coef_, self.n_iter_ = structure, fit.weights, fit.rounds
        self.objective_, self.duality_gap_ = fit.objective, fit.duality_gap
        self._warn_unless(fit.converged)
        return self

    def predict(self, X: Any) -> Any:
        """Return the best output for each input, in the form that the structure gives."""
        inputs = self._inputs(X)
        return self.structure_.argmax(inputs, self.coef_)

    @available_if(_has_taxonomy)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Matrix) -> Floats:
        """Return the score of each class of a `Taxonomy`; for two, the second less the first."""
        inputs = self._inputs(X)
        assert isinstance(self.structure_, Taxonomy)
        scores = self.structure_.scores(inputs, self.coef_)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of the outputs that are wholly right, which means their loss is 0."""
        if _has_taxonomy(self):  # y may have labels that the tree lacks.
            return float(super().score(X, y, sample_weight))
        guesses = self.predict(X)
        right = np.asarray(self.structure_.loss(y, guesses)) == 0
        return float(np.average(right, weights=checked_weights(sample_weight, len(right))))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that the structure found, if its outputs are classes."""
        return np.asarray(self.structure_.classes_)  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if not _has_taxonomy(self):  # Or else cross-validation would stratify by the outputs.
            tags.estimator_type = tags.classifier_tags = None
        return tags

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._with_ones(self._queries(X, thorough=True)) if self.structure_.takes_rows else X

    def _with_ones(self, matrix: Matrix) -> Matrix:
        if not self.fit_intercept:
            return matrix
        ones = np.ones((matrix.shape[0], 1), matrix.dtype)
        if sparse.issparse(matrix):
            return sparse.hstack([matrix, sparse.csr_array(ones)], format="csr")
        return np.hstack([matrix, ones])


def _count(examples: Any) -> int:
    return int(examples.shape[0]) if sparse.issparse(examples) else len(examples)
