import numpy as np
import pytest
from scipy import sparse
from support import sample

from spamsvm.features.extraction import vector
from spamsvm.features.matrix import Matrix, pack, unpack
from spamsvm.mail.message import Message

IDS = 6 << 20


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 60, 2000, 300_000])
def test_a_vector_comes_back_as_it_was_packed(count):
    ids = np.sort(np.random.default_rng(count).choice(IDS, count, replace=False)).astype(np.uint32)
    assert unpack(pack(ids.tobytes())) == ids.tobytes()
    assert count < 2000 or len(pack(ids.tobytes())) < 2.1 * count


def test_the_widest_gaps_fit():
    ids = np.array([0, (1 << 20) - 1, 5 << 20, IDS - 1], np.uint32).tobytes()
    assert unpack(pack(ids)) == ids


def test_what_is_not_packed_is_refused():
    packed = pack(np.arange(100, dtype=np.uint32).tobytes())
    for damaged in (b"", packed[:-1], packed + b"x", b"\xff" * len(packed)):
        with pytest.raises(ValueError, match="no packed vector"):
            unpack(damaged)


@pytest.mark.parametrize("start", [0, 0.3])
@pytest.mark.parametrize("cost", [0.05, 1, 200])
def test_the_fit_meets_the_conditions_for_an_optimum(cost, start):
    labels = ["ham", "spam"] * 60
    mail = [sample(label, n) for n, label in enumerate(labels)]
    signs = np.array([1 if label == "spam" else -1 for label in labels] + [1, 1], np.int8)
    matrix = Matrix(vector(Message(raw), "views") for raw in [*mail, mail[0], mail[2]])
    costs = np.full(len(signs), float(cost))
    costs[-1] = 0  # one contradiction is left in, and one out
    scales, prior = matrix.learn_scaling(signs, "views")
    packed, first = matrix.scaled_in_place(scales, 0.3), signs * float(start)
    fitted = packed.fit(signs, costs, 1e-3, 5000, first, *packed.with_rows(first, prior, 0), None)
    coefficients, bias, weights, scores, converged = map(np.asarray, fitted)
    offsets, columns, values, width = matrix.scaled(scales)
    rows = sparse.csr_array((values, columns, offsets), shape=(len(signs), width))
    assert converged
    np.testing.assert_allclose(weights, prior + rows.T @ coefficients, atol=2e-4)
    np.testing.assert_allclose(bias, 0.09 * coefficients.sum(), atol=1e-6)
    np.testing.assert_allclose(scores, rows @ weights + bias, atol=1e-4)
    alphas, margins = coefficients * signs, scores * signs
    assert (alphas >= 0).all() and (alphas <= costs).all() and alphas[-2] > 0
    assert (margins[alphas < costs] > 0.99).all() and (margins[alphas > 0] < 1.01).all()
