from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from spamsvm import TransductiveSVM

both_solvers = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def stripes(size=200, offset=0):
    """Two labelled rows that suggest a diagonal, where the gap is level."""
    rng = np.random.default_rng(0)
    classes = np.arange(size) % 2
    points = np.c_[rng.uniform(-1.3, 1.3, size), rng.normal(2 * classes - 1, 0.15)]
    points[:2] = [[-1.3, -1], [1.3, 1]]
    return points + offset, classes, np.r_[classes[:2], [-1] * (size - 2)]


@both_solvers
@pytest.mark.parametrize("offset", [0, 5])
def test_the_boundary_moves_into_the_gap(form, offset):
    points, classes, labels = stripes(offset=offset)
    assert SVC(kernel="linear", C=10).fit(points[:2], classes[:2]).score(points, classes) < 0.9
    svm = TransductiveSVM("linear", 10).fit(form(points), labels)
    assert svm.score(points, classes) == 1 and np.array_equal(svm.transduction_, classes)


def test_a_kernel_follows_the_moons():
    points, classes = make_moons(200, noise=0.06, random_state=0)
    known = np.concatenate([np.flatnonzero(classes == one)[:3] for one in (0, 1)])
    labels = np.full(200, -1)
    labels[known] = classes[known]
    alone = SVC(C=10, gamma=4).fit(points[known], classes[known]).score(points, classes)
    assert alone < 0.95 < TransductiveSVM(C=10, gamma=4).fit(points, labels).score(points, classes)


@both_solvers
@pytest.mark.parametrize("share", [None, 0.2])
def test_the_result_is_a_local_optimum_with_the_balance_held(form, share):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(112, 4)) + 1
    labels = np.r_[[1] * 8, [0] * 4, [-1] * 100]
    points[:8] += 1
    settings = {"unlabelled_weight": 0.5, "positive_share": share, "tol": 1e-6}
    svm = TransductiveSVM("linear", 2, **settings).fit(form(points), labels)
    guesses, scores = svm.transduction_[12:], svm.decision_function(points)
    assert guesses.sum() == (20 if share else 67)
    assert scores[12:][guesses == 1].min() > scores[12:][guesses == 0].max() - 1e-4
    peer = SVC(kernel="linear", C=2, tol=1e-7)
    peer.fit(points, svm.transduction_, np.where(labels < 0, 0.5, 1))
    np.testing.assert_allclose(scores, peer.decision_function(points), atol=2e-3)


def test_a_small_problem_reaches_the_best_of_all_labellings():
    points, _, labels = stripes(10)

    def objective(positives):
        classes = np.isin(np.arange(10), [1, *positives])
        svm = SVC(kernel="linear", C=10).fit(points, classes)
        slacks = np.maximum(0, 1 - (2 * classes - 1) * svm.decision_function(points))
        return (svm.coef_**2).sum() / 2 + 10 * slacks.sum()

    found = TransductiveSVM("linear", 10).fit(points, labels).transduction_
    best = min(combinations(range(2, 10), 4), key=objective)
    assert np.flatnonzero(found).tolist() == [1, *best]


@pytest.mark.parametrize("kind", [object, None])
def test_classes_may_have_names(kind):
    labels = np.array(["ham", "spam", -1, -1], kind)
    svm = TransductiveSVM("linear").fit([[0], [9], [8], [1]], labels)
    assert svm.transduction_.tolist() == ["ham", "spam", "spam", "ham"]


def test_rows_of_weight_zero_are_as_good_as_absent():
    points, _, labels = stripes()
    kept = np.r_[True, True, np.random.default_rng(0).random(198) < 0.5]
    weighted = TransductiveSVM(gamma=1, tol=1e-7).fit(points, labels, kept)
    without = TransductiveSVM(gamma=1, tol=1e-7).fit(points[kept], labels[kept])
    expected = without.decision_function(points)
    np.testing.assert_allclose(weighted.decision_function(points), expected, atol=1e-4)


@pytest.mark.parametrize("labels", [[-1, 1, 1], [-1, -1, -1]], ids=str)
def test_minus_one_is_no_class(labels):
    with pytest.raises(ValueError, match="-1 means unlabelled"):
        TransductiveSVM().fit([[0], [1], [2]], labels)
