from typing import TypeAlias

from spamsvm.svm.solvers import Buffer, Rows

_Floats: TypeAlias = memoryview[float]

def fit_linear_float32(
    rows: Rows,
    signs: Buffer,
    costs: Buffer,
    loss: str,
    tol: float,
    max_iter: int,
    seed: int,
    bias_scale: float,
    start: Buffer,
    start_weights: Buffer,
    start_bias: float,
    /,
) -> tuple[_Floats, float, _Floats, bool, int]: ...

fit_linear_float64 = fit_linear_float32

def linear_scores_float32(rows: Rows, weights: Buffer, bias: float, /) -> _Floats: ...

linear_scores_float64 = linear_scores_float32
