import numpy as np
import pytest
from scipy import sparse, special
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.svm import LinearSVC
from svm.problems import text_like

from spamsvm import BayesianSVM
from spamsvm.svm.variational import Posterior


def logistic(size, columns, offset=0.0):
    """Rows, labels, and the true probabilities that those were drawn with."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(size, columns))
    chances = special.expit(points @ rng.normal(size=columns) * 3 / columns**0.5 + offset)
    return points, rng.random(size) < chances, chances


@pytest.mark.parametrize(("size", "columns"), [(80, 5), (40, 90)])
def test_the_posterior_is_a_fixed_point_of_the_textbook_updates(size, columns):
    points, labels, _ = logistic(size, columns)
    signs = 2.0 * labels - 1
    posterior = Posterior(points, signs, np.ones(size), rank=50)
    assert any(posterior.improve() < 1e-10 for _ in range(3000))
    mean, rows = np.append(*posterior.hyperplane()), np.c_[points, np.ones(size)]
    coordinates, _ = posterior.subspace.split(points)
    variances = posterior.covariance.within(coordinates)

    precisions = ((1 - signs * (rows @ mean)) ** 2 + variances) ** -0.5
    prior = np.diag([posterior.tau] * columns + [1e-6])
    covariance = np.linalg.inv(prior + rows.T * precisions @ rows)
    np.testing.assert_allclose(np.diag(rows @ covariance @ rows.T), variances, rtol=1e-5)
    np.testing.assert_allclose(covariance @ rows.T @ (signs * (1 + precisions)), mean, atol=1e-5)
    spread = (points**2).sum(axis=1).mean()
    expected_length = mean[:-1] @ mean[:-1] + np.trace(covariance[:-1, :-1])
    assert posterior.tau == pytest.approx((columns + 1) / (expected_length + 1 / spread), rel=1e-4)


@pytest.mark.parametrize("offset", [0, -3])
def test_probabilities_come_near_the_true_ones(offset):
    points, labels, chances = logistic(4000, 10, offset)
    found = BayesianSVM().fit(points, labels).predict_proba(points)[:, 1]
    assert np.abs(found - chances).mean() < 0.02


@pytest.mark.parametrize("rank", [500, 50])
def test_wide_sparse_rows_are_calibrated_with_no_tuning(rank):
    matrix, labels = text_like(0, size=1500, columns=2000, common=8)
    machines = BayesianSVM(rank=rank), CalibratedClassifierCV(LinearSVC(random_state=0))
    ours, peer = (
        log_loss(labels[300:], svm.fit(matrix[:300], labels[:300]).predict_proba(matrix[300:]))
        for svm in machines
    )
    assert ours < 1.05 * peer


def test_noise_gets_no_confidence():
    rng = np.random.default_rng(0)
    svm = BayesianSVM().fit(rng.normal(size=(200, 1000)), np.arange(200) % 2)
    assert np.abs(svm.predict_proba(rng.normal(size=(200, 1000))) - 0.5).mean() < 0.1


def test_the_inferred_penalty_follows_the_scale_of_the_rows():
    points, labels, _ = logistic(300, 10)
    plain, moved = (BayesianSVM().fit(rows, labels) for rows in (points, 1000 * points + 1e5))
    assert pytest.approx(plain.C_ / 1e6) == moved.C_
    np.testing.assert_allclose(
        moved.predict_proba(1000 * points + 1e5), plain.predict_proba(points)
    )


def test_deviations_shrink_with_more_rows():
    points, labels, _ = logistic(3200, 5)
    few, many = (
        BayesianSVM().fit(points[:size], labels[:size]).decision_function(points, True)[1].mean()
        for size in (200, 3200)
    )
    assert 2.5 < few / many < 6


def test_a_low_rank_errs_toward_doubt_and_unseen_columns_raise_it():
    matrix, labels = text_like(0, size=400, columns=1000)
    matrix = sparse.hstack([matrix, sparse.csr_array((400, 1))], format="csr")
    queries = matrix[300:].toarray()
    exact, rough = (BayesianSVM(rank=rank).fit(matrix[:300], labels[:300]) for rank in (300, 40))
    known, guessed = (svm.decision_function(queries, True)[1] for svm in (exact, rough))
    assert 1 < np.median(guessed / rough.C_**0.5 / (known / exact.C_**0.5)) < 1.5
    queries[:, -1] = 2
    expected = np.sqrt(known**2 + 4 * exact.C_ / 2)
    np.testing.assert_allclose(exact.decision_function(queries, True)[1], expected)
