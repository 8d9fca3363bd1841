"""The features as a scikit-learn transformer."""

from collections.abc import Iterable
from email.message import Message as EmailMessage
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from spamsvm.features.extraction import TOKENIZERS, vector
from spamsvm.features.matrix import UNSEEN_SCALE, Matrix, Vocabulary
from spamsvm.mail.decoding import to_bytes
from spamsvm.mail.wrapper import unwrapped

RawMessage = bytes | str | EmailMessage


class MailVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns raw messages into the sparse rows that the filter trains on.

    There is a column for each feature that `fit` saw. A last column stands for all other features
    of a message, so that rows keep their true length.

    Parameters
    ----------
    tokenizer : "views" or "whitespace"
        "views" gives rows of length 1, with each feature scaled by how well it tells the two
        classes in `y` apart (with no `y`, all alike). "whitespace" gives 1 for each keyword.

    Examples
    --------
    >>> mail = [b"Subject: lunch\\n\\nAt noon?\\n", b"Subject: WIN\\n\\nCash now!\\n"]
    >>> MailVectorizer(tokenizer="whitespace").fit_transform(mail, ["ham", "spam"]).nnz
    6
    """

    def __init__(self, tokenizer: str = "views") -> None:
        self.tokenizer = tokenizer

    def fit(self, X: Iterable[RawMessage], y: ArrayLike | None = None) -> Self:
        self._fit(X, y)
        return self

    def fit_transform(self, X: Iterable[RawMessage], y: ArrayLike | None = None) -> csr_matrix:
        return self._rows(self._fit(X, y))

    def transform(self, X: Iterable[RawMessage]) -> csr_matrix:
        check_is_fitted(self)
        return self._rows(Matrix(self._vectors(X), Vocabulary(self._bitmap)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bitmap")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _fit(self, messages: Iterable[RawMessage], y: ArrayLike | None) -> Matrix:
        matrix = Matrix(self._vectors(messages))
        classes, numbers = np.unique([] if y is None else y, return_inverse=True)
        if len(classes) == 2 or self.tokenizer == "whitespace":
            signs = memoryview((2 * numbers - 1).astype(np.int8).data)
            scales = matrix.learn_scaling(signs, self.tokenizer).scales
            self._scales = None if scales is None else np.array(scales)
        else:
            self._scales = np.full(len(matrix.vocabulary) + 1, UNSEEN_SCALE, np.float32)
        self._bitmap = matrix.vocabulary.bitmap()
        return matrix

    def _vectors(self, messages: Iterable[RawMessage]) -> Iterable[bytes]:
        if self.tokenizer not in TOKENIZERS:
            raise ValueError(f"tokenizer must be one of {TOKENIZERS}, not {self.tokenizer!r}")
        if isinstance(messages, RawMessage):
            raise ValueError("expected a list of messages, not one message")
        raws = (
            to_bytes(raw) if isinstance(raw, str) else bytes(raw) for raw in map(_checked, messages)
        )
        return (vector(unwrapped(raw), self.tokenizer) for raw in raws)

    def _rows(self, matrix: Matrix) -> csr_matrix:
        scales: Any = self._scales
        offsets, columns, values, width = matrix.scaled(scales)
        arrays = np.array(values), np.array(columns), np.array(offsets)
        return csr_matrix(arrays, shape=(len(offsets) - 1, width))


def _checked(message: Any) -> Any:
    if not isinstance(message, RawMessage | bytearray):
        raise TypeError(f"a message must be bytes or text, not {type(message).__name__}")
    return message
