"""Seeded problems for the solvers, and the kernels written plainly to check them against."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

import spamsvm
from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import DotProducts, Kernel, fit_kernel

ESTIMATORS = [
    spamsvm.LinearSVM,
    spamsvm.KernelSVM,
    spamsvm.OneClassSVM,
    spamsvm.KernelSVR,
    spamsvm.SupportVectorClustering,
    spamsvm.TransductiveSVM,
    spamsvm.BayesianSVM,
    spamsvm.StructuredSVM,
]
KERNELS = [
    Kernel("linear"),
    Kernel("poly", gamma=0.3, degree=2),
    Kernel("poly", gamma=0.2, degree=3, coef0=1),
    Kernel("rbf", gamma=0.3),
    Kernel("sigmoid", gamma=0.05, coef0=-0.5),
]
RBF = KERNELS[3]


class Problem(NamedTuple):
    points: np.ndarray  # float64, but exact in float32
    signs: np.ndarray
    costs: np.ndarray

    @property
    def rows(self):
        return as_rows(self.points)

    def fit(self, kernel, **settings):
        return fit_kernel(DotProducts(self.rows), kernel, self.signs, self.costs, **settings)


def random_problem(seed, size=150, columns=40):
    """Overlapping classes, with columns from full to rare, uneven costs and some rows left out."""
    rng = np.random.default_rng(seed)
    present = rng.random((size, columns)) < rng.permutation(1 / np.arange(1, columns + 1))
    points = (rng.normal(size=(size, columns)) * present).astype(np.float32).astype(np.float64)
    leaning = points @ rng.normal(size=columns) + rng.normal(size=size)
    signs = np.where(leaning > np.quantile(leaning, 0.6), 1, -1).astype(np.int8)
    costs = 10 ** rng.uniform(-1, 1) * rng.choice([0, 0.5, 1, 1, 1, 3], size)
    return Problem(points, signs, costs)


def text_like(seed, size=1500, columns=5000, common=20):
    """Sparse unit rows with word frequencies like a language's, and labels of 0 and 1."""
    rng = np.random.default_rng(seed)
    present = rng.random((size, columns), np.float32) < common / (common + np.arange(columns))
    matrix = sparse.csr_array(present, dtype=np.float32)
    matrix = sparse.csr_array(matrix / np.sqrt(matrix.sum(axis=1, dtype=np.float32))[:, None])
    return matrix, (matrix @ rng.normal(size=columns) > 0).astype(int)


def gram(kernel, left, right):
    dots = left @ right.T
    if kernel.name == "poly":
        return (kernel.gamma * dots + kernel.coef0) ** kernel.degree
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(left, right, "sqeuclidean"))
    if kernel.name == "sigmoid":
        return np.tanh(kernel.gamma * dots + kernel.coef0)
    return dots
