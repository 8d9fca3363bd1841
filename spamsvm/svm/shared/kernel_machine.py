"""What the estimators with a kernel share: gamma, the limit on steps, and the support vectors."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from spamsvm.svm.algorithms.extension_solvers import Dual, DualFit, solve_dual
from spamsvm.svm.shared.base import Estimator
from spamsvm.svm.shared.inputs import Floats, Matrix, Positions, as_rows
from spamsvm.svm.solvers import AnyRows, DenseRows, DotProducts, Kernel, SupportIndex, index_support

_VALUES_PER_BATCH = 2**21


class KernelMachine(Estimator):
    """An estimator of f(x) = sum_i u_i K(x_i, x) + b, where the x_i are its support vectors."""

    @property
    def coef_(self) -> Floats:
        """The normal w of the hyperplane, which exists only with the linear kernel."""
        check_is_fitted(self)
        if self._kernel.name != "linear":
            raise AttributeError("coef_ exists only with the linear kernel")
        return np.asarray(self._coefficients_by_machine() @ self.support_vectors_)

    def _coefficients_by_machine(self) -> Floats:
        return self.dual_coef_

    def _kernel_for(self, rows: AnyRows) -> Kernel:
        return Kernel(self.kernel, gamma_for(self.gamma, rows), self.degree, self.coef0)

    def _dot_products(self, rows: AnyRows) -> DotProducts:
        return DotProducts(rows, self.cache_size, self.n_threads)

    def _step_limit(self, variables: int) -> int:
        return int(self.max_iter) if self.max_iter >= 0 else max(10**7, 100 * variables)

    def _solve(self, rows: AnyRows, kernel: Kernel, dual: Dual) -> DualFit:
        limit = self._step_limit(len(dual.linear))
        fit = solve_dual(self._dot_products(rows), kernel, dual, tol=self.tol, max_iter=limit)
        self.n_iter_ = fit.iterations
        return fit

    def _keep(
        self,
        matrix: Matrix,
        rows: AnyRows,
        kernel: Kernel,
        coefficients: Floats,
        bias: float,
        signs: tuple[int, ...] = (),
    ) -> None:
        """Store one machine. Given `signs`, its support vectors are listed sign by sign."""
        groups = [np.sign(coefficients) == sign for sign in signs] or [coefficients != 0]
        self._list_support(matrix, [np.flatnonzero(group) for group in groups])
        self.dual_coef_: Floats = coefficients[np.newaxis, self.support_]
        self.intercept_ = np.array([bias])
        self._kernel, self._coefficients = kernel, coefficients
        self._index = index_support(rows, coefficients)

    def _list_support(self, matrix: Matrix, groups: list[Positions]) -> None:
        self.support_ = np.concatenate(groups).astype(np.int32)
        self.n_support_ = np.array([len(group) for group in groups], np.int32)
        self.support_vectors_ = matrix[self.support_]

    def _scores(self, X: Matrix) -> Floats:
        """Return f(x) of the machine that `_keep` stored, for each row of X."""
        queries = as_rows(self._queries(X))
        index = SupportIndex(self._index, self.n_threads)
        coefficients = self._coefficients[self._coefficients != 0]
        bias, slack = self.intercept_[0], self.tol / 10  # the fit itself is only good to `tol`
        return np.asarray(index.scores(queries, self._kernel, coefficients, bias, slack))


def kernel_batches(
    index: SupportIndex, queries: Matrix, kernel: Kernel
) -> Iterator[tuple[slice, Floats]]:
    """K between the queries and the indexed rows, a few queries at a time to bound the memory."""
    for batch in gen_batches(queries.shape[0], _VALUES_PER_BATCH // (len(index) + 1) + 1):
        values = np.asarray(index.kernel_values(as_rows(queries[batch]), kernel))
        yield batch, values.reshape(batch.stop - batch.start, len(index))


def index_all(matrix: Matrix, threads: int | None) -> SupportIndex:
    """Return an index of every row of the matrix, for `kernel_batches`."""
    return SupportIndex(index_support(as_rows(matrix), np.ones(matrix.shape[0])), threads)


def gamma_for(gamma: float | str, rows: AnyRows) -> float:
    """Return the number that "scale" or "auto" stands for on these rows."""
    if not isinstance(gamma, str):
        return gamma
    if gamma == "auto":
        return 1 / rows.columns
    variance = _variance(rows)
    return 1 / (rows.columns * variance) if variance > 0 else 1.0


def _variance(rows: AnyRows) -> float:
    """The variance of all entries, the zeros that are not stored included."""
    if isinstance(rows, DenseRows):
        stored, entries = rows.values.astype(np.float64), len(rows.values)
    else:
        stored = rows.values[: rows.offsets[-1]].astype(np.float64)
        entries = (len(rows.offsets) - 1) * rows.columns
    with np.errstate(invalid="ignore"):  # The solvers refuse values that are not finite.
        mean = stored.sum() / entries
        stored -= mean
        # Not `stored @ stored`, which would leave BLAS's threads spinning while the solver runs.
        squares = np.einsum("i,i->", stored, stored)
        return float((squares + (entries - len(stored)) * mean**2) / entries)
