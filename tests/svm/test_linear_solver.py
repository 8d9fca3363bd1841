"""fit_linear against the optimality conditions, which are recomputed here from the formulas."""

import numpy as np
import pytest
from svm.problems import Problem, random_problem, text_like

from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import fit_linear, linear_scores

TOL = 1e-6

both_losses = pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])


def solve(problem, **settings):
    settings = {"tol": TOL, "precise": True, "max_iter": 1_000_000} | settings
    return fit_linear(problem.rows, problem.signs, problem.costs, **settings)


def assert_optimal(fit, problem, loss="hinge", bias_scale=1.0, tol=TOL):
    points, signs, costs = problem
    coefficients = np.asarray(fit.coefficients)
    assert fit.converged
    np.testing.assert_allclose(fit.weights, coefficients @ points, atol=tol / 10)
    assert fit.bias == pytest.approx(bias_scale**2 * coefficients.sum(), abs=tol / 10)
    assert not coefficients[costs == 0].any()

    used = costs > 0
    alphas, costs = (coefficients * signs)[used], costs[used]
    gradient = (signs * (points @ np.asarray(fit.weights) + fit.bias) - 1)[used]
    upper = costs if loss == "hinge" else np.inf
    if loss == "squared_hinge":
        gradient += alphas / (2 * costs)
    assert np.all((alphas >= 0) & (alphas <= upper))
    # The stopping rule sees each gradient before the later steps of the last pass.
    assert np.all(gradient[alphas > 0] <= 5 * tol)
    assert np.all(gradient[alphas < upper] >= -5 * tol)


@both_losses
@pytest.mark.parametrize("bias_scale", [0.0, 1.0, 3.0])
@pytest.mark.parametrize("seed", range(5))
def test_is_optimal(seed, bias_scale, loss):
    problem = random_problem(seed)
    assert_optimal(solve(problem, loss=loss, bias_scale=bias_scale), problem, loss, bias_scale)


@both_losses
def test_float32_weights_are_optimal_on_text(loss):
    matrix, labels = text_like(0)
    problem = Problem(matrix, (2 * labels - 1).astype(np.int8), np.full(len(labels), 10.0))
    fit = solve(problem, loss=loss, tol=1e-3, precise=False)
    assert_optimal(fit, problem, loss, tol=1e-3)
    scores = linear_scores(as_rows(matrix), fit.weights, fit.bias)
    np.testing.assert_allclose(scores, matrix @ np.asarray(fit.weights) + fit.bias, atol=1e-5)


@both_losses
@pytest.mark.parametrize("bias_scale", [0.0, 1.0])
def test_twins_with_opposite_signs_and_empty_rows(loss, bias_scale):
    points = np.array([[1.0, 2], [1, 2], [0, 0], [0, 0], [3, 0]])
    problem = Problem(points, np.array([1, -1, 1, -1, 1], np.int8), np.ones(5))
    assert_optimal(solve(problem, loss=loss, bias_scale=bias_scale), problem, loss, bias_scale)


def test_the_seed_fixes_the_result():
    problem = random_problem(0)
    assert solve(problem, seed=1) == solve(problem, seed=1) != solve(problem, seed=2)


def test_stopping_early_is_reported():
    fit = solve(random_problem(0), max_iter=2)
    assert (fit.converged, fit.iterations) == (False, 2)


def test_a_start_at_the_solution_needs_one_pass():
    problem = random_problem(1)
    assert solve(problem, start=solve(problem, tol=1e-9).coefficients).iterations == 1


@both_losses
def test_any_start_is_clipped(loss):
    problem = random_problem(2)
    start = np.random.default_rng(0).normal(size=len(problem.signs)) * 20
    assert_optimal(solve(problem, loss=loss, start=start), problem, loss)


def test_start_weights_carry_the_share_of_absent_rows():
    problem = random_problem(3)
    whole = solve(problem, tol=1e-9)
    part = solve(
        Problem(*(array[:50] for array in problem)),
        start=whole.coefficients[:50],
        start_weights=np.asarray(whole.weights, np.float32),
        start_bias=whole.bias,
    )
    np.testing.assert_allclose(part.weights, whole.weights, atol=1e-4)
    assert part.bias == pytest.approx(whole.bias, abs=1e-4)


def test_near_duplicates_take_few_passes():
    """Plain coordinate descent takes thousands."""
    matrix, labels = text_like(0, size=600)
    rows = matrix.toarray().astype(float)
    noise = np.random.default_rng(0).normal(scale=0.003, size=(10, rows.shape[1]))
    copies = (rows[:10] + noise * (rows[:10] != 0)).astype(np.float32)
    signs = (2 * np.concatenate([labels, labels[:10]]) - 1).astype(np.int8)
    problem = Problem(np.vstack([rows, copies]), signs, np.full(610, 10.0))
    fit = solve(problem)
    assert_optimal(fit, problem)
    assert fit.iterations < 150
