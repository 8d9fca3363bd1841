"""The one-class machine and regression, as cases of the general dual in `Dual`:

    minimise  u'Ku / 2 + p'u    where  lower <= u <= upper, and each group keeps its sum

The level of a group is the gradient Ku + p that its variables share when they are within their
bounds. The classifiers are cases of it too, in cpp/svm/smo/classifier.hpp, where the filter can
reach them without numpy.
"""

import numpy as np

from spamsvm.svm.algorithms.extension_solvers import Dual
from spamsvm.svm.shared.inputs import Floats


def one_class(weights: Floats, nu: float) -> Dual:
    """Schölkopf and others (2001). Then f(x) = sum_i u_i K(x_i, x) - level.

    minimise  u'Ku / 2    where  0 <= u_i <= weight_i,  sum u = nu sum weight
    """
    zeros = np.zeros_like(weights)
    return Dual(zeros, zeros, weights, zeros.astype(np.int8), _filled(weights, nu))


def epsilon_regression(targets: Floats, costs: Floats, epsilon: float) -> Dual:
    """Vapnik (1995). With u = a + z, f(x) = sum_i u_i K(x_i, x) - level.

    minimise  u'Ku / 2 - y'u + epsilon sum (a - z)
    where     0 <= a_i <= C_i,  -C_i <= z_i <= 0,  sum u = 0
    """
    zeros = np.zeros_like(costs)
    return Dual(
        linear=np.r_[epsilon - targets, -epsilon - targets],
        lower=np.r_[zeros, -costs],
        upper=np.r_[costs, zeros],
        groups=np.zeros(2 * len(costs), np.int8),
        start=np.r_[zeros, zeros],
    )


def nu_regression(targets: Floats, costs: Floats, nu: float) -> Dual:
    """Schölkopf and others (2000). The levels of a and z are -b - epsilon and -b + epsilon.

    minimise  u'Ku / 2 - y'u
    where     0 <= a_i <= C_i,  -C_i <= z_i <= 0,  sum a = -sum z = nu sum C / 2
    """
    half = _filled(costs, nu / 2)
    groups = np.repeat(np.array([0, 1], np.int8), len(costs))
    return epsilon_regression(targets, costs, 0)._replace(groups=groups, start=np.r_[half, -half])


def _filled(bounds: Floats, share: float) -> Floats:
    """Values that add up to this share of the bounds, with the first ones full and the rest 0."""
    if share == 1:
        return bounds
    before = np.cumsum(bounds) - bounds
    filled: Floats = np.clip(share * bounds.sum() - before, 0, bounds)
    return filled
