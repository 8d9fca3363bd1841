import mmap
import zlib

import numpy as np
import pytest
from svm.problems import KERNELS, RBF, gram, random_problem, text_like

from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import Kernel, SupportIndex, index_support


def index_of(points):
    return index_support(as_rows(points), np.ones(points.shape[0]))


@pytest.mark.parametrize("size", [1, 31, 32, 33, 300])
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_kernel_values_follow_the_formulas(kernel, size):
    support, queries = random_problem(0, size).points, random_problem(1, 70).points
    values = SupportIndex(index_of(support)).kernel_values(as_rows(queries), kernel)
    np.testing.assert_allclose(values, gram(kernel, queries, support).ravel(), 1e-12, 1e-14)


@pytest.mark.parametrize("name", ["rbf", "sigmoid"])
def test_exp_and_tanh_are_accurate_over_their_whole_range(name):
    sizes = np.geomspace(1e-10, 1e10, 3000, dtype=np.float32).astype(float)
    queries, kernel = np.concatenate([-sizes, [0], sizes])[:, None], Kernel(name)
    support = np.array([[0.0 if name == "rbf" else 1.0]])
    values = SupportIndex(index_of(support)).kernel_values(as_rows(queries), kernel)
    floor = 1e-130 if name == "rbf" else 3e-16
    np.testing.assert_allclose(values, gram(kernel, queries, support).ravel(), 1e-15, floor)


def test_a_mapped_file_gives_the_scores_of_the_fit(tmp_path):
    problem = random_problem(0)
    fit = problem.fit(RBF)
    coefficients = np.asarray(fit.coefficients)
    path = tmp_path / "model"
    path.write_bytes(b"a header" + index_support(problem.rows, coefficients) + b"more")
    with path.open("rb") as file:
        index = SupportIndex(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[8:])
    assert len(index) == np.count_nonzero(coefficients)
    scores = index.scores(problem.rows, RBF, coefficients[coefficients != 0], fit.bias)
    np.testing.assert_allclose(scores, fit.scores, atol=1e-10)


def test_unknown_columns_count_toward_the_norm_only():
    support, queries = random_problem(0, columns=10).points, random_problem(1, columns=500).points
    values = SupportIndex(index_of(support)).kernel_values(as_rows(queries), RBF)
    expected = gram(RBF, queries[:20], np.pad(support, [(0, 0), (0, 490)])).ravel()
    np.testing.assert_allclose(values[: len(expected)], expected, atol=1e-12)


def test_no_support_vectors_leave_the_bias():
    rows = random_problem(0, size=3).rows
    index = SupportIndex(index_support(rows, np.zeros(3)))
    assert list(index.scores(rows, RBF, np.zeros(0), 0.5)) == [0.5] * 3


def test_a_score_depends_on_neither_threads_nor_the_other_queries():
    matrix, _ = text_like(0)
    blob, coefficients = index_of(matrix), np.random.default_rng(0).normal(size=matrix.shape[0])

    def scores(queries, threads):
        return SupportIndex(blob, threads).scores(as_rows(queries), RBF, coefficients, 0)

    assert scores(matrix, 1) == scores(matrix, 5)
    assert scores(matrix, 1)[77:78] == scores(matrix[77:78], 1)


def test_the_format_is_pinned():
    """Model files hold these bytes. If they must change, so must the version in the header."""
    points = np.arange(40 * 70).reshape(40, 70) % np.arange(2, 72) == 1
    blob = index_of(points * np.arange(1.0, 71))
    assert (blob[:8], len(blob), zlib.crc32(blob)) == (b"SIDX\1\0\0\0", 1280, 2539308925)


def test_a_truncated_misplaced_or_newer_index_is_refused():
    blob = index_of(random_problem(0).points)
    for length in (0, 8, 100, len(blob) - 1):
        with pytest.raises(ValueError, match="damaged"):
            SupportIndex(blob[:length])
    with pytest.raises(ValueError, match="multiple of 8"):
        SupportIndex(memoryview(b"1234" + blob)[4:])
    with pytest.raises(ValueError, match="version"):
        SupportIndex(blob[:4] + b"\2" + blob[5:])


def test_damage_anywhere_gives_an_error_or_finite_values():
    problem = random_problem(0, size=40)
    blob, rows, refusals = index_of(problem.points), problem.rows, 0
    for offset in range(0, len(blob), 4):
        try:
            index = SupportIndex(blob[:offset] + b"\xf0\xff\xff\x7f" + blob[offset + 4 :])
            assert np.isfinite(index.kernel_values(rows, RBF)).all()
        except ValueError:
            refusals += 1
    assert refusals > 100


@pytest.mark.parametrize("share_of_zeros", [0, 0.4])
@pytest.mark.parametrize("offset", [0, 1000])
def test_wide_rows_are_rounded_only_within_the_slack(offset, share_of_zeros):
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(300, 200)) + offset) * (rng.random((300, 200)) >= share_of_zeros)
    points[:, -20:] *= rng.random((300, 20)) < 0.05  # these go into postings
    rows, coefficients = as_rows(points), rng.normal(size=300)
    index, kernel = SupportIndex(index_of(points)), Kernel("rbf", 0.005)
    exact = np.asarray(index.scores(rows, kernel, coefficients, 0))
    rough = np.asarray(index.scores(rows, kernel, coefficients, 0, 1e-4))
    np.testing.assert_allclose(rough, exact, rtol=0, atol=1e-4)
    assert (rough == exact).all() == bool(offset)  # far from the origin, float32 would cancel
    assert list(index.scores(as_rows(points[7:12]), kernel, coefficients, 0, 1e-4)) == [
        *rough[7:12]
    ]
