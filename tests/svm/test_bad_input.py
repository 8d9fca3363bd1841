"""Whatever is malformed raises an exception, and the extension does not crash."""

import numpy as np
import pytest
from scipy import sparse
from svm.problems import ESTIMATORS

from spamsvm.svm.algorithms.extension_solvers import (
    Dual,
    fit_one_against_one,
    fit_shared_slack,
    solve_dual,
)
from spamsvm.svm.solvers import (
    DenseRows,
    DotProducts,
    Kernel,
    Rows,
    SupportIndex,
    fit_kernel,
    fit_linear,
    fit_one_against_rest,
    index_support,
    linear_scores,
)

ROWS = Rows(np.int64([0, 2, 3]), np.int32([0, 2, 1]), np.float32([1, 2, 3]), 3)
SIGNS, ONES = np.int8([1, -1]), np.ones(2)
RBF = Kernel("rbf")

TAKERS_OF_ROWS = {
    "fit_linear": lambda rows: fit_linear(rows, SIGNS, ONES),
    "linear_scores": lambda rows: linear_scores(rows, np.ones(3), 0),
    "DotProducts": DotProducts,
    "index_support": lambda rows: index_support(rows, ONES),
    "scores": lambda rows: SupportIndex(index_support(ROWS, ONES)).scores(rows, RBF, ONES, 0),
}


def kernel_fit(kernel=RBF, signs=SIGNS, costs=ONES, **settings):
    return fit_kernel(DotProducts(ROWS), kernel, signs, costs, **settings)


def linear_fit(signs=SIGNS, costs=ONES, **settings):
    return fit_linear(ROWS, signs, costs, **settings)


@pytest.mark.parametrize("name", TAKERS_OF_ROWS)
@pytest.mark.parametrize(
    "fault",
    [
        {"offsets": np.int64([])},
        {"offsets": np.int64([0, 2, 4])},
        {"offsets": np.int64([0, 3, 2])},
        {"offsets": np.int64([-1, 2, 3])},
        {"offsets": np.int32([0, 2, 3])},
        {"indices": np.int32([0, 3, 1])},
        {"indices": np.int32([-1, 2, 1])},
        {"indices": np.int32([2, 0, 1])},
        {"indices": np.int32([2, 2, 1])},
        {"indices": np.int32([0, 2])},
        {"values": np.float32([1, np.nan, 3])},
        {"values": np.float32([1, 2, np.inf])},
        {"values": np.float64([1, 2, 3])},
        {"values": np.float32([1, 0, 2, 0, 3, 0])[::2]},
        {"columns": -1},
    ],
    ids=str,
)
def test_malformed_rows(name, fault):
    TAKERS_OF_ROWS[name](ROWS)
    with pytest.raises(ValueError, match="offsets|ind|values|columns"):
        TAKERS_OF_ROWS[name](ROWS._replace(**fault))


@pytest.mark.parametrize("fit", [linear_fit, kernel_fit])
@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"signs": np.int8([1, 0])}, "signs"),
        ({"signs": np.int8([1])}, "one sign"),
        ({"costs": np.float64([1, -1])}, "costs"),
        ({"costs": np.float64([1, np.nan])}, "costs"),
        ({"start": np.ones(3)}, "start"),
        ({"start": np.float64([1, np.inf])}, "start"),
        ({"tol": 0}, "tol"),
        ({"tol": np.nan}, "tol"),
    ],
    ids=str,
)
def test_malformed_settings(fit, fault, complaint):
    with pytest.raises(ValueError, match=complaint):
        fit(**fault)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"kernel": Kernel("laplace")}, "kernel must be"),
        ({"kernel": Kernel("rbf", gamma=-1)}, "gamma"),
        ({"kernel": Kernel("poly", degree=-1)}, "degree"),
        ({"kernel": Kernel("poly", coef0=np.nan)}, "coef0"),
        ({"kernel": Kernel("poly", degree=1000)}, "overflows"),
        ({"costs": np.float64([1, 0])}, "both signs"),
        ({"nu": 0}, "nu"),
        ({"nu": np.nan}, "nu"),
        ({"nu": 0.5, "costs": np.float64([1, np.inf])}, "finite costs"),
    ],
    ids=str,
)
def test_malformed_kernel_settings(fault, complaint):
    with pytest.raises(ValueError, match=complaint):
        kernel_fit(**fault)


@pytest.mark.parametrize("name", TAKERS_OF_ROWS)
@pytest.mark.parametrize(
    "fault", [{"columns": 0}, {"columns": 4}, {"columns": -1}, {"values": np.full(6, np.nan, "f")}]
)
def test_malformed_dense_rows(name, fault):
    rows = DenseRows(np.float32([1, 0, 2, 0, 3, 0]), 3)
    TAKERS_OF_ROWS[name](rows)
    with pytest.raises(ValueError, match="values"):
        TAKERS_OF_ROWS[name](rows._replace(**fault))


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"linear": np.ones(3)}, "same number"),
        ({"lower": np.zeros(4)}, "two bounds"),
        ({"upper": np.float64([1, np.inf])}, "finite"),
        ({"groups": np.int8([0, -1])}, "groups"),
        ({"start": np.float64([0, 2])}, "within the bounds"),
        ({"start": np.float64([0, np.nan])}, "within the bounds"),
    ],
    ids=str,
)
def test_malformed_dual(fault, complaint):
    dual = Dual(ONES, -ONES, ONES, np.int8([0, 0]), ONES / 2)
    with pytest.raises(ValueError, match=complaint):
        solve_dual(DotProducts(ROWS), RBF, dual._replace(**fault))


@pytest.mark.parametrize("classes", [[0], [0, 2], [0, -1]], ids=str)
def test_malformed_classes(classes):
    with pytest.raises(ValueError, match="class"):
        fit_one_against_rest(ROWS, np.int32(classes), 2, ONES)
    with pytest.raises(ValueError, match="class"):
        fit_one_against_one(ROWS, RBF, np.int32(classes), 2, ONES)


@pytest.mark.parametrize("start", [np.ones(3), -ONES, ONES * np.nan], ids=str)
def test_malformed_shared_slack(start):
    with pytest.raises(ValueError, match="start"):
        fit_shared_slack(ROWS, ONES, np.int32([0, 0]), start, gap=0.1, max_iter=9)


def test_coefficients_must_match_their_rows():
    with pytest.raises(ValueError, match="each row"):
        index_support(ROWS, np.ones(3))
    with pytest.raises(ValueError, match="each support vector"):
        SupportIndex(index_support(ROWS, ONES)).scores(ROWS, RBF, np.ones(3), 0)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("array", "value"),
    [("indices", 10**6), ("indices", -5), ("indptr", 10**6), ("data", np.nan), ("data", 1e300)],
)
def test_estimators_refuse_a_broken_sparse_matrix(estimator, form, array, value):
    matrix, labels = form(np.arange(1.0, 13).reshape(4, 3)), [0, 1, 0, 1]
    fitted = estimator().fit(matrix, labels)
    getattr(matrix, array)[1] = value
    with pytest.raises(ValueError, match="ind|NaN"):
        estimator().fit(matrix, labels)
    with pytest.raises(ValueError, match="ind|NaN"):
        getattr(fitted, "predict", getattr(fitted, "decision_function", None))(matrix)
