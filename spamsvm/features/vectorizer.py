"""The features as a scikit-learn transformer."""

import json
import warnings
import zlib
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted

from spamsvm.features.documents import Document, messages_of
from spamsvm.features.extraction import TOKENIZERS, vector, view_of
from spamsvm.features.matrix import UNSEEN_SCALE, Matrix, Vocabulary

_NAME_OF_LAST_COLUMN = "(features not seen in the fit)"


class MailVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns raw messages, or plain texts, into the sparse rows that the filter trains on.

    **It learns from `y`, so put it inside the pipeline that you cross-validate.** Rows that were
    scaled with their own labels give those labels away, and then even random ones seem predictable.

    X is a list, or a table with one column. The result has a column for each feature that `fit`
    saw. A last column stands for all other features of a message, so that rows keep their true
    length. A fitted vectorizer holds the features' names, which are words of the training mail.

    Parameters
    ----------
    tokenizer : "views" or "whitespace"
        "views" gives rows of length 1, with each feature scaled by how well it tells the two
        classes in `y` apart (with no `y`, or more classes, all alike). "whitespace" gives 1 for
        each keyword.
    input : "message" or "text"
        A message starts with a header, and is bytes, a string or an `email` message. A text is all
        body, even if it starts as "URGENT: you have won" does.

    Examples
    --------
    >>> mail = [b"Subject: lunch\\n\\nAt noon?\\n", b"Subject: WIN\\n\\nCash now!\\n"]
    >>> MailVectorizer(tokenizer="whitespace").fit_transform(mail, ["ham", "spam"]).nnz
    6
    >>> "urgent" in MailVectorizer(input="text").fit(["URGENT: call"]).get_feature_names_out()
    True
    """

    # A vectorizer that was pickled before these existed finds them here.
    input = "message"
    _packed_names: bytes | None = None

    def __init__(self, tokenizer: str = "views", input: str = "message") -> None:
        self.tokenizer = tokenizer
        self.input = input

    def fit(self, X: Iterable[Document], y: ArrayLike | None = None) -> Self:
        """Learn the features of X, and from y their scales."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Iterable[Document], y: ArrayLike | None = None) -> Any:
        """Fit, and return the rows of X. Do not cross-validate on them: they have seen y."""
        return self._output(self._fit(X, y), X)

    def transform(self, X: Iterable[Document]) -> Any:
        """Return a sparse row for each message or text.

        The rows are a CSR matrix, or as scikit-learn's output settings ask, a CSR array or a
        DataFrame of sparse columns.
        """
        check_is_fitted(self)
        return self._output(Matrix(self._vectors(X), Vocabulary(self._bitmap)), X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the name of each column, such as "prize" or "subject: win".

        Where several features share a column by chance, it has the name of one of them.
        """
        check_is_fitted(self)
        ids = _ids_in(self._bitmap)
        if self._packed_names is None:
            names = [f"{view_of(feature)} #{feature}" for feature in ids]
        else:
            names = json.loads(zlib.decompress(self._packed_names))
        seen = set()
        for column, name in enumerate(names):
            if name in seen:
                names[column] = f"{name} ({view_of(ids[column])} #{ids[column]})"
            seen.add(name)
        return np.array([*names, _NAME_OF_LAST_COLUMN], object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bitmap")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _fit(self, documents: Iterable[Document], y: ArrayLike | None) -> Matrix:
        names: dict[int, bytes] = {}
        vectors = self._vectors(documents, names)
        labels = [] if y is None else column_or_1d(y)
        if y is not None and len(labels) != len(vectors):
            raise ValueError(f"y has {len(labels)} labels, but X has {len(vectors)} {self.input}s")
        matrix = Matrix(vectors)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) == 2 or self.tokenizer == "whitespace":
            signs = memoryview((2 * numbers - 1).astype(np.int8).data)
            scales = matrix.learn_scaling(signs, self.tokenizer).scales
            self._scales = None if scales is None else np.array(scales)
        else:
            self._scales = np.full(len(matrix.vocabulary) + 1, UNSEEN_SCALE, np.float32)
        self._bitmap = matrix.vocabulary.bitmap()
        in_order = [names[feature].decode(errors="replace") for feature in _ids_in(self._bitmap)]
        self._packed_names = zlib.compress(json.dumps(in_order).encode(), 1)
        return matrix

    def _vectors(
        self, documents: Iterable[Document], names: dict[int, bytes] | None = None
    ) -> list[bytes]:
        if self.tokenizer not in TOKENIZERS:
            raise ValueError(f"tokenizer must be one of {TOKENIZERS}, not {self.tokenizer!r}")
        messages = messages_of(documents, self.input)
        vectors = [vector(message, self.tokenizer, names=names) for message in messages]
        blank = [position for position, ids in enumerate(vectors) if not ids]
        if blank and self.input == "message":
            warnings.warn(
                f"{len(blank)} of the messages gave no features; the first is number {blank[0]}. "
                "A message starts with a header. For plain texts, use input='text'.",
                stacklevel=4,
            )
        return vectors

    def _output(self, matrix: Matrix, documents: Any) -> Any:
        scales: Any = self._scales
        offsets, columns, values, width = matrix.scaled(scales)
        arrays = np.array(values), np.array(columns), np.array(offsets)
        settings = get_config()
        make = csr_array if settings.get("sparse_interface") == "sparray" else csr_matrix
        rows = make(arrays, shape=(len(offsets) - 1, width))
        # `set_output` leaves its choice here, and scikit-learn itself wraps only dense results.
        chosen = getattr(self, "_sklearn_output_config", {})
        if chosen.get("transform", settings["transform_output"]) != "pandas":
            return rows
        index = documents.index if isinstance(documents, pd.Series | pd.DataFrame) else None
        return pd.DataFrame.sparse.from_spmatrix(rows, index, self.get_feature_names_out())


def _ids_in(bitmap: bytes) -> list[int]:
    """Return the feature of each column but the last."""
    bits = np.unpackbits(np.frombuffer(bitmap, np.uint8), bitorder="little")
    return list(np.flatnonzero(bits).tolist())
