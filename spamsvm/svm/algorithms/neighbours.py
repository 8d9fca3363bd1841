"""The nearest neighbours of rows, and labels that spread along them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import cg
from sklearn.neighbors import NearestNeighbors

from spamsvm.svm.shared.inputs import Floats, Matrix, Positions, squared_norms
from spamsvm.svm.shared.kernel_machine import index_all, kernel_batches
from spamsvm.svm.solvers import Kernel

_LINKS_PER_ROW = 7
_LEAK = 1e-6  # gives the score 0 to the rows that no label can reach


def nearest(
    points: Matrix, queries: Matrix, count: int, threads: int | None
) -> tuple[Floats, Positions]:
    """Return the squared distances and positions of each query's nearest points, in order."""
    if not sparse.issparse(points):
        distances, found = NearestNeighbors(n_neighbors=count).fit(points).kneighbors(queries)
        return distances**2, found
    norms = squared_norms(points)
    distances, found = (np.empty((queries.shape[0], count), kind) for kind in (float, np.intp))
    for batch, dots in kernel_batches(index_all(points, threads), queries, Kernel("linear")):
        excess = norms - 2 * dots
        few = np.argpartition(excess, count - 1)[:, :count]
        found[batch] = np.take_along_axis(few, np.take_along_axis(excess, few, 1).argsort(), 1)
        distances[batch] = np.take_along_axis(excess, found[batch], 1)
    return distances + squared_norms(queries)[:, np.newaxis], found


def spread_labels(points: Matrix, signs: Floats, threads: int | None) -> Floats:
    """A score for each row that is about the mean of its neighbours' (Zhu and others, 2003).

    The rows whose sign is not 0 are pulled toward it.
    """
    size = len(signs)
    _, found = nearest(points, points, min(_LINKS_PER_ROW + 1, size), threads)
    offsets = np.arange(size + 1) * found.shape[1]
    links = sparse.csr_matrix((np.ones(found.size), found.ravel(), offsets), shape=(size, size))
    pulls = _LINKS_PER_ROW * np.abs(signs)
    system = laplacian(links + links.T) + sparse.diags(pulls + _LEAK)
    return np.asarray(cg(system.tocsr(), pulls * signs, maxiter=2000)[0])
