import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.svm import SVC, LinearSVC, NuSVC
from svm.problems import text_like

from spamsvm import KernelSVM, LinearSVM
from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import fit_linear, fit_one_against_rest


def classes_of(size):
    points, numbers = make_classification(
        size, 8, n_informative=6, n_classes=4, weights=[0.4, 0.3, 0.2], random_state=0
    )
    return points.astype(np.float32), np.array(list("dcba"))[numbers]


POINTS, LABELS = classes_of(300)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(LABELS))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "settings",
    [
        {"C": 3, "class_weight": {"a": 3}},
        {"kernel": "poly", "decision_function_shape": "ovo", "cache_size": 0.01},
        {"nu": 0.2, "break_ties": True},
    ],
    ids=str,
)
def test_pairs_agree_with_libsvm(settings, form):
    peer = (NuSVC if "nu" in settings else SVC)(tol=1e-7, **settings).fit(POINTS, LABELS, WEIGHTS)
    ours = KernelSVM(tol=1e-7, **settings).fit(form(POINTS), LABELS, WEIGHTS)
    queries = np.random.default_rng(0).normal(size=(300, 8)) * 2
    expected = peer.decision_function(queries)
    np.testing.assert_allclose(ours.decision_function(form(queries)), expected, atol=1e-3)
    assert np.array_equal(ours.predict(queries), peer.predict(queries))


@pytest.mark.parametrize(
    ("kernel", "names"), [("rbf", ["support_", "n_support_", "dual_coef_"]), ("linear", ["coef_"])]
)
def test_attributes_are_those_of_svc(kernel, names):
    settings = {"kernel": kernel, "gamma": 0.3, "tol": 1e-5}
    ours, peer = (svm(**settings).fit(POINTS, LABELS) for svm in (KernelSVM, SVC))
    assert ours.margin_.shape == ours.duality_gap_.shape == ours.n_iter_.shape == (6,)
    for name in ["intercept_", *names]:
        assert np.shape(getattr(ours, name)) == np.shape(getattr(peer, name))
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-3)


def test_many_dense_rows_agree_with_libsvm():
    points, labels = classes_of(2400)
    ours, peer = (
        svm(decision_function_shape="ovo").fit(points, labels) for svm in (KernelSVM, SVC)
    )
    expected = peer.decision_function(points[:200])
    np.testing.assert_allclose(ours.decision_function(points[:200]), expected, atol=1e-2)


@pytest.mark.parametrize("size", [300, 2400])
@pytest.mark.parametrize("estimator", [KernelSVM, LinearSVM])
def test_threads_change_no_bit(estimator, size):
    points, labels = classes_of(size)
    one, five = (estimator(n_threads=count).fit(points, labels) for count in (1, 5))
    assert np.array_equal(one.decision_function(POINTS), five.decision_function(POINTS))


def test_a_class_with_no_weight_has_no_machines():
    kept = LABELS != "a"
    ours = KernelSVM(gamma=0.1, tol=1e-8).fit(POINTS, LABELS, kept)
    without = KernelSVM(gamma=0.1, tol=1e-8).fit(POINTS[kept], LABELS[kept])
    assert ours.classes_.tolist() == list("bcd")
    np.testing.assert_allclose(ours.decision_function(POINTS), without.decision_function(POINTS))


def test_a_refusal_by_one_machine_reaches_the_caller():
    with pytest.raises(ValueError, match="infeasible"):
        KernelSVM(nu=0.6, n_threads=3).fit(POINTS, LABELS)


@pytest.mark.parametrize("svm", [KernelSVM(), LinearSVM(), LinearSVM(dual=True, C=0.01)], ids=str)
def test_a_warm_start_saves_work(svm):
    cold = np.sum(svm.set_params(warm_start=True).fit(POINTS, LABELS).n_iter_)
    assert np.sum(svm.fit(POINTS, LABELS).n_iter_) < cold / 3


@pytest.mark.parametrize("settings", [{}, {"dual": True}, {"loss": "hinge"}], ids=str)
def test_against_the_rest_agrees_with_liblinear(settings):
    settings = settings | {"C": 0.05, "tol": 1e-7, "max_iter": 10**6, "class_weight": {"a": 3}}
    ours, peer = (svm(**settings).fit(POINTS, LABELS, WEIGHTS) for svm in (LinearSVM, LinearSVC))
    expected = peer.decision_function(POINTS)
    np.testing.assert_allclose(ours.decision_function(POINTS), expected, atol=1e-3)


def test_each_machine_against_the_rest_is_the_two_class_one():
    rows, classes, costs = (
        as_rows(text_like(0, 200)[0]),
        np.arange(200, dtype="i") % 5,
        np.ones(200),
    )
    signs = [np.where(classes == own, 1, -1).astype(np.int8) for own in (3, 0)]
    expected = [fit_linear(rows, one, costs) for one in signs]
    assert fit_one_against_rest(rows, classes, 5, costs, only=[3, 0], threads=2) == expected
