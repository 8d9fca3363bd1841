"""Draws margins.png, the picture in mathematics.md: python docs/draw_margins.py"""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.datasets import make_blobs, make_moons

from spamsvm import KernelSVM

CLASSES = [("ham", "#0072b2", "o"), ("spam", "#d55e00", "^")]


def draw(
    axes: Axes, title: str, svm: KernelSVM, points: NDArray[np.float64], labels: NDArray[np.int64]
) -> None:
    svm.fit(points, labels)
    centre, reach = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() * 0.56
    xs, ys = np.meshgrid(*np.linspace(centre - reach, centre + reach, 300).T)
    scores = svm.decision_function(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape)
    axes.contourf(xs, ys, scores, [-1, 1], colors="0.93")
    axes.contour(
        xs, ys, scores, [-1, 0, 1], colors="0.2", linestyles=["--", "-", "--"], linewidths=1
    )
    for label, (name, colour, marker) in enumerate(CLASSES):
        across, up = points[labels == label].T
        axes.scatter(across, up, s=18, color=colour, marker=marker, label=name)
    across, up = svm.support_vectors_.T
    axes.scatter(across, up, s=100, facecolors="none", edgecolors="black", label="support vector")
    summary = f"{len(svm.support_)} support vectors, margin {svm.margin_:.2f}"
    axes.set(title=title, xlabel=summary, xticks=[], yticks=[], aspect="equal")


def main() -> None:
    blobs = make_blobs(60, centers=[[-1.6, -1], [1.6, 1]], cluster_std=0.85, random_state=4)
    moons = make_moons(80, noise=0.17, random_state=1)
    figure = Figure(figsize=(10.5, 4.3), layout="constrained")
    hard, soft, curved = figure.subplots(1, 3)
    draw(hard, "Hard margin: linear, C = ∞", KernelSVM(kernel="linear", C=np.inf), *blobs)
    draw(soft, "Soft margin: linear, C = 0.05", KernelSVM(kernel="linear", C=0.05), *blobs)
    draw(curved, "RBF kernel: γ = 1, C = 10", KernelSVM(gamma=1, C=10), *moons)
    figure.legend(
        *hard.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(Path(__file__).with_name("margins.png"), dpi=100)


if __name__ == "__main__":
    main()
