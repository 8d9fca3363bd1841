import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from spamsvm import SupportVectorClustering
from spamsvm.svm.algorithms.contour import Contour

MOONS = make_moons(400, noise=0.05, random_state=0)
RINGS = make_circles(400, factor=0.4, noise=0.04, random_state=0)

both_forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@both_forms
@pytest.mark.parametrize(("points", "shapes"), [MOONS, RINGS], ids=["moons", "rings"])
def test_shapes_come_apart(points, shapes, form):
    assert adjusted_rand_score(shapes, SupportVectorClustering(20).fit_predict(form(points))) == 1


@pytest.mark.parametrize("gamma", [0.05, 0.3, 1])
def test_gives_the_clusters_that_testing_all_pairs_gives(gamma):
    points, _ = make_blobs(90, centers=6, cluster_std=0.5, random_state=3)
    clustering = SupportVectorClustering(gamma, tol=1e-8).fit(points)
    inside = points[~clustering.outliers_]
    steps = np.linspace(0, 1, 17)[1:-1, None, None, None]
    lines = (1 - steps) * inside[:, None] + steps * inside
    scores = clustering.decision_function(lines.reshape(-1, 2)).reshape(lines.shape[:-1])
    _, expected = connected_components((scores >= -1e-6).all(axis=0))
    assert adjusted_rand_score(expected, clustering.labels_[~clustering.outliers_]) == 1


@both_forms
def test_clumps_within_one_contour_are_one_cluster(form):
    centres = np.c_[[0, 1, 2, 3, 4, 30, 31], np.ones(7)]
    points, clumps = make_blobs(210, centers=centres, cluster_std=0.001, random_state=0)
    labels = SupportVectorClustering(0.1, 0.01).fit_predict(form(points))
    assert np.array_equal(labels, clumps > 4)


def test_noise_joins_no_clusters_and_far_rows_are_left_out():
    points, shapes = MOONS
    noise = np.r_[np.random.default_rng(0).uniform(-1, 2, (25, 2)), [[9, 9], [-9, 9]]]
    clustering = SupportVectorClustering(15, nu=0.2).fit(np.r_[points, noise])
    assert adjusted_rand_score(shapes, clustering.labels_[:400]) == 1
    assert clustering.n_clusters_ == 2 and clustering.labels_[-2:].tolist() == [-1, -1]
    assert clustering.outliers_[400:].mean() > 0.5 > 0.2 >= clustering.outliers_.mean()


def test_rows_of_weight_zero_bridge_nothing():
    points, weights = np.c_[np.linspace(0, 10, 101)], np.r_[[1] * 30, [0] * 41, [1] * 30]
    assert SupportVectorClustering(1, 0.01).fit(points).n_clusters_ == 1
    assert SupportVectorClustering(1, 0.01).fit(points, sample_weight=weights).n_clusters_ == 2


def test_the_lines_tried_grow_only_as_the_rows_do(monkeypatch):
    tried, holds_lines = [], Contour.holds_lines

    def counting(contour, starts, ends):
        tried.append(len(starts))
        return holds_lines(contour, starts, ends)

    monkeypatch.setattr(Contour, "holds_lines", counting)
    points, shapes = make_moons(4000, noise=0.05, random_state=0)
    assert adjusted_rand_score(shapes, SupportVectorClustering(20, 0.05).fit_predict(points)) > 0.99
    assert 3000 < sum(tried) < 3 * len(points)


@pytest.mark.parametrize("points", [[[1, 2]], [[1, 2]] * 30], ids=len)
def test_one_point_is_one_cluster(points):
    assert not SupportVectorClustering().fit_predict(points).any()
