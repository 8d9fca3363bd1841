"""Checks what the estimators are given, and puts it in the solvers' form."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from spamsvm.svm.solvers import AnyRows, DenseRows, Rows

Matrix: TypeAlias = Any  # array-like, or a scipy sparse matrix or array
Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]

# An array with a smaller share of entries that are not zero is quicker to use as a sparse one.
_DENSE_FROM = 1 / 8
_ROWS_TO_JUDGE_BY = 256


def checked_rows(estimator: Any, X: Matrix, *, reset: bool, thorough: bool = False) -> Matrix:
    """X as a numpy array or a canonical CSR matrix. `reset` records its columns in `estimator`.

    The solvers check the indices and values of CSR themselves, and on large input a second pass
    would show. So ask for `thorough` where scipy is to compute with the result.
    """
    X = _well_formed(X, thorough)
    return _finished(validate_data(estimator, X, reset=reset, **_rules(X, thorough)), thorough)


def checked_rows_and_targets(
    estimator: Any, X: Matrix, y: ArrayLike, *, thorough: bool = False, numeric: bool = False
) -> tuple[Matrix, NDArray[Any]]:
    """What `checked_rows` gives for a fit, and y as a flat array with an entry for each row."""
    X = _well_formed(X, thorough)
    X, targets = validate_data(estimator, X, y, y_numeric=numeric, **_rules(X, thorough))
    return _finished(X, thorough), targets


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    """Return a weight for each row, from None, one number or an array."""
    given = np.asarray(1.0 if sample_weight is None else sample_weight)
    if given.ndim == 0:
        given = np.full(rows, given)
    weights: Floats = check_array(
        given, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {rows} rows.")
    if (weights < 0).any():
        raise ValueError("Negative values in sample_weight are not allowed; 0 leaves a row out.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, which leaves no class or row to fit.")
    return weights


def as_rows(matrix: Matrix) -> AnyRows:
    """A dense or canonical CSR matrix in the solvers' types, sharing what needs no conversion."""
    if not sparse.issparse(matrix):
        sample = matrix[:: len(matrix) // _ROWS_TO_JUDGE_BY + 1]
        if sample.size and np.count_nonzero(sample) >= _DENSE_FROM * sample.size:
            return DenseRows(_as_float32(matrix).ravel(), matrix.shape[1])
        matrix = sparse.csr_array(matrix)
    offsets = np.ascontiguousarray(matrix.indptr, np.int64)
    indices = np.ascontiguousarray(matrix.indices, np.int32)
    return Rows(offsets, indices, _as_float32(matrix.data), matrix.shape[1])


def squared_norms(matrix: Matrix) -> Floats:
    """|x|^2 for each row of a dense or CSR matrix."""
    if sparse.issparse(matrix):
        return np.asarray(matrix.astype(np.float64).power(2).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))


def _as_float32(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):  # The solvers refuse the infinities that an overflow leaves.
        return np.require(values, np.float32, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def _rules(X: Matrix, thorough: bool) -> dict[str, Any]:
    return {
        "accept_sparse": "csr",
        "dtype": [np.float64, np.float32],
        "ensure_all_finite": thorough or not (sparse.issparse(X) and X.format == "csr"),
    }


def _well_formed(X: Matrix, thorough: bool) -> Matrix:
    """Refuse a broken sparse matrix before scipy's own routines, which trust it, can crash."""
    if not sparse.issparse(X):
        return X
    if X.format == "coo":
        return type(X)((X.data, X.coords), shape=X.shape)
    if X.format == "csr" and X.indices.dtype == np.int32 and not thorough:
        X.check_format(full_check=False)
        if (np.diff(X.indptr) < 0).any():
            raise ValueError("indptr must be a non-decreasing sequence")
    elif X.format in ("csr", "csc", "bsr"):
        X.check_format(full_check=True)
    return X


def _finished(X: Matrix, thorough: bool) -> Matrix:
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    values = X.data if sparse.issparse(X) else X
    if thorough and max(values.max(initial=0), -values.min(initial=0)) > np.finfo(np.float32).max:
        raise ValueError("The values contain NaN, infinity or a number too large for float32.")
    return X
