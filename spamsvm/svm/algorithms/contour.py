"""Which rows lie in the same connected part of a one-class machine's contour.

Two rows are joined if the straight line between them stays inside. Only short lines are tried: from
each row to its nearest neighbours, and then across the narrowest gaps between the parts that this
leaves. So the number of lines grows with the number of rows, and not with its square.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spamsvm.svm.algorithms.neighbours import nearest
from spamsvm.svm.shared.inputs import Floats, Matrix, Positions, squared_norms
from spamsvm.svm.shared.kernel_machine import index_all, kernel_batches
from spamsvm.svm.solvers import Kernel

_NEIGHBOURS = 10
_DOT = Kernel("linear")

# A line is tried at its middle, then its quarters, and so on, down to this share of its length or
# until the points are this close in units of the kernel's width, 1 / sqrt(gamma).
_MOST_PIECES = 16
_FINE_ENOUGH = 0.1


class Contour:
    """The region where sum_s weights[s] exp(-gamma |x - support[s]|^2) is at least `level`."""

    def __init__(
        self, support: Matrix, weights: Floats, gamma: float, level: float, threads: int | None
    ) -> None:
        self._index, self._norms = index_all(support, threads), squared_norms(support)
        self._weights, self._gamma, self._level = weights, gamma, level

    def holds_lines(self, starts: Matrix, ends: Matrix) -> NDArray[np.bool_]:
        """For each pair of rows, whether the line between them stays inside."""
        lengths = self._gamma * squared_norms(ends - starts)
        both = zip(self._exponents(starts), self._exponents(ends), strict=True)
        held = [self._hold(near, far, lengths[batch]) for (batch, near), (_, far) in both]
        return np.concatenate(held)

    def _exponents(self, points: Matrix) -> Iterator[tuple[slice, Floats]]:
        """-gamma |x - s|^2 for each point x and support vector s, a batch of points at a time."""
        norms = squared_norms(points)[:, np.newaxis]
        for batch, dots in kernel_batches(self._index, points, _DOT):
            yield batch, self._gamma * (2 * dots - norms[batch] - self._norms)

    def _hold(self, near: Floats, far: Floats, lengths: Floats) -> NDArray[np.bool_]:
        # For x = (1 - t) a + t b, no point has to be formed, however wide the rows are:
        # |x - s|^2 = (1 - t) |a - s|^2 + t |b - s|^2 - t (1 - t) |a - b|^2
        inside = np.ones(len(lengths), bool)
        pieces = 2
        while pieces <= _MOST_PIECES:
            coarse = (pieces == 2) | (lengths > (_FINE_ENOUGH * pieces / 2) ** 2)
            for t in np.arange(1, pieces, 2) / pieces:
                lines = np.flatnonzero(inside & coarse)
                exponents = (1 - t) * near[lines] + t * far[lines]
                exponents += t * (1 - t) * lengths[lines, np.newaxis]
                values = np.exp(exponents.clip(-100, 0, out=exponents), out=exponents)
                inside[lines] = np.einsum("ls,s->l", values, self._weights) >= self._level
            pieces *= 2
        return inside


def connected_parts(points: Matrix, contour: Contour, threads: int | None) -> Positions:
    """A number for each point, which it shares with those in its part of the contour."""
    everyone = np.arange(points.shape[0])
    parts = everyone
    _, neighbours = nearest(points, points, min(_NEIGHBOURS + 1, len(everyone)), threads)
    for rank, others in enumerate(neighbours.T):
        # The line may have been tried from its other end.
        is_new = (neighbours[others, :rank] != everyone[:, np.newaxis]).all(axis=1)
        parts = _joined(parts, points, everyone[is_new], others[is_new], contour)
    while not np.array_equal(bridged := _bridged(parts, points, contour, threads), parts):
        parts = bridged
    return parts


def _bridged(parts: Positions, points: Matrix, contour: Contour, threads: int | None) -> Positions:
    """Try the gaps between parts that are so large that their rows' neighbours are all their own.

    Any two such parts differ in some bit of their numbers. So for each bit, the parts that have it
    look for the nearest row among those that lack it.
    """
    rows = np.flatnonzero(np.bincount(parts)[parts] > _NEIGHBOURS // 2)
    large, numbers = np.unique(parts[rows], return_inverse=True)
    for bit in range(max(len(large) - 1, 0).bit_length()):
        has_bit = (numbers >> bit) % 2 == 1
        starts, others = rows[has_bit], rows[~has_bit]
        distances, found = nearest(points[others], points[starts], 1, threads)
        order = distances[:, 0].argsort()
        starts, ends = starts[order], others[found[order, 0]]
        _, shortest = np.unique(parts[starts] * len(parts) + parts[ends], return_index=True)
        parts = _joined(parts, points, starts[shortest], ends[shortest], contour)
    return parts


def _joined(
    parts: Positions, points: Matrix, starts: Positions, ends: Positions, contour: Contour
) -> Positions:
    """The parts once those of these lines that stay inside the contour have joined them."""
    apart = parts[starts] != parts[ends]
    if not apart.any():
        return parts
    starts, ends = starts[apart], ends[apart]
    held = contour.holds_lines(points[starts], points[ends])
    links = np.ones(held.sum()), (parts[starts[held]], parts[ends[held]])
    graph = sparse.csr_matrix(links, shape=(parts.max() + 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][parts], np.intp)
