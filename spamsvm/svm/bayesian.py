"""The Bayesian SVM as a scikit-learn estimator."""

from typing import Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, sparse, special
from sklearn.utils import gen_batches

from spamsvm.svm.shared.base import TwoClassClassifier
from spamsvm.svm.shared.inputs import Floats, Matrix
from spamsvm.svm.shared.settings import whole_number
from spamsvm.svm.variational import Posterior

_ROWS_PER_BATCH = 2000
_LEAST_SLOPE = 0.01  # of the log-odds, so that they rise with the score even where that is noise


class BayesianSVM(TwoClassClassifier):
    """A two-class linear SVM that infers its own penalty, and says how sure it is.

    This is the model of Polson and Scott (2011), fitted by variational inference. The hinge loss is
    no true likelihood, so the step from f(x) to a probability is learned too, from the score that
    each row would have had if it had been left out. Input is sparse or dense.

    Parameters
    ----------
    rank : int, default=500
        The number of directions in which the weights' covariance is kept in full. That is exact if
        there are no more rows, or no more columns, than this. Beyond, the deviations err on the
        large side. Time grows with its square, and memory with rows times rank.
    tol : float, default=1e-3
        The fit stops when the scores and their deviations move less than this, on average.
    max_iter : int, default=300
        The most rounds of updates. Stopping there gives a `ConvergenceWarning`.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
        The posterior mean of the weights.
    intercept_ : ndarray of shape (1,)
        That of the bias, moved so that f(x) = 0 is where the classes are equally likely.
    C_ : float
        The inferred penalty, as the C of an ordinary SVM.
    slope_ : float
        The log-odds of `classes_[1]` are this times f(x).
    classes_ : ndarray of shape (2,)
    n_iter_ : int

    Examples
    --------
    >>> svm = BayesianSVM().fit([[0], [1], [2], [3], [5], [6], [7], [8]], [0, 0, 0, 0, 1, 1, 1, 1])
    >>> svm.predict_proba([[4]]).round(2).tolist()
    [[0.5, 0.5]]
    >>> scores, deviations = svm.decision_function([[4], [40]], return_std=True)
    >>> bool(deviations[1] > 5 * deviations[0])
    True
    """

    _rules = {"rank": whole_number(1), "max_iter": whole_number(1)}

    def __init__(self, *, rank: int = 500, tol: float = 1e-3, max_iter: int = 300) -> None:
        self.rank = rank
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows of X. A row counts as often as its weight says: their scale matters."""
        data = self._training_set(X, y, sample_weight, thorough=True)
        used = data.weights > 0
        matrix, counts = data.matrix[used], data.weights[used]
        signs = data.signs[used].astype(np.float64)
        # Centring keeps the bias apart from the weights, but would fill in wide sparse rows.
        self._centre = None
        if not sparse.issparse(matrix) or matrix.shape[1] <= self.rank:
            self._centre = matrix.T @ counts / counts.sum()

        posterior = Posterior(self._centred(matrix), signs, counts, self.rank)
        self.n_iter_, converged = 0, False
        while not converged and self.n_iter_ < self.max_iter:
            converged = posterior.improve() <= self.tol
            self.n_iter_ += 1

        weights, bias = posterior.hyperplane()
        self.slope_, offset = _log_odds_line(posterior.left_out_scores(), signs > 0, counts)
        bias -= 0 if self._centre is None else weights @ self._centre
        self.coef_, self.intercept_ = weights[np.newaxis], np.array([bias + offset / self.slope_])
        self.C_ = 2 / posterior.covariance.tau
        self._subspace, self._covariance = posterior.subspace, posterior.covariance
        self._warn_unless(converged, "Scale the data")
        return self

    @overload
    def decision_function(self, X: Matrix, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def decision_function(self, X: Matrix, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def decision_function(
        self, X: Matrix, return_std: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """Return the posterior mean of f(x) for each row of X, positive for `classes_[1]`.

        With `return_std`, also return its standard deviation, which is large for a row unlike
        those of the fit.
        """
        queries = self._queries(X, thorough=True)
        scores = np.asarray(queries @ self.coef_[0] + self.intercept_[0])
        if not return_std:
            return scores
        variances = np.empty(len(scores))
        for batch in gen_batches(len(scores), _ROWS_PER_BATCH):
            coordinates, outside = self._subspace.split(self._centred(queries[batch]))
            variances[batch] = self._covariance.within(coordinates) + outside / self._covariance.tau
        return scores, np.sqrt(variances)

    def predict_proba(self, X: Matrix) -> Floats:
        """Return the probability of each class, for each row of X."""
        log_odds = self.decision_function(X) * self.slope_
        return np.asarray(special.expit(np.c_[-log_odds, log_odds]))

    def _centred(self, matrix: Matrix) -> Matrix:
        if self._centre is None:
            return matrix.astype(np.float64, copy=False)
        return (matrix.toarray() if sparse.issparse(matrix) else matrix) - self._centre


def _log_odds_line(
    scores: Floats, is_positive: NDArray[np.bool_], counts: Floats
) -> tuple[float, float]:
    """Return the slope and offset that turn scores into log-odds, by the method of Platt (1999)."""
    positives, negatives = counts @ is_positive, counts @ ~is_positive
    # Targets just short of 0 and 1 keep the slope finite where the scores part the classes.
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    shares = counts / counts.sum()
    centre = shares @ scores

    def loss_and_gradient(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * (scores - centre) + line[1]
        errors = shares * (special.expit(log_odds) - targets)
        loss = shares @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return loss, np.array([errors @ (scores - centre), errors.sum()])

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    best = optimize.minimize(loss_and_gradient, [1, 0], jac=True, bounds=bounds, tol=1e-12)
    return float(best.x[0]), float(best.x[1] - best.x[0] * centre)
