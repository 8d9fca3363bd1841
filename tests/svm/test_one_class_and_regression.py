import numpy as np
import pytest
from scipy import sparse
from sklearn import svm as libsvm
from sklearn.datasets import make_friedman1

from spamsvm import KernelSVR, OneClassSVM

POINTS, TARGETS = make_friedman1(200, 6, noise=1, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(TARGETS))

every_kernel = pytest.mark.parametrize(
    "kernel",
    [{"kernel": "linear"}, {"kernel": "poly", "degree": 2, "coef0": 1}, {"kernel": "rbf"}],
    ids=str,
)


@every_kernel
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_one_class_agrees_with_libsvm(kernel, weights):
    ours, peer = (
        svm(nu=0.23, tol=1e-7, **kernel).fit(POINTS, sample_weight=weights)
        for svm in (OneClassSVM, libsvm.OneClassSVM)
    )
    for method in ("decision_function", "score_samples"):
        found, expected = (getattr(svm, method)(POINTS + 0.1) for svm in (ours, peer))
        np.testing.assert_allclose(found, expected, atol=2e-3)
    assert np.array_equal(ours.predict(POINTS + 0.1), peer.predict(POINTS + 0.1))
    np.testing.assert_allclose(ours.offset_, peer.offset_, atol=2e-3)


@pytest.mark.parametrize("nu", [0.001, 0.3, 1])
def test_nu_bounds_the_shares_of_outliers_and_support(nu):
    svm = OneClassSVM(nu=nu, tol=1e-7).fit(POINTS)
    assert np.mean(svm.decision_function(POINTS) < -1e-6) <= nu <= len(svm.support_) / len(POINTS)


@every_kernel
@pytest.mark.parametrize("tube", [{"epsilon": 0.5}, {"epsilon": 0}, {"nu": 0.4}], ids=str)
def test_regression_agrees_with_libsvm(kernel, tube):
    ours, peer = (
        svm(C=2, tol=1e-7, **kernel, **tube).fit(POINTS, TARGETS, WEIGHTS)
        for svm in (KernelSVR, libsvm.NuSVR if "nu" in tube else libsvm.SVR)
    )
    np.testing.assert_allclose(ours.predict(POINTS), peer.predict(POINTS), atol=2e-3)
    assert np.array_equal(ours.support_, peer.support_)


def test_nu_finds_the_epsilon_that_gives_the_same_function():
    by_nu = KernelSVR(nu=0.3, C=5, tol=1e-8).fit(POINTS, TARGETS)
    by_epsilon = KernelSVR(epsilon=by_nu.epsilon_, C=5, tol=1e-8).fit(POINTS, TARGETS)
    np.testing.assert_allclose(by_nu.predict(POINTS), by_epsilon.predict(POINTS), atol=1e-5)


def test_a_tube_that_holds_every_target_needs_no_support():
    svm = KernelSVR(epsilon=100).fit(POINTS, TARGETS)
    assert len(svm.support_) == 0
    assert svm.predict(POINTS[:1]) == pytest.approx((TARGETS.min() + TARGETS.max()) / 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("nu", [None, 0.3])
def test_many_rows_in_a_small_cache_agree_with_libsvm(form, nu):
    points, targets = make_friedman1(2100, 6, noise=0.3, random_state=0)
    ours = KernelSVR(nu=nu, epsilon=1, cache_size=2).fit(form(points), targets)
    peer = (libsvm.NuSVR(nu=nu) if nu else libsvm.SVR(epsilon=1)).fit(points, targets)
    np.testing.assert_allclose(ours.predict(POINTS), peer.predict(POINTS), atol=1e-2)
