"""How the solvers behave within a process: signals, threads and imports."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from svm.problems import RBF, random_problem, text_like

import spamsvm
from spamsvm.svm.shared.inputs import as_rows
from spamsvm.svm.solvers import DotProducts, Kernel, fit_kernel, fit_linear

ENDLESS = {"tol": 1e-12, "max_iter": 2**62}


def assert_gives_way_to_ctrl_c(work):
    """The signal comes from another Python thread, so the work must release the GIL too."""
    timers = []

    def press_ctrl_c(_swallowed=None):
        timers.append(threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]))
        timers[-1].start()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python swallows a KeyboardInterrupt that is raised in a finalizer or a collector's callback.
    previous_hook, sys.unraisablehook = sys.unraisablehook, press_ctrl_c
    try:
        with pytest.raises(KeyboardInterrupt):
            press_ctrl_c()
            work()
    finally:
        sys.unraisablehook = previous_hook
        timers[-1].cancel()
        signal.signal(signal.SIGINT, previous)


def test_a_swallowed_ctrl_c_is_pressed_again():
    class Swallowing:
        def __del__(self):
            for _ in range(500):
                time.sleep(0.01)

    def work():
        Swallowing()
        while True:
            time.sleep(0.01)

    assert_gives_way_to_ctrl_c(work)


def test_ctrl_c_stops_a_linear_fit():
    problem = random_problem(0, size=3000)
    costs = problem.costs * 1e12
    assert_gives_way_to_ctrl_c(lambda: fit_linear(problem.rows, problem.signs, costs, **ENDLESS))


def test_ctrl_c_stops_a_kernel_fit_and_leaves_the_cache_sound():
    problem = random_problem(0, size=3000)
    dots, signs, costs = DotProducts(problem.rows), problem.signs, problem.costs
    linear = Kernel("linear")
    assert_gives_way_to_ctrl_c(lambda: fit_kernel(dots, linear, signs, costs * 1e12, **ENDLESS))
    later = fit_kernel(dots, RBF, signs, costs, tol=1e-7)
    np.testing.assert_allclose(later.scores, problem.fit(RBF, tol=1e-7).scores, atol=1e-5)


HARD = {"kernel": "linear", "C": 1e12} | ENDLESS


@pytest.mark.parametrize(
    ("svm", "size", "classes"),
    [
        (spamsvm.KernelSVM(**HARD, n_threads=2), 1500, 3),
        (spamsvm.LinearSVM(C=1e12, loss="hinge", **ENDLESS, n_threads=2), 1500, 3),
        (spamsvm.KernelSVM(C=1e9, gamma=1e-3, max_iter=2**62), 6000, 2),
        (spamsvm.KernelSVR(**HARD), 1500, 3),
        (spamsvm.OneClassSVM(), 200_000, 2),
        (spamsvm.SupportVectorClustering(nu=0.5), 200_000, 2),
        (spamsvm.TransductiveSVM(**HARD), 1500, 2),
        (spamsvm.BayesianSVM(tol=1e-300, max_iter=2**62), 50_000, 2),
        (spamsvm.StructuredSVM(C=1e12, **ENDLESS), 1500, 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_ctrl_c_stops_every_machine(svm, size, classes):
    points = np.random.default_rng(0).normal(size=(size, 5))
    assert_gives_way_to_ctrl_c(lambda: svm.fit(points, np.arange(size) % classes))


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="needs Linux's list of threads")
def test_no_thread_outlives_a_fit():
    matrix, labels = text_like(0)
    before = set(os.listdir("/proc/self/task"))
    dots = DotProducts(as_rows(matrix), threads=4)
    fit_kernel(dots, RBF, (2 * labels - 1).astype(np.int8), np.ones(len(labels)))
    assert set(os.listdir("/proc/self/task")) <= before


def test_the_solvers_need_no_numpy():
    script = """
import sys
from array import array
from spamsvm.svm.solvers import *
rows = Rows(array("q", [0, 1, 2]), array("i", [0, 1]), array("f", [1, 1]), 2)
signs, costs = array("b", [1, -1]), array("d", [9, 9])
fit_linear(rows, signs, costs)
fit_one_against_rest(rows, array("i", [0, 1]), 2, costs)
fit = fit_kernel(DotProducts(rows), Kernel("linear"), signs, costs)
index = SupportIndex(index_support(rows, fit.coefficients))
print(*index.scores(rows, Kernel("linear"), fit.coefficients, fit.bias), "numpy" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script]).split() == b"1.0 -1.0 False".split()
    )
