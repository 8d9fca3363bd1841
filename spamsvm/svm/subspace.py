"""A few directions in the space of the weights, within which a full covariance is affordable."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from spamsvm.svm.shared.inputs import Floats, Matrix, squared_norms


class Subspace:
    """An orthonormal basis of at most `rank` directions.

    With few columns these are the columns. Otherwise they span some of the rows, and with few rows
    all of them. In the first and last case no training row has anything outside it.
    """

    def __init__(self, matrix: Matrix, rank: int) -> None:
        rows, columns = matrix.shape
        self.is_complete = min(rows, columns) <= rank
        self._landmarks: Matrix | None = None
        if columns > rank:
            self._landmarks = matrix[np.sort(np.random.default_rng(0).permutation(rows)[:rank])]
            sizes, directions = np.linalg.eigh(self._dots(self._landmarks))
            sound = sizes > 1e-10 * sizes[-1]
            self._mixing = directions[:, sound] / np.sqrt(sizes[sound])

    def split(self, matrix: Matrix) -> tuple[Floats, Floats]:
        """Each row's coordinates in the basis, and the squared length of what is left of it."""
        if self._landmarks is None:
            return matrix.toarray() if sparse.issparse(matrix) else matrix, np.zeros(
                matrix.shape[0]
            )
        coordinates = self._dots(matrix) @ self._mixing
        return coordinates, np.maximum(0, squared_norms(matrix) - squared_norms(coordinates))

    def expand(self, coordinates: Floats) -> Floats:
        """The vector, with an entry for each column, that has these coordinates."""
        if self._landmarks is None:
            return coordinates
        return np.asarray(self._landmarks.T @ (self._mixing @ coordinates))

    def _dots(self, matrix: Matrix) -> Floats:
        assert self._landmarks is not None
        return np.asarray(safe_sparse_dot(matrix, self._landmarks.T, dense_output=True))
