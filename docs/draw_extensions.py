"""Draws extensions.png, the picture in extensions.md: python docs/draw_extensions.py"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles, make_moons

import spamsvm

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]
MARKERS = "o^sD"


def scatter(axes: Axes, points: Any, classes: Any, size: int = 12) -> None:
    """Class -1 is grey."""
    for number in np.unique(classes):
        colour, marker = ("0.6", ".") if number < 0 else (COLOURS[number], MARKERS[number])
        across, up = points[classes == number].T
        axes.scatter(across, up, s=14 if number < 0 else size, color=colour, marker=marker)


def field(points: Any, function: Callable[[Any], Any]) -> tuple[Any, Any, Any]:
    """The function on a square grid around the points."""
    centre, reach = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() * 0.58
    xs, ys = np.meshgrid(*np.linspace(centre - reach, centre + reach, 300).T)
    return xs, ys, function(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape)


def boundary(axes: Axes, points: Any, svm: Any, style: str = "-") -> None:
    grid = field(points, svm.decision_function)
    axes.contour(*grid, [0], colors="0.2", linewidths=1, linestyles=style)


def regions(axes: Axes, points: Any, labels: Any, svm: Any) -> None:
    svm.fit(points, labels)
    grid = field(points, lambda rows: np.searchsorted(svm.classes_, svm.predict(rows)))
    axes.pcolormesh(*grid, cmap=ListedColormap(COLOURS), alpha=0.15, vmin=0, vmax=3)
    scatter(axes, points, np.searchsorted(svm.classes_, labels))


def multiclass(axes: Axes) -> None:
    centres = [[0, 0], [3, 0.5], [-2, 2.5], [-1, -3]]
    blobs = make_blobs(160, centers=centres, cluster_std=0.8, random_state=0)
    regions(axes, *blobs, spamsvm.KernelSVM(C=3))
    axes.set(title="Multiclass", xlabel="Six pairs vote")


def one_class(axes: Axes) -> None:
    points, _ = make_blobs(200, centers=[[-2, -1], [2, 1]], random_state=1)
    svm = spamsvm.OneClassSVM(nu=0.1, gamma=0.2).fit(points)
    boundary(axes, points, svm)
    scatter(axes, points, (svm.decision_function(points) < -svm.tol).astype(int))
    axes.set(title="One-class", xlabel="At most ν = 0.1 of the rows lie outside")


def regression(axes: Axes, title: str, svm: spamsvm.KernelSVR) -> None:
    rng = np.random.default_rng(0)
    xs = np.sort(rng.uniform(-3, 3, 90))
    ys = np.sin(1.5 * xs) + rng.normal(0, 0.25, 90)
    line = svm.fit(xs[:, None], ys).predict(xs[:, None])
    axes.fill_between(xs, line - svm.epsilon_, line + svm.epsilon_, color="0.9")
    axes.plot(xs, line, color="0.2", linewidth=1)
    scatter(axes, np.c_[xs, ys], np.isin(np.arange(90), svm.support_).astype(int))
    axes.set(title=title, xlabel=f"ε = {svm.epsilon_:.2f}; triangles are support vectors")


def clustering(axes: Axes) -> None:
    rings, _ = make_circles(400, factor=0.4, noise=0.04, random_state=0)
    points = np.r_[rings, np.random.default_rng(2).uniform(-1.6, 1.6, (16, 2))]
    svm = spamsvm.SupportVectorClustering(gamma=12, nu=0.2).fit(points)
    boundary(axes, points, svm)
    scatter(axes, points, svm.labels_, size=6)
    axes.set(title="Clustering", xlabel="Grey outliers are in no cluster")


def transductive(axes: Axes) -> None:
    points, classes = make_moons(240, noise=0.07, random_state=0)
    labels = np.full(240, -1)
    for number in (0, 1):
        labels[np.flatnonzero(classes == number)[:2]] = number
    known = labels >= 0
    boundary(axes, points, spamsvm.KernelSVM(C=10, gamma=2).fit(points[known], labels[known]), ":")
    boundary(axes, points, spamsvm.TransductiveSVM(C=10, gamma=2).fit(points, labels))
    scatter(axes, points, labels, size=70)
    axes.set(title="Transductive", xlabel="Dotted: from the four labels alone")


def bayesian(axes: Axes) -> None:
    points, classes = make_blobs(60, centers=[[-1.2, -0.6], [1.2, 0.6]], random_state=0)
    svm = spamsvm.BayesianSVM().fit(points, classes)
    sureness = field(points, lambda rows: np.divide(*svm.decision_function(rows, return_std=True)))
    axes.contourf(*sureness, [-2, 2], colors="0.9")
    boundary(axes, points, svm)
    scatter(axes, points, classes)
    axes.set(title="Bayesian", xlabel="Grey: f(x) is within two deviations of 0")


def structured(axes: Axes) -> None:
    centres = [[-3, 1.3], [-3, -1.3], [3, 1.3], [3, -1.3]]
    points, leaves = make_blobs(100, centers=centres, cluster_std=0.8, random_state=0)
    paths = np.array(["a/1", "a/2", "b/1", "b/2"])
    regions(axes, points, paths[leaves], spamsvm.StructuredSVM(spamsvm.Taxonomy()))
    for (across, up), path in zip(centres, paths, strict=True):
        axes.text(across, 3.2 * up, path, horizontalalignment="center")
    axes.set(title="Structured", xlabel="A taxonomy of two branches")


def main() -> None:
    figure = Figure(figsize=(13, 7.2), layout="constrained")
    panels = list(figure.subplots(2, 4, subplot_kw={"xticks": [], "yticks": []}).flat)
    multiclass(panels[0])
    one_class(panels[1])
    regression(panels[2], "ε-regression", spamsvm.KernelSVR(C=10, gamma=0.5, epsilon=0.4))
    regression(panels[3], "ν-regression, ν = 0.5", spamsvm.KernelSVR(C=10, gamma=0.5, nu=0.5))
    for draw, axes in zip(
        [clustering, transductive, bayesian, structured], panels[4:], strict=True
    ):
        draw(axes)
    figure.savefig(Path(__file__).with_name("extensions.png"), dpi=90)


if __name__ == "__main__":
    main()
