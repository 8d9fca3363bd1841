"""What `StructuredSVM` needs to know about a kind of output."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from spamsvm.svm.shared.inputs import Floats, Matrix


class Structure(ABC):
    """Subclass this to predict sequences, trees, rankings or any other output.

    The score of an output y for an input x is `weights @ joint_features(x, y)`. Each method takes
    many examples at once, so that it can use array operations. Inputs and outputs may be objects of
    any kind. `StructuredSVM` works on a copy, and pickles it with itself.

    Attributes
    ----------
    takes_rows : bool, default=False
        Set it if the inputs are the rows of a matrix. X is then checked as by any estimator, and
        arrives as an array or a CSR matrix, with a last column of ones if `fit_intercept` is set.
        Otherwise X arrives as it was given, and constant features are up to the structure.
    """

    takes_rows = False

    def prepare(self, X: Any, y: Any) -> Any:
        """Learn what the outputs can be, before a fit. Return y as the other methods take it."""
        return y

    @abstractmethod
    def joint_features(self, X: Any, y: Any) -> Matrix:
        """Return a dense or sparse matrix with the features of each input and its output."""

    @abstractmethod
    def loss(self, truth: Any, guesses: Any) -> ArrayLike:
        """Return how bad each guess is: 0 if it is the truth, and never negative."""

    @abstractmethod
    def argmax(self, X: Any, weights: Floats, truth: Any = None) -> Sequence[Any] | ArrayLike:
        """Return the output with the highest score for each input.

        During a fit `truth` is given. Then return the one with the highest score plus loss.
        """
