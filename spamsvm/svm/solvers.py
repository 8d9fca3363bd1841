"""The C++ solvers as plain calls on buffers.

Scoring a message goes through this module, so it imports nothing slow. Arrays may be any flat,
contiguous buffer of the stated type, and come back as typed memoryviews. Malformed input raises
ValueError. Every call releases the GIL, gives way to Ctrl-C, and leaves no thread behind.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from spamsvm.svm import _native

# An array.array, memoryview or numpy array. Python 3.11 has no type that covers them all.
Buffer: TypeAlias = Any

NO_FLOAT32 = memoryview(b"").cast("f")
NO_FLOAT64 = memoryview(b"").cast("d")


class Rows(NamedTuple):
    """A matrix in compressed sparse row form. Row i spans `offsets[i]:offsets[i + 1]`."""

    offsets: Buffer  # int64
    indices: Buffer  # int32, increasing within a row
    values: Buffer  # float32
    columns: int


class DenseRows(NamedTuple):
    """A matrix with every entry stored, row after row."""

    values: Buffer  # float32
    columns: int


AnyRows: TypeAlias = Rows | DenseRows


class LinearFit(NamedTuple):
    """The hyperplane f(x) = weights . x + bias, and the dual solution behind it."""

    weights: memoryview[float]  # one a column: float32, or float64 if `precise`
    bias: float
    coefficients: memoryview[float]  # float64, alpha * y for each row
    converged: bool
    iterations: int  # passes over the rows that were not shrunk away, or Newton steps


class LinearStart(NamedTuple):
    """Where a linear fit begins: the `start`, `start_weights` and `start_bias` of `fit_linear`."""

    coefficients: Buffer = NO_FLOAT64
    weights: Buffer = NO_FLOAT32
    bias: float = 0.0


def fit_linear(
    rows: AnyRows,
    signs: Buffer,
    costs: Buffer,
    *,
    loss: str = "hinge",
    tol: float = 1e-3,
    max_iter: int = 10_000,
    seed: int = 0,
    bias_scale: float = 1.0,
    start: Buffer | None = None,
    start_weights: Buffer | None = None,
    start_bias: float = 0.0,
    precise: bool = False,
    primal: bool = False,
) -> LinearFit:
    """Fit a linear SVM by dual coordinate descent, without copying the rows.

    Parameters
    ----------
    signs : int8, +1 or -1 for each row.
    costs : float64, C times the weight of each row. 0 leaves the row out.
    loss : "hinge" or "squared_hinge".
    bias_scale : The value of the constant feature whose weight gives the bias. 0 fits no bias.
    start : float64 coefficients to start from. They are clipped to what signs and costs allow.
    start_weights, start_bias : The float32 hyperplane that goes with `start`. It may include
        the share of rows that are not in `rows`, which then stays fixed.
    precise : Keep the weights in float64, which a `tol` below about 1e-5 needs.
    primal : Use Newton's method instead, which is far quicker where rows outnumber columns. It
        needs the squared hinge, and starts from `start_weights` and `start_bias` alone.
    """
    fit = _native.fit_linear_float64 if precise else _native.fit_linear_float32
    start = NO_FLOAT64 if start is None else start
    start_weights = NO_FLOAT32 if start_weights is None else start_weights
    settings = (loss, tol, max_iter, seed, bias_scale, primal)
    origin = LinearStart(start, start_weights, start_bias)
    return LinearFit(*fit(rows, signs, costs, settings, origin))


def fit_one_against_rest(
    rows: AnyRows,
    classes: Buffer,
    count: int,
    costs: Buffer,
    *,
    only: Sequence[int] | None = None,
    own_factors: Sequence[float] | None = None,
    starts: Sequence[LinearStart] | None = None,
    loss: str = "hinge",
    tol: float = 1e-3,
    max_iter: int = 10_000,
    seed: int = 0,
    bias_scale: float = 1.0,
    precise: bool = False,
    primal: bool = False,
    threads: int | None = None,
) -> list[LinearFit]:
    """Fit a linear SVM for each class against all the others, side by side on the same rows.

    Each fit is the one that `fit_linear` would give, whatever the number of threads. The
    parameters that are not listed here are as there.

    Parameters
    ----------
    classes : int32, the class of each row, from 0 to `count` - 1.
    only : The classes to fit machines for, in the order of the result; by default all. Each
        machine has a weight for every column, so asking for a few at a time bounds the memory.
    own_factors : For each machine, a factor on the costs of the rows of its own class.
    starts : For each machine, where it begins.
    threads : How many machines are fitted at once. The default is as in `DotProducts`.
    """
    fit = _native.fit_one_against_rest_float64 if precise else _native.fit_one_against_rest_float32
    wanted = range(count) if only is None else only
    factors = [1.0] * len(wanted) if own_factors is None else own_factors
    origins = [LinearStart()] * len(wanted) if starts is None else starts
    if not len(wanted) == len(factors) == len(origins):
        raise ValueError("own_factors and starts need one entry for each machine")
    machines = list(zip(wanted, factors, origins, strict=True))
    settings = (loss, tol, max_iter, seed, bias_scale, primal)
    fits = fit(rows, classes, count, costs, machines, settings, threads or default_threads())
    return [LinearFit(*fields) for fields in fits]


def linear_scores(rows: AnyRows, weights: Buffer, bias: float) -> memoryview[float]:
    """Return f(x) for each row, as float64. The weights are float32 or float64, one a column."""
    if memoryview(weights).itemsize == 8:
        return _native.linear_scores_float64(rows, weights, bias)
    return _native.linear_scores_float32(rows, weights, bias)


class Kernel(NamedTuple):
    """K(x, z), by name. A kernel ignores the parameters that its formula lacks.

    "linear" is x.z, "poly" is (gamma x.z + coef0)^degree, "rbf" is exp(-gamma |x - z|^2), and
    "sigmoid" is tanh(gamma x.z + coef0).
    """

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0


class KernelFit(NamedTuple):
    """The function f(x) = sum_i coefficients[i] K(row i, x) + bias."""

    coefficients: memoryview[float]  # float64, alpha * y for each row
    bias: float
    scores: memoryview[float]  # float64, f(x) for each row, those left out too
    margin: float  # its full width, 2 / |w|; infinite if w is 0
    duality_gap: float  # the primal objective less the dual
    converged: bool
    iterations: int  # pairs optimised


class DotProducts:
    """The dot products of rows with one another, computed on demand and kept within `cache_mb`.

    They serve every fold, C and kernel that is fitted on these rows, which must not change
    meanwhile. A fit prefers the rows that are cached, so `cache_mb` and earlier fits can move its
    result, within its tolerance. Fits from several threads take turns. `threads` defaults to
    `OMP_NUM_THREADS`, or else to the number of CPUs, and never changes a result.

    For 2,000 `DenseRows` or more, the cache holds the float32 values of one kernel instead, as long
    as their rounding stays within the tolerance of the fits.
    """

    def __init__(self, rows: AnyRows, cache_mb: float = 200, threads: int | None = None) -> None:
        self._native = _native.DotProducts(rows, cache_mb, threads or default_threads())


def fit_kernel(
    dots: DotProducts,
    kernel: Kernel,
    signs: Buffer,
    costs: Buffer,
    *,
    nu: float | None = None,
    tol: float = 1e-3,
    max_iter: int = 10_000_000,
    start: Buffer | None = None,
) -> KernelFit:
    """Fit a kernel SVM with a free bias, by sequential minimal optimisation.

    Parameters
    ----------
    signs : int8, +1 or -1 for each row.
    costs : float64, C times the weight of each row. 0 leaves the row out, and infinity allows it
        no slack: the hard margin. With `nu`, only their proportions matter.
    nu : Fit the nu-SVM, scaled to put the margin at f(x) = +1 and -1.
    tol : The largest violation of the optimality conditions, in the units of f(x).
    start : float64 coefficients to start from. They are clipped and repaired to be feasible.

    Raises ValueError if `nu` is infeasible, or if `nu` or the hard margin leaves no margin.
    """
    start = NO_FLOAT64 if start is None else start
    return KernelFit(*dots._native.fit(kernel, signs, costs, nu, tol, max_iter, start))


def index_support(rows: AnyRows, coefficients: Buffer) -> bytes:
    """Pack the rows whose float64 coefficient is not 0, in their order, for `SupportIndex`."""
    return _native.index_support(rows, coefficients)


class SupportIndex:
    """Support vectors, read in place from the bytes that `index_support` gave.

    The buffer must start at a multiple of 8 bytes, and may be a memory map: opening reads only a
    header. Damaged bytes raise ValueError or give wrong numbers, but are never read past. A
    query's columns that no support vector has count only toward its norm.
    """

    def __init__(self, buffer: Buffer, threads: int | None = None) -> None:
        self._native = _native.SupportIndex(buffer, threads or default_threads())

    def __len__(self) -> int:
        return self._native.size()

    def scores(
        self,
        query_rows: AnyRows,
        kernel: Kernel,
        support_coefficients: Buffer,
        bias: float,
        slack: float = 0.0,
    ) -> memoryview[float]:
        """Return f(x) for each query, given one float64 coefficient for each support vector.

        Wide dense rows are multiplied in float32 where that should move f(x) by less than `slack`.
        """
        return self._native.scores(query_rows, kernel, support_coefficients, bias, slack)

    def kernel_values(self, query_rows: AnyRows, kernel: Kernel) -> memoryview[float]:
        """Return K(query q, support vector s), as float64 at `q * len(self) + s`."""
        return self._native.kernel_values(query_rows, kernel)


def default_threads() -> int:
    """Return `OMP_NUM_THREADS`, or else the number of CPUs."""
    # joblib sets this in its workers, which keeps a parallel grid search from crowding the CPUs.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cpus, int(limit) or cpus) if limit.isdecimal() else cpus
