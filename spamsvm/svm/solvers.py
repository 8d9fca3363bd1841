"""The C++ solvers as plain calls on buffers.

Scoring a message goes through this module, so it imports nothing slow. Arrays may be any flat,
contiguous buffer of the stated type, and come back as typed memoryviews. Malformed input raises
ValueError. Every call releases the GIL, gives way to Ctrl-C, and leaves no thread behind.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from spamsvm.svm import _native

# An array.array, memoryview or numpy array. Python 3.11 has no type that covers them all.
Buffer: TypeAlias = Any

_NO_FLOAT32 = memoryview(b"").cast("f")
_NO_FLOAT64 = memoryview(b"").cast("d")


class Rows(NamedTuple):
    """A matrix in compressed sparse row form. Row i spans `offsets[i]:offsets[i + 1]`."""

    offsets: Buffer  # int64
    indices: Buffer  # int32, increasing within a row
    values: Buffer  # float32
    columns: int


class LinearFit(NamedTuple):
    """The hyperplane f(x) = weights . x + bias, and the dual solution behind it."""

    weights: memoryview[float]  # one a column: float32, or float64 if `precise`
    bias: float
    coefficients: memoryview[float]  # float64, alpha * y for each row
    converged: bool
    iterations: int  # passes over the rows that were not shrunk away


def fit_linear(
    rows: Rows,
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
    """
    fit = _native.fit_linear_float64 if precise else _native.fit_linear_float32
    start = _NO_FLOAT64 if start is None else start
    start_weights = _NO_FLOAT32 if start_weights is None else start_weights
    settings = (loss, tol, max_iter, seed, bias_scale)
    return LinearFit(*fit(rows, signs, costs, *settings, start, start_weights, start_bias))


def linear_scores(rows: Rows, weights: Buffer, bias: float) -> memoryview[float]:
    """f(x) for each row, as float64. The weights are float32 or float64, one a column."""
    if memoryview(weights).itemsize == 8:
        return _native.linear_scores_float64(rows, weights, bias)
    return _native.linear_scores_float32(rows, weights, bias)
