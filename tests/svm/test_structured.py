import pickle
from itertools import product

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from spamsvm import Structure, StructuredSVM, Taxonomy

FLOWERS, SPECIES = load_iris(return_X_y=True)
FLOWERS = FLOWERS - FLOWERS.mean(axis=0)


class Bits(Structure):
    """An input is a list of numbers, and its output a bit for each. The search tries them all."""

    def joint_features(self, X, y):
        pairs = zip(X, y, strict=True)
        return [[np.dot(x, bits), sum(bits), np.sum(np.diff(bits) == 0)] for x, bits in pairs]

    def loss(self, truth, guesses):
        return [np.not_equal(*pair).sum() for pair in zip(truth, guesses, strict=True)]

    def argmax(self, X, weights, truth=None):
        found = []
        for i, x in enumerate(X):
            outputs = list(product([0, 1], repeat=len(x)))
            scores = np.dot(self.joint_features([x] * len(outputs), outputs), weights)
            if truth is not None:
                scores += self.loss([truth[i]] * len(outputs), outputs)
            found.append(outputs[scores.argmax()])
        return found


def bit_strings(count=12):
    rng = np.random.default_rng(0)
    outputs = [tuple(np.sort(rng.integers(2, size=2 + i % 2))) for i in range(count)]
    return [rng.normal(2 * np.array(bits) - 1, 0.8) for bits in outputs], outputs


def test_agrees_with_a_general_solver_given_every_constraint():
    inputs, outputs = bit_strings()
    costs, bits = np.linspace(0, 1, 12), Bits()
    rows, losses = [], []
    for i, (x, truth) in enumerate(zip(inputs, outputs, strict=True)):
        for rival in product([0, 1], repeat=len(x)):
            rows.append(
                [*np.subtract(*bits.joint_features([x, x], [truth, rival])), *np.eye(12)[i]]
            )
            losses += bits.loss([truth], [rival])
    best = optimize.minimize(
        lambda v: v[:3] @ v[:3] / 2 + costs @ v[3:],
        np.zeros(15),
        jac=lambda v: np.r_[v[:3], costs],
        constraints=optimize.LinearConstraint(rows, losses),
        method="SLSQP",
        tol=1e-12,
    )
    tight, loose = (StructuredSVM(bits, tol=tol).fit(inputs, outputs, costs) for tol in (1e-8, 0.3))
    np.testing.assert_allclose(tight.coef_, best.x[:3], atol=1e-3)
    assert tight.objective_ == pytest.approx(best.fun)
    assert loose.objective_ - loose.duality_gap_ <= best.fun + 1e-6 <= loose.objective_ + 2e-6
    assert loose.duality_gap_ <= 0.3 * loose.objective_ and loose.n_iter_ < tight.n_iter_


def test_a_users_structure_pickles_and_cross_validates():
    inputs, outputs = bit_strings(30)
    svm = StructuredSVM(Bits()).fit(inputs, outputs)
    assert pickle.loads(pickle.dumps(svm)).predict(inputs) == svm.predict(inputs)
    assert cross_val_score(svm, inputs, outputs, cv=2).mean() > 0.6


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_flat_labels_give_crammer_and_singer(fit_intercept):
    settings = {"C": 0.1, "fit_intercept": fit_intercept, "tol": 1e-6, "max_iter": 10**6}
    peer = LinearSVC(multi_class="crammer_singer", random_state=0, **settings)
    peer.fit(FLOWERS, SPECIES)
    ours = StructuredSVM(**settings).fit(FLOWERS, SPECIES)
    expected = peer.decision_function(FLOWERS)
    np.testing.assert_allclose(ours.decision_function(FLOWERS), expected, atol=1e-2)


def test_the_parts_of_a_taxonomy_agree_with_one_another():
    labels, taxonomy = np.array(["a", "a/x", "a/y/z", "b"]), Taxonomy()
    taxonomy.prepare(None, labels)
    assert taxonomy.nodes_ == ["a", "a/x", "a/y", "a/y/z", "b"]
    assert taxonomy.loss(["a/x"] * 4, labels).tolist() == [0.5, 0, 1.5, 1.5]
    rng = np.random.default_rng(0)
    rows, weights, truth = rng.normal(size=(50, 3)), rng.normal(size=15), rng.choice(labels, 50)
    merits = [
        taxonomy.joint_features(sparse.csr_array(rows), same) @ weights + taxonomy.loss(truth, same)
        for same in np.tile(labels, (50, 1)).T
    ]
    assert np.array_equal(taxonomy.argmax(rows, weights, truth), labels[np.argmax(merits, axis=0)])


def test_a_taxonomy_keeps_mistakes_within_a_branch():
    rng = np.random.default_rng(0)
    leaves = np.arange(1090) % 30
    rows = rng.normal(size=(3, 60))[leaves // 10] / 4 + rng.normal(size=(1090, 60))
    labels = np.array([f"{leaf // 10}.{leaf}" for leaf in leaves])

    def right_branch(taxonomy):
        found = StructuredSVM(taxonomy, 0.1).fit(rows[:90], labels[:90]).predict(rows[90:])
        return np.mean(found.astype("U1") == labels[90:].astype("U1"))

    assert right_branch(Taxonomy(".")) > right_branch(Taxonomy()) + 0.02


@pytest.mark.parametrize(
    ("method", "result"),
    [
        ("loss", [-1] * 12),
        ("loss", [1]),
        ("joint_features", np.ones(12)),
        ("joint_features", np.ones((11, 3))),
        ("joint_features", np.full((12, 3), np.nan)),
    ],
)
def test_a_faulty_structure_is_named(method, result):
    parts = {"argmax": lambda self, X, weights, truth: truth, method: lambda *_: result}
    with pytest.raises(ValueError, match=f"Faulty.{method} "):
        StructuredSVM(type("Faulty", (Bits,), parts)()).fit(*bit_strings())
