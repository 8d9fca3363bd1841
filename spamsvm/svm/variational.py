"""Variational inference for the Bayesian SVM of Polson and Scott (2011).

A row's likelihood is exp(-2 max(0, 1 - y f(x))), which is a mixture of Gaussians in f(x) = w.x + b.
The prior of b is flat. That of w is Gaussian with the precision tau, which is s times a chi-squared
variable with one degree of freedom, where s is the rows' mean squared length. That is a Cauchy
prior on w: it says little, but keeps w finite where the classes are separable.

The posterior is approximated by a Gaussian. Let it give f(x_i) the mean m_i and the variance v_i,
and let r_i = sqrt((1 - y_i m_i)^2 + v_i). Then the bound on the evidence is highest where

    the mean minimises   tau |w|^2 / 2 + sum_i (1 - y_i m_i + r_i),  a hinge with a rounded corner
    the covariance is    (tau I + sum_i x_i x_i' / r_i)^-1
    tau is               (the number of weights that the data determine + 1) / (|w|^2 + 1 / s)

and the three are updated in turn (Luts and Ormerod, 2014; the last in the manner of MacKay, 1992).

The mean is always exact. The covariance is full within a Subspace. What a training row has outside
that is taken to be its own, shared with no other row (Snelson and Ghahramani, 2006).
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.sparse.linalg import LinearOperator, cg

from spamsvm.svm.shared.inputs import Floats, Matrix, squared_norms
from spamsvm.svm.subspace import Subspace

_FOLDS, _MOST_STEPS_PER_FOLD, _FOLD_TOLERANCE = 5, 30, 0.02
_BIAS_PRECISION = 1e-6


class Covariance(NamedTuple):
    """The covariance of the weights: root' root within the subspace, and 1 / tau outside it."""

    root: Floats  # its last column is for the bias
    tau: float

    def within(self, coordinates: Floats) -> Floats:
        """The variance of f(x) that comes from the subspace and the bias, for each row."""
        return squared_norms(coordinates @ self.root[:, :-1].T + self.root[:, -1])


class Posterior:
    """The approximation, which each call of `improve` brings nearer to its optimum."""

    def __init__(self, matrix: Matrix, signs: Floats, counts: Floats, rank: int) -> None:
        """`counts` says how many times each row occurs, and is above 0."""
        self.subspace = Subspace(matrix, rank)
        self._coordinates, self._outside = self.subspace.split(matrix)
        # The mean lies in the span of the rows, so a complete subspace can stand in for them.
        self._rows = self._coordinates if self.subspace.is_complete else matrix
        self._signs, self._counts = signs, counts
        self._spread = float(np.average(squared_norms(matrix), weights=counts)) or 1.0
        self.tau, self._tau_step, self._tau_pace = self._spread, 0.0, 1.0
        self._mean = np.zeros(self._rows.shape[1] + 1)  # the bias comes last
        self._scores, self._variances = np.zeros(len(signs)), np.ones(len(signs))
        self.covariance = Covariance(np.zeros((0, self._coordinates.shape[1] + 1)), self.tau)

    def hyperplane(self) -> tuple[Floats, float]:
        """Return the posterior mean of w and of b."""
        weights, bias = self._mean[:-1], self._mean[-1]
        return self.subspace.expand(weights) if self.subspace.is_complete else weights, bias

    def improve(self) -> float:
        """Update everything once. Return how far the scores and their deviations moved."""
        before = np.r_[self._scores, np.sqrt(self._variances)]
        precisions = self._counts / self._radii(self._scores)
        self.covariance, self._variances = self._covariance_given(precisions)
        self._step_mean()
        self._step_tau(determined=max(0.0, float(precisions @ self._variances) - 1))
        moves = (np.r_[self._scores, np.sqrt(self._variances)] - before) / (1 + np.abs(before))
        return float(np.sqrt(np.average(moves**2, weights=np.tile(self._counts, 2))))

    def left_out_scores(self) -> Floats:
        """The score that each row would have had if it had been left out of the fit.

        One Newton step tells that, but only from an exact covariance. Otherwise the mean is found
        again without each of a few folds.
        """
        if not self.subspace.is_complete:
            folds = np.random.default_rng(0).permutation(len(self._signs)) % _FOLDS
            scores = np.array([self._scores_without(folds == fold) for fold in range(_FOLDS)])
            return np.asarray(scores[folds, np.arange(len(folds))])
        slopes, curvatures = self._derivatives()
        _, variances = self._covariance_given(self._counts * curvatures)
        own = np.minimum(self._counts, 1)
        leverage = np.minimum(own * curvatures * variances, 1 - 1e-6)
        return np.asarray(self._scores + own * slopes * variances / (1 - leverage))

    def _scores_without(self, left_out: NDArray[np.bool_]) -> Floats:
        rest = copy.copy(self)
        rest._counts = np.where(left_out, 0, self._counts)
        # From nothing, since a start at the mean would leave a trace of the rows left out.
        rest._mean, rest._scores = np.zeros_like(self._mean), np.zeros_like(self._scores)
        for _ in range(_MOST_STEPS_PER_FOLD):
            before = rest._scores.copy()
            rest._step_mean()
            if np.abs(rest._scores - before).mean() <= _FOLD_TOLERANCE * np.abs(before).mean():
                break
        return rest._scores

    def _radii(self, scores: Floats) -> Floats:
        return np.asarray(np.sqrt((1 - self._signs * scores) ** 2 + self._variances))

    def _derivatives(self) -> tuple[Floats, Floats]:
        """Return the slope and the curvature of each row's loss, with respect to its score."""
        radii = self._radii(self._scores)
        slopes = -self._signs * (1 + (1 - self._signs * self._scores) / radii)
        return slopes, self._variances / radii**3

    def _covariance_given(self, precisions: Floats) -> tuple[Covariance, Floats]:
        """The covariance, and each row's variance, if its score is seen with this precision."""
        private = self._outside / self.tau
        shared = 1 / (1 + precisions * private)  # the part of a row's evidence that others get
        # numpy's routines throughout: scipy's have their own threads, and the two sets would fight.
        root = np.linalg.inv(np.linalg.cholesky(self._hessian(precisions * shared)))
        covariance = Covariance(np.asarray(root, np.float64), self.tau)
        return covariance, private * shared + shared**2 * covariance.within(self._coordinates)

    def _hessian(self, curvatures: Floats) -> Floats:
        """Return the prior's precision + sum_i curvatures[i] x_i x_i', within the subspace."""
        scaled = np.c_[self._coordinates, np.ones(len(curvatures))]
        scaled *= np.sqrt(curvatures)[:, np.newaxis]
        hessian = scaled.T @ scaled
        # The small factor outweighs rounding, where columns repeat one another.
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-12) + self._prior(len(hessian)))
        return np.asarray(hessian)

    def _prior(self, size: int) -> Floats:
        return np.append(np.full(size - 1, self.tau), _BIAS_PRECISION)

    def _step_tau(self, determined: float) -> None:
        length = self._mean[:-1] @ self._mean[:-1]
        step = float(np.log((determined + 1) / (length + 1 / self._spread) / self.tau))
        # Whole steps can swing back and forth for ever, so each turn slows them.
        has_turned = step * self._tau_step < 0
        self._tau_pace = self._tau_pace / 2 if has_turned else min(1.0, self._tau_pace * 1.2)
        self.tau *= float(np.exp(self._tau_pace * step))
        self._tau_step = step

    def _step_mean(self) -> None:
        """Take a step of Newton's method, as far as lowers the objective most."""
        slopes, curvatures = self._derivatives()
        prior = self._prior(len(self._mean))
        gradient = prior * self._mean + self._summed(self._counts * slopes)
        direction = self._solve(self._counts * curvatures, -gradient)
        moves = self._scored(direction)
        along, squared = (prior * direction) @ self._mean, (prior * direction) @ direction

        def slope_at(distance: float) -> float:
            scores = self._scores + distance * moves
            pulls = self._signs * (1 + (1 - self._signs * scores) / self._radii(scores))
            return float(along + distance * squared - (self._counts * pulls) @ moves)

        overshoots = slope_at(0) < 0 < slope_at(1)
        distance = optimize.brentq(slope_at, 0, 1, rtol=1e-4) if overshoots else 1.0
        self._mean += distance * direction
        self._scores += distance * moves

    def _solve(self, curvatures: Floats, target: Floats) -> Floats:
        if self.subspace.is_complete:
            return np.asarray(np.linalg.solve(self._hessian(curvatures), target))
        prior = self._prior(len(target))

        def product(vector: Floats) -> Floats:
            return prior * vector + self._summed(curvatures * self._scored(vector))

        hessian = LinearOperator((len(target),) * 2, product, dtype=np.float64)
        return np.asarray(cg(hessian, target, rtol=0.1, maxiter=100)[0])

    def _scored(self, hyperplane: Floats) -> Floats:
        return np.asarray(self._rows @ hyperplane[:-1] + hyperplane[-1])

    def _summed(self, factors: Floats) -> Floats:
        return np.append(self._rows.T @ factors, factors.sum())
