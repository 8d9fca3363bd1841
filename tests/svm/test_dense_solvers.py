"""Newton's method and the working sets, against optimality conditions that are recomputed here."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from svm.problems import KERNELS, RBF, Problem, gram, random_problem, text_like

from spamsvm import LinearSVM
from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import DenseRows, DotProducts, Kernel, fit_kernel, fit_linear


def dense_problem(size=2100, columns=7, cost=1.0, offset=0.0):
    points, classes = make_classification(size, columns, flip_y=0.05, random_state=0)
    points = (points + offset).astype(np.float32).astype(np.float64)
    costs = cost * np.random.default_rng(0).choice([0.0, 1, 1, 2], size)
    problem = Problem(points, (2 * classes - 1).astype(np.int8), costs)
    assert isinstance(problem.rows, DenseRows)
    return problem


def sparse_problem():
    matrix, labels = text_like(0, size=900, columns=400)
    return Problem(matrix, (2 * labels - 1).astype(np.int8), np.full(900, 10.0))


def uneven_problem():
    points, signs, costs = dense_problem(500)
    return Problem((points * 10.0 ** np.arange(-2, 5)).astype("f").astype("d"), signs, costs)


@pytest.mark.parametrize("bias_scale", [0.0, 3.0])
@pytest.mark.parametrize(
    "problem",
    [
        random_problem(0),
        dense_problem(),
        dense_problem(400, 300),
        sparse_problem(),
        uneven_problem(),
    ],
    ids=["sparse", "dense", "dense and wide", "sparse and wide", "uneven columns"],
)
def test_newton_is_optimal(problem, bias_scale):
    points, signs, costs = problem
    settings = {"loss": "squared_hinge", "primal": True, "precise": True, "tol": 1e-9}
    fit = fit_linear(problem.rows, signs, costs, bias_scale=bias_scale, **settings)
    slacks = np.maximum(0, 1 - signs * (points @ np.asarray(fit.weights) + fit.bias))
    coefficients = 2 * costs * slacks * signs
    assert fit.converged and fit.iterations < 60
    np.testing.assert_allclose(fit.coefficients, coefficients, atol=1e-8)
    np.testing.assert_allclose(fit.weights, points.T @ coefficients, atol=1e-4)
    assert fit.bias == pytest.approx(bias_scale**2 * coefficients.sum(), abs=1e-4)


@pytest.mark.parametrize(
    ("size", "loss", "dual"),
    [(30, "squared_hinge", False), (29, "squared_hinge", True), (99, "hinge", True)],
)
def test_the_solver_is_chosen_as_linear_svc_chooses(size, loss, dual):
    points, classes = make_classification(size, 30, random_state=0)
    chosen, named = (LinearSVM(loss=loss, dual=one).fit(points, classes) for one in ("auto", dual))
    assert np.array_equal(chosen.coef_, named.coef_)


def test_the_primal_needs_the_squared_hinge():
    with pytest.raises(ValueError, match="squared_hinge"):
        LinearSVM(loss="hinge", dual=False).fit([[0], [1]], [0, 1])


def assert_within_tolerance(fit, problem, kernel, tol=1e-3):
    """Return how far the solver's own scores are from the true ones."""
    points, signs, costs = problem
    coefficients = np.asarray(fit.coefficients)
    support = coefficients != 0
    scores = gram(kernel, points, points[support]) @ coefficients[support] + fit.bias
    alphas, reach = coefficients * signs, scores * signs
    assert fit.converged and abs(coefficients.sum()) <= 1e-9 * alphas.sum()
    assert np.all((alphas >= 0) & (alphas <= costs * (1 + 1e-12)))
    assert np.all(reach[alphas > 0] <= 1 + 2 * tol)
    assert np.all(reach[alphas < costs * (1 - 1e-12)] >= 1 - 2 * tol)
    return np.abs(scores - fit.scores).max()


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_working_sets_are_optimal(kernel):
    problem = dense_problem(cost=0.05)
    assert assert_within_tolerance(problem.fit(kernel), problem, kernel) < 1e-3


@pytest.mark.parametrize("cache_mb", [1e-9, 4, 200])
@pytest.mark.parametrize("offset", [0, 10_000])
def test_float32_serves_whatever_the_cache_and_the_origin(cache_mb, offset):
    problem = dense_problem(offset=offset)
    fit = fit_kernel(DotProducts(problem.rows, cache_mb), RBF, problem.signs, problem.costs)
    assert 1e-9 < assert_within_tolerance(fit, problem, RBF) < 1e-4


@pytest.mark.parametrize(
    ("kernel", "cost", "tol"), [(RBF, 1, 1e-7), (RBF, 300, 1e-3), (Kernel("rbf", 1e4), 1, 1e-3)]
)
def test_float64_takes_over_where_rounding_would_show(kernel, cost, tol):
    problem = dense_problem(cost=cost)
    assert assert_within_tolerance(problem.fit(kernel, tol=tol), problem, kernel, tol) < 1e-7


def test_nu_on_working_sets_gives_what_it_gives_on_sparse_rows():
    points, signs, costs = dense_problem()
    dense, by_index = (
        fit_kernel(DotProducts(as_rows(matrix)), RBF, signs, costs, nu=0.4)
        for matrix in (points, sparse.csr_array(points))
    )
    np.testing.assert_allclose(dense.scores, by_index.scores, atol=1e-2)


def test_threads_change_no_bit_of_a_dense_fit():
    problem = dense_problem(6000, 20)
    one, five = (DotProducts(problem.rows, 20, threads) for threads in (1, 5))
    assert fit_kernel(one, RBF, *problem[1:]) == fit_kernel(five, RBF, *problem[1:])


def test_one_cache_serves_one_kernel_after_another():
    problem = dense_problem(cost=0.05)
    dots = DotProducts(problem.rows)
    for kernel in (RBF, KERNELS[4], Kernel("rbf", 0.1)):
        assert_within_tolerance(fit_kernel(dots, kernel, *problem[1:]), problem, kernel)
