"""What every estimator has to do."""

import ast
import doctest
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator
from svm.problems import ESTIMATORS

import spamsvm

ROOT = Path(__file__).parents[2]
POINTS, CLASSES = make_classification(120, 6, flip_y=0.1, random_state=0)
WEIGHTS_AS_REPEATS = [
    f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")
]

every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS)


def scores_of(svm, points):
    return getattr(svm, "decision_function", getattr(svm, "predict", None))(points)


# The tolerances are that tight for the checks that compare weights with repeated rows.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("svm", "inapplicable"),
    [
        (spamsvm.LinearSVM(tol=1e-11, max_iter=50_000), []),
        (spamsvm.KernelSVM(tol=1e-11, gamma=0.3), []),
        # Rows that lie on the contour itself fall to either side of it by rounding.
        (spamsvm.OneClassSVM(), WEIGHTS_AS_REPEATS),
        (spamsvm.KernelSVR(tol=1e-11, gamma=0.1), []),
        (spamsvm.KernelSVR(tol=1e-11, gamma=0.1, nu=0.5), []),
        (spamsvm.SupportVectorClustering(tol=1e-11, gamma=1), []),
        (spamsvm.BayesianSVM(), []),
        # It names a class -1, which here means unlabelled.
        (spamsvm.TransductiveSVM(tol=1e-11, gamma=0.3), ["check_classifiers_classes"]),
        # A duality gap bounds the weights only by its square root, and these ask for nine digits.
        (spamsvm.StructuredSVM(C=0.1), WEIGHTS_AS_REPEATS),
    ],
    ids=str,
)
def test_passes_the_estimator_checks(svm, inapplicable):
    results = check_estimator(svm, on_fail=None, on_skip=None)
    assert len(results) > 40
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert failed <= set(inapplicable)


@every_estimator
def test_sparse_and_dense_rows_give_one_model_that_pickles(estimator):
    dense = estimator(tol=1e-6).fit(POINTS, CLASSES)
    restored = pickle.loads(pickle.dumps(clone(dense).fit(sparse.csr_array(POINTS), CLASSES)))
    for points in (POINTS, sparse.coo_array(POINTS)):
        np.testing.assert_allclose(scores_of(restored, points), scores_of(dense, POINTS), atol=5e-3)


@every_estimator
def test_stopping_early_warns(estimator):
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        estimator(max_iter=1).fit(POINTS, CLASSES)


@every_estimator
def test_every_parameter_is_checked(estimator):
    for name in estimator().get_params():
        for wrong in ("nonsense", -2, np.nan, [1]):
            if (name, wrong) != ("coef0", -2):
                with pytest.raises(ValueError, match=f"The '{name}' parameter of"):
                    estimator(**{name: wrong}).fit(POINTS, CLASSES)


@every_estimator
@pytest.mark.parametrize("weights", [[-1] * 120, [np.nan] * 120, [0] * 120, [1] * 119], ids=len)
def test_bad_weights_are_refused(estimator, weights):
    with pytest.raises(ValueError, match="sample.weight"):
        estimator().fit(POINTS, CLASSES, weights)


@pytest.mark.parametrize(
    ("estimator", "later"),
    [
        (spamsvm.LinearSVM, ["dual", "n_threads"]),
        (spamsvm.KernelSVM, ["decision_function_shape", "break_ties"]),
    ],
)
def test_a_pickle_from_before_a_parameter_existed_still_works(estimator, later):
    svm = estimator().fit(POINTS, CLASSES)
    expected = svm.predict(POINTS)
    for name in later:
        delattr(svm, name)
    assert np.array_equal(svm.predict(POINTS), expected)
    assert clone(svm).get_params() == estimator().get_params()


@every_estimator
def test_docstring_examples(estimator):
    names = {name: getattr(spamsvm, name) for name in (estimator.__name__, "Taxonomy")}
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, names, "example", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert failed == 0 < attempted


@pytest.mark.parametrize("page", ["mathematics.md", "extensions.md", "texts.md"])
def test_the_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    Path("spam.csv").write_text(text.partition("```csv\n")[2].partition("```")[0], encoding="utf-8")
    example = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert failed == 0 < attempted


def test_nothing_private_is_imported_from_scikit_learn():
    nodes = [
        node
        for path in (ROOT / "spamsvm").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("sklearn")
    ]
    names = [f"{node.module}.{alias.name}" for node in nodes for alias in node.names]
    assert names and [name for name in names if "._" in name] == []
