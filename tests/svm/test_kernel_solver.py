"""fit_kernel against the optimality conditions, which are recomputed here from the formulas."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from svm.problems import KERNELS, RBF, Problem, gram, random_problem, text_like

from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import DotProducts, Kernel, fit_kernel

TOL = 1e-6
LINEAR = Kernel("linear")

every_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=str)
some_seeds = pytest.mark.parametrize("seed", range(5))


def assert_optimal(fit, problem, kernel):
    points, signs, costs = problem
    coefficients = np.asarray(fit.coefficients)
    scores = gram(kernel, points, points) @ coefficients + fit.bias
    alphas, reach = coefficients * signs, scores * signs
    assert fit.converged
    np.testing.assert_allclose(fit.scores, scores, atol=1e-8)
    assert abs(coefficients.sum()) <= 1e-10 * alphas.sum()
    assert np.all((alphas >= 0) & (alphas <= costs * (1 + 1e-12)))
    assert np.all(reach[alphas > 0] <= 1 + TOL)
    assert np.all(reach[alphas < costs * (1 - 1e-12)] >= 1 - TOL)


def equivalent_soft_margin(fit, problem, nu):
    """The problem with the costs for which a nu solution is optimal."""
    scale = np.abs(fit.coefficients).sum() / (nu * problem.costs.sum())
    return problem._replace(costs=problem.costs * scale)


def from_lists(points, signs, cost=1.0):
    return Problem(np.array(points, float), np.array(signs, np.int8), np.full(len(signs), cost))


@some_seeds
@every_kernel
def test_soft_margin_is_optimal(kernel, seed):
    problem = random_problem(seed)
    assert_optimal(problem.fit(kernel, tol=TOL), problem, kernel)


@some_seeds
@every_kernel
def test_nu_is_optimal_and_bounds_the_shares_of_errors_and_support(kernel, seed):
    problem, nu = random_problem(seed), 0.6
    fit = problem.fit(kernel, nu=nu, tol=TOL)
    assert_optimal(fit, equivalent_soft_margin(fit, problem, nu), kernel)
    inside, support = problem.signs * fit.scores < 1 - TOL, np.asarray(fit.coefficients) != 0
    assert np.average(inside, weights=problem.costs) <= nu
    assert np.average(support, weights=problem.costs) >= nu


@some_seeds
@every_kernel
def test_hard_margin_is_optimal(kernel, seed):
    points, signs, costs = random_problem(seed, size=40, columns=200)
    points = np.column_stack([points, np.eye(40) * 3])  # This makes the classes separable.
    problem = Problem(points, signs, np.where(costs > 0, np.inf, 0))
    fit = problem.fit(kernel, tol=TOL)
    assert_optimal(fit, problem, kernel)
    assert fit.duality_gap < 1e-4 * np.abs(fit.coefficients).sum()


def test_some_rows_can_be_allowed_no_slack():
    problem = random_problem(0)
    problem.costs[:8] = np.inf
    assert_optimal(problem.fit(LINEAR, tol=TOL), problem, LINEAR)


@pytest.mark.parametrize("nu", [None, 0.4])
def test_shrinking_leaves_the_solution_optimal(nu):
    points, signs, costs = random_problem(1, size=700, columns=10)
    problem = Problem(points, signs, np.minimum(costs, 1) * 30)
    fit = problem.fit(RBF, nu=nu, tol=TOL)
    assert fit.iterations > 3000
    assert_optimal(fit, equivalent_soft_margin(fit, problem, nu) if nu else problem, RBF)


@pytest.mark.parametrize("max_iter", [10, 100_000])
def test_margin_and_duality_gap_follow_their_definitions(max_iter):
    problem = random_problem(2)
    fit = problem.fit(RBF, max_iter=max_iter)
    coefficients = np.asarray(fit.coefficients)
    squared_norm = coefficients @ gram(RBF, problem.points, problem.points) @ coefficients
    primal = squared_norm / 2 + problem.costs @ np.maximum(0, 1 - problem.signs * fit.scores)
    dual = np.abs(coefficients).sum() - squared_norm / 2
    assert fit.converged == (fit.iterations < max_iter) == (max_iter > 10)
    assert fit.margin == pytest.approx(2 / np.sqrt(squared_norm))
    assert fit.duality_gap == pytest.approx(primal - dual)


def test_a_row_of_cost_zero_is_as_good_as_absent():
    problem = random_problem(3)
    kept = problem.costs > 0
    without = Problem(*(array[kept] for array in problem)).fit(RBF, tol=1e-9)
    expected = gram(RBF, problem.points, problem.points[kept]) @ without.coefficients + without.bias
    np.testing.assert_allclose(problem.fit(RBF, tol=1e-9).scores, expected, atol=1e-7)


@pytest.mark.parametrize("nu", [None, 0.5])
def test_a_start_at_the_solution_needs_almost_no_steps(nu):
    problem = random_problem(4)
    cold = problem.fit(RBF, nu=nu, tol=TOL)
    warm = problem.fit(RBF, nu=nu, tol=TOL, start=cold.coefficients)
    assert warm.iterations < cold.iterations / 10


@some_seeds
@pytest.mark.parametrize("nu", [None, 0.5])
def test_any_start_is_repaired(nu, seed):
    problem = random_problem(seed)
    start = np.random.default_rng(seed).normal(size=len(problem.signs)) * 10.0 ** (seed - 2)
    fit = problem.fit(RBF, nu=nu, tol=TOL, start=start)
    assert_optimal(fit, equivalent_soft_margin(fit, problem, nu) if nu else problem, RBF)


@pytest.mark.parametrize("cache_mb", [200, 6])
def test_threads_change_no_bit_of_the_result(cache_mb):
    matrix, labels = text_like(0, size=1500, columns=8000, common=400)
    signs, costs = (2 * labels - 1).astype(np.int8), np.full(len(labels), 10.0)
    one, five = (DotProducts(as_rows(matrix), cache_mb, threads) for threads in (1, 5))
    assert fit_kernel(one, RBF, signs, costs) == fit_kernel(five, RBF, signs, costs)


@pytest.mark.parametrize("nu", [None, 0.4])
@pytest.mark.parametrize("cache_mb", [1e-9, 0.1, 0.5])
def test_a_small_cache_leaves_the_solution_optimal(cache_mb, nu):
    problem = random_problem(1, size=700, columns=20)
    dots = DotProducts(problem.rows, cache_mb)
    fit = fit_kernel(dots, RBF, problem.signs, problem.costs, nu=nu, tol=TOL)
    assert_optimal(fit, equivalent_soft_margin(fit, problem, nu) if nu else problem, RBF)


def test_dot_products_serve_every_kernel_even_from_several_threads():
    problem = random_problem(0, size=400)
    dots = DotProducts(problem.rows, cache_mb=0.2)

    def check(kernel):
        fit = fit_kernel(dots, kernel, problem.signs, problem.costs, tol=TOL)
        assert_optimal(fit, problem, kernel)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(check, KERNELS))


@every_kernel
@pytest.mark.parametrize(
    ("points", "signs"),
    [
        ([[1, 2], [1, 2]], [1, -1]),
        ([[1, 2], [1, 2], [1, 2], [3, 0], [0, 1]], [1, -1, -1, 1, -1]),
        ([[0, 0], [0, 0], [0, 0]], [1, -1, 1]),
        ([[0, 0], [2, 1], [0, 0]], [-1, 1, -1]),
        ([[1, 0], [0, 1]], [1, -1]),
    ],
    ids=["twins", "twins among others", "all empty", "some empty", "two points"],
)
def test_degenerate_data(kernel, points, signs):
    problem = from_lists(points, signs)
    assert_optimal(problem.fit(kernel, tol=TOL), problem, kernel)


def test_hard_margin_of_two_points_is_their_distance():
    fit = from_lists([[1000, 1000], [1003, 1004]], [-1, 1], np.inf).fit(LINEAR)
    assert fit.margin == pytest.approx(5)
    assert list(fit.scores) == pytest.approx([-1, 1])


@pytest.mark.parametrize(
    ("kernel", "problem"),
    [
        (LINEAR, from_lists([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1])),
        (LINEAR, from_lists([[0, 0], [2, 0], [1, 0], [1, 1]], [1, 1, -1, -1])),
        (LINEAR, from_lists([[0], [0]], [1, -1])),
        (LINEAR, random_problem(0, size=2000)),
        (RBF, from_lists([[0, 1], [5, 5], [2, 3], [2, 3]], [1, -1, 1, -1])),
    ],
    ids=["xor", "touching", "empty", "overlapping", "twins"],
)
def test_hard_margin_refuses_inseparable_data(kernel, problem):
    with pytest.raises(ValueError, match="not separable"):
        problem._replace(costs=np.full(len(problem.signs), np.inf)).fit(kernel)


def test_nu_with_a_kernel_whose_diagonal_is_zero():
    problem = from_lists(np.eye(6), [1, -1] * 3)
    kernel = Kernel("sigmoid", gamma=1, coef0=-1)
    fit = problem.fit(kernel, nu=0.5, tol=TOL)
    assert_optimal(fit, equivalent_soft_margin(fit, problem, 0.5), kernel)


def test_an_infeasible_nu_is_refused_with_one_that_works():
    problem = from_lists([[0], [1], [5]], [-1, -1, 1])
    with pytest.raises(ValueError, match=r"largest feasible nu is 0\.6666$") as refusal:
        problem.fit(LINEAR, nu=0.7)
    assert problem.fit(LINEAR, nu=float(re.findall(r"[\d.]+", str(refusal.value))[-1])).converged
    assert problem.fit(LINEAR, nu=2 / 3).converged


def test_a_nu_below_the_overlap_is_refused():
    with pytest.raises(ValueError, match="raise nu"):
        random_problem(0, size=1000, columns=5).fit(LINEAR, nu=0.01)


def test_a_tolerance_below_rounding_ends_unconverged():
    fit = random_problem(0).fit(RBF, tol=1e-300, max_iter=200_000)
    assert not fit.converged
    assert fit.duality_gap < 1e-9
