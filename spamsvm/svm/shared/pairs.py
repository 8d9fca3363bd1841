"""The arithmetic of one machine for each pair of classes, laid out as scikit-learn's `SVC` has it.

The pairs are (0, 1), (0, 2), ..., (1, 2), ..., and each is positive for its first class. Support
vectors are listed class by class. Each has a coefficient against every other class, in their order.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spamsvm.svm.shared.inputs import Floats


def sums(values: Floats, coefficients: Floats, counts: NDArray[Any]) -> Floats:
    """Return f(x) less the bias, for each query and pair, from the queries' kernel values."""
    bounds = pairwise(np.r_[0, np.cumsum(counts)])
    # shares[c, k] is what the support vectors of class c add against the k-th other class.
    shares = np.stack([coefficients[:, low:high] @ values[:, low:high].T for low, high in bounds])
    first, second = np.triu_indices(len(counts), 1)
    return np.asarray(shares[first, second - 1] + shares[second, first]).T


def by_machine(coefficients: Floats, counts: NDArray[Any]) -> Floats:
    """The coefficients with a row for each pair, which is 0 for the other classes' vectors."""
    owners = np.repeat(np.arange(len(counts)), counts)
    first, second = (side[:, np.newaxis] for side in np.triu_indices(len(counts), 1))
    of_first = coefficients[second[:, 0] - 1] * (owners == first)
    return np.asarray(of_first + coefficients[first[:, 0]] * (owners == second))


def votes(scores: Floats, classes: int) -> Floats:
    """Return how many pairs each class wins, for each query."""
    won = (scores > 0).astype(np.float64)
    return _credited(won, 1 - won, classes)


def ranking(scores: Floats, classes: int) -> Floats:
    """Return the votes, plus less than a third of one from the scores, which breaks their ties."""
    totals = _credited(scores, -scores, classes)
    return np.asarray(votes(scores, classes) + totals / (3 * (np.abs(totals) + 1)))


def _credited(to_first: Floats, to_second: Floats, classes: int) -> Floats:
    one_hot = sparse.eye_array(classes, format="csr")
    first, second = np.triu_indices(classes, 1)
    return np.asarray(to_first @ one_hot[first] + to_second @ one_hot[second])
