from typing import TypeAlias

from spamsvm.svm.algorithms.extension_solvers import Dual
from spamsvm.svm.solvers import AnyRows, Buffer, Kernel, LinearStart

_Floats: TypeAlias = memoryview[float]
# loss, tol, max_iter, seed, bias_scale, primal
_LinearSettings: TypeAlias = tuple[str, float, int, int, float, bool]
_LinearFit: TypeAlias = tuple[_Floats, float, _Floats, bool, int]

def fit_linear_float32(
    rows: AnyRows, signs: Buffer, costs: Buffer, settings: _LinearSettings, start: LinearStart, /
) -> _LinearFit: ...

fit_linear_float64 = fit_linear_float32

def fit_one_against_rest_float32(
    rows: AnyRows,
    classes: Buffer,
    count: int,
    costs: Buffer,
    machines: list[tuple[int, float, LinearStart]],
    settings: _LinearSettings,
    threads: int,
    /,
) -> list[_LinearFit]: ...

fit_one_against_rest_float64 = fit_one_against_rest_float32

def fit_shared_slack(
    rows: AnyRows, losses: Buffer, examples: Buffer, start: Buffer, gap: float, max_iter: int, /
) -> tuple[_Floats, _Floats]: ...
def linear_scores_float32(rows: AnyRows, weights: Buffer, bias: float, /) -> _Floats: ...

linear_scores_float64 = linear_scores_float32

class DotProducts:
    def __init__(self, rows: AnyRows, cache_mb: float, threads: int, /) -> None: ...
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
    def solve_dual(
        self, kernel: Kernel, dual: Dual, tol: float, max_iter: int, /
    ) -> tuple[_Floats, _Floats, tuple[float, float], bool, int]: ...

def fit_one_against_one(
    rows: AnyRows,
    kernel: Kernel,
    classes: Buffer,
    count: int,
    costs: Buffer,
    nu: float | None,
    tol: float,
    max_iter: int,
    start: Buffer,
    cache_mb: float,
    threads: int,
    /,
) -> tuple[_Floats, list[tuple[float, float, float, bool, int]]]: ...
def index_support(rows: AnyRows, coefficients: Buffer, /) -> bytes: ...

class SupportIndex:
    def __init__(self, buffer: Buffer, threads: int, /) -> None: ...
    def size(self) -> int: ...
    def scores(
        self, rows: AnyRows, kernel: Kernel, coefficients: Buffer, bias: float, slack: float, /
    ) -> _Floats: ...
    def kernel_values(self, rows: AnyRows, kernel: Kernel, /) -> _Floats: ...
