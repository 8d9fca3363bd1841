"""The C++ solvers that only the estimators need, as plain calls in the manner of `solvers`.

They are apart from it so that scoring a message does not wait for their import.
"""

from __future__ import annotations

from typing import NamedTuple

from spamsvm.svm import _native
from spamsvm.svm.solvers import NO_FLOAT64, AnyRows, Buffer, DotProducts, Kernel, default_threads


class PairFit(NamedTuple):
    """One machine of `fit_one_against_one`. The fields are as in `KernelFit`."""

    bias: float
    margin: float
    duality_gap: float
    converged: bool
    iterations: int


def fit_one_against_one(
    rows: AnyRows,
    kernel: Kernel,
    classes: Buffer,
    count: int,
    costs: Buffer,
    *,
    nu: float | None = None,
    tol: float = 1e-3,
    max_iter: int = 10_000_000,
    start: Buffer | None = None,
    cache_mb: float = 200,
    threads: int | None = None,
) -> tuple[memoryview[float], list[PairFit]]:
    """Fit a kernel SVM for each pair of classes, side by side and sharing their dot products.

    `classes` is int32, from 0 to `count` - 1, and the rest is as in `fit_kernel`. The machines are
    those of (0, 1), (0, 2), ..., (1, 2), ..., each positive for its first class. They come after
    the coefficients, which have that of row i against the k-th other class at `k * rows + i`.
    `start` is laid out in the same way.
    """
    settings = (nu, tol, max_iter, NO_FLOAT64 if start is None else start)
    coefficients, machines = _native.fit_one_against_one(
        rows, kernel, classes, count, costs, *settings, cache_mb, threads or default_threads()
    )
    return coefficients, [PairFit(*fields) for fields in machines]


class Dual(NamedTuple):
    """The problem behind every kernel machine, with one entry in each array for each variable.

        minimise  u'Ku / 2 + linear'u    where  lower <= u <= upper

    and the variables of each group keep the sum that they have in `start`. Each of the n rows may
    have several variables: variable v belongs to row v % n.
    """

    linear: Buffer  # float64
    lower: Buffer  # float64
    upper: Buffer  # float64
    groups: Buffer  # int8, 0 or 1
    start: Buffer  # float64, within the bounds


class DualFit(NamedTuple):
    """The solution of a `Dual`."""

    coefficients: memoryview[float]  # float64, u
    gradient: memoryview[float]  # float64, Ku + linear
    levels: tuple[float, float]  # for each group, the gradient of its variables within bounds
    converged: bool
    iterations: int  # pairs optimised


def solve_dual(
    dots: DotProducts, kernel: Kernel, dual: Dual, *, tol: float = 1e-3, max_iter: int = 10_000_000
) -> DualFit:
    """Solve by sequential minimal optimisation, until no gradient is out of place by over `tol`."""
    return DualFit(*dots._native.solve_dual(kernel, dual, tol, max_iter))


def fit_shared_slack(
    rows: AnyRows, losses: Buffer, examples: Buffer, start: Buffer, *, gap: float, max_iter: int
) -> tuple[memoryview[float], memoryview[float]]:
    """Minimise |w|^2 / 2 + sum_i C_i max_k (losses[k] - w . rows[k]), over the k of example i.

    It returns w and the dual coefficient of each row, after the duality gap has fallen to about
    `gap` or after `max_iter` passes.

    Parameters
    ----------
    losses : float64, one for each row.
    examples : int32, the example that each row belongs to.
    start : float64 coefficients, none negative. Those of example i add up to its C_i.
    """
    return _native.fit_shared_slack(rows, losses, examples, start, gap, max_iter)
