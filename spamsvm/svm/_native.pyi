from typing import TypeAlias

from spamsvm.svm.solvers import Buffer, Kernel, Rows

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

class DotProducts:
    def __init__(self, rows: Rows, cache_mb: float, threads: int, /) -> None: ...
    def fit(
        self,
        kernel: Kernel,
        signs: Buffer,
        costs: Buffer,
        nu: float | None,
        tol: float,
        max_iter: int,
        start: Buffer,
        /,
    ) -> tuple[_Floats, float, _Floats, float, float, bool, int]: ...

def index_support(rows: Rows, coefficients: Buffer, /) -> bytes: ...

class SupportIndex:
    def __init__(self, buffer: Buffer, threads: int, /) -> None: ...
    def size(self) -> int: ...
    def scores(
        self, rows: Rows, kernel: Kernel, coefficients: Buffer, bias: float, /
    ) -> _Floats: ...
    def kernel_values(self, rows: Rows, kernel: Kernel, /) -> _Floats: ...
