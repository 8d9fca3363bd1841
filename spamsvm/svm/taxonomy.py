"""Classes that are arranged in a tree, as a structure for `StructuredSVM`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from spamsvm.svm.shared.inputs import Floats, Matrix, Positions
from spamsvm.svm.structure import Structure


@dataclass
class Taxonomy(Structure):
    """Labels that are paths, such as "work/lab". Classes on one branch learn from one another.

    Every node of the tree has a weight vector, and a class scores the sum of those on its path. A
    mistake costs half the number of steps between the two classes, so 1 between siblings. With flat
    labels this is the multiclass machine of Crammer and Singer (2001).

    Parameters
    ----------
    separator : str, default="/"

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels of the fit. One may lie on the path of another.
    nodes_ : list of str
        The path of each node. The weights are those of the first node, then the second, and so on.
    """

    separator: str = "/"

    takes_rows = True

    def prepare(self, X: Matrix, y: Any) -> NDArray[Any]:
        """Build the tree from the labels."""
        labels: NDArray[Any] = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("Fitting needs two classes, but got one class.")
        paths = [self._path_to(str(label)) for label in self.classes_]
        self.nodes_ = sorted({node for path in paths for node in path})
        numbers = {node: number for number, node in enumerate(self.nodes_)}
        members = [numbers[node] for path in paths for node in path]
        offsets = np.cumsum([0, *map(len, paths)])
        self._paths = sparse.csr_array((np.ones(len(members)), members, offsets))  # class by node
        return labels

    def joint_features(self, X: Matrix, y: Any) -> Matrix:
        """Return each row of X once for each node on its label's path, in that node's columns."""
        paths = self._paths[self._numbers(y)]
        copies = sparse.csr_array(X)[np.repeat(np.arange(X.shape[0]), np.diff(paths.indptr))]
        shifts = np.repeat(paths.indices.astype(np.int64) * X.shape[1], np.diff(copies.indptr))
        arrays = copies.data, copies.indices + shifts, copies.indptr[paths.indptr]
        return sparse.csr_array(arrays, shape=(X.shape[0], len(self.nodes_) * X.shape[1]))

    def loss(self, truth: Any, guesses: Any) -> Floats:
        """Return half the number of nodes that are on only one of the two paths."""
        difference = self._paths[self._numbers(truth)] - self._paths[self._numbers(guesses)]
        return np.asarray(abs(difference).sum(axis=1) / 2)

    def argmax(self, X: Matrix, weights: Floats, truth: Any = None) -> NDArray[Any]:
        """Return the best label for each row, by trying them all."""
        scores = self.scores(X, weights)
        if truth is not None:
            depths, numbers = np.diff(self._paths.indptr), self._numbers(truth)
            shared = (self._paths[numbers] @ self._paths.T).toarray()
            scores += (depths[numbers, np.newaxis] + depths) / 2 - shared
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    def scores(self, X: Matrix, weights: Floats) -> Floats:
        """Return the score of each class, for each row."""
        return np.asarray(X @ weights.reshape(len(self.nodes_), -1).T @ self._paths.T)

    def _path_to(self, label: str) -> list[str]:
        steps = label.split(self.separator)
        return [self.separator.join(steps[:depth]) for depth in range(1, len(steps) + 1)]

    def _numbers(self, labels: Any) -> Positions:
        numbers = np.searchsorted(self.classes_, labels).clip(max=len(self.classes_) - 1)
        if (self.classes_[numbers] != labels).any():
            raise ValueError("A label is not among the classes of the fit.")
        return np.asarray(numbers)
