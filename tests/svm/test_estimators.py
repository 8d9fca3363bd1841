import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from svm.problems import text_like

from spamsvm.svm.kernel import KernelSVM
from spamsvm.svm.linear import LinearSVM

POINTS, CLASSES = make_classification(200, 6, n_redundant=0, flip_y=0.1, random_state=1)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(CLASSES))

both_estimators = pytest.mark.parametrize("estimator", [LinearSVM, KernelSVM])
kernel_settings = pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2},
        {"kernel": "poly", "gamma": "auto", "coef0": 1},
        {"kernel": "rbf"},
        {"kernel": "sigmoid", "gamma": 0.01, "coef0": -1},
    ],
    ids=str,
)


def assert_same_scores(ours, peer, points=POINTS):
    expected = peer.decision_function(points)
    np.testing.assert_allclose(ours.decision_function(points), expected, atol=1e-3)


@kernel_settings
@pytest.mark.parametrize("class_weight", [None, {0: 3, 1: 0.5}])
def test_agrees_with_svc(settings, class_weight):
    settings = settings | {"C": 2, "tol": 1e-6, "class_weight": class_weight}
    ours, peer = (svm(**settings).fit(POINTS, CLASSES, WEIGHTS) for svm in (KernelSVM, SVC))
    assert_same_scores(ours, peer)


@kernel_settings
def test_agrees_with_nu_svc(settings):
    settings = settings | {"nu": 0.85, "tol": 1e-6}
    ours, peer = (svm(**settings).fit(POINTS, CLASSES, WEIGHTS) for svm in (KernelSVM, NuSVC))
    assert_same_scores(ours, peer)


def test_agrees_with_svc_on_sparse_text():
    matrix, labels = text_like(0, size=300)
    ours, peer = (
        svm(tol=1e-6, class_weight="balanced").fit(matrix, labels) for svm in (KernelSVM, SVC)
    )
    assert_same_scores(ours, peer, matrix)
    assert sparse.issparse(ours.support_vectors_)


def test_rbf_stays_exact_far_from_the_origin():
    points = (POINTS + 10_000).astype(np.float32)
    ours = KernelSVM(gamma=0.5, tol=1e-6).fit(points, CLASSES)
    assert_same_scores(ours, SVC(gamma=0.5, tol=1e-6).fit(points, CLASSES), points)


def test_attributes_are_those_of_svc():
    ours, peer = (svm(kernel="linear", tol=1e-7).fit(POINTS, CLASSES) for svm in (KernelSVM, SVC))
    for name in ["support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_", "coef_"]:
        assert np.shape(getattr(ours, name)) == np.shape(getattr(peer, name))
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-3)
    assert ours.margin_ == pytest.approx(2 / np.linalg.norm(peer.coef_), rel=1e-4)
    assert 0 <= ours.duality_gap_ < 1e-5
    assert not hasattr(KernelSVM().fit(POINTS, CLASSES), "coef_")


def test_a_zero_weight_excuses_a_row_from_the_hard_margin():
    svm = KernelSVM(kernel="linear", C=np.inf)
    svm.fit([[0], [4], [9]], [0, 1, 0], sample_weight=[1, 1, 0])
    assert (svm.margin_, svm.coef_[0, 0], svm.intercept_[0]) == pytest.approx((4, 0.5, -1))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(
    "settings", [{}, {"fit_intercept": False}, {"intercept_scaling": 3}], ids=str
)
def test_agrees_with_linear_svc(loss, settings):
    settings = settings | {"loss": loss, "tol": 1e-7, "max_iter": 10**6, "random_state": 0}
    ours = LinearSVM(class_weight={0: 2, 1: 1}, **settings).fit(POINTS, CLASSES, WEIGHTS)
    peer = LinearSVC(dual=True, **settings).fit(POINTS, CLASSES, WEIGHTS * (2 - CLASSES))
    assert_same_scores(ours, peer)


@both_estimators
def test_works_in_a_grid_search_and_survives_pickling(estimator):
    grid = {f"{estimator.__name__.lower()}__C": [1e-4, 1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), estimator()), grid).fit(POINTS, CLASSES)
    assert search.best_score_ > 0.75
    restored = pickle.loads(pickle.dumps(search))
    assert np.array_equal(restored.decision_function(POINTS), search.decision_function(POINTS))


@both_estimators
def test_unsorted_and_repeated_entries_mean_what_they_do_to_scipy(estimator):
    untidy = sparse.csr_array(([1.0, 2, 3, 4], [1, 0, 1, 0], [0, 3, 4]))
    ours, tidy = (estimator().fit(matrix, [0, 1]) for matrix in (untidy, [[2, 4], [4, 0]]))
    assert np.array_equal(ours.decision_function(untidy), tidy.decision_function(untidy))
    assert untidy.indices.tolist() == [1, 0, 1, 0]


@both_estimators
def test_stopping_early_warns(estimator):
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        estimator(max_iter=2).fit(POINTS, CLASSES)


@both_estimators
def test_a_warm_start_saves_work(estimator):
    svm = estimator(warm_start=True).fit(POINTS, CLASSES)
    cold = svm.n_iter_
    assert svm.fit(POINTS, CLASSES).n_iter_ < cold / 4
