"""Vectors as the rows of a sparse matrix. cpp/features/matrix.hpp describes the scaling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamsvm.features import _native
from spamsvm.features._native import (
    PRIOR_STRENGTH,
    UNSEEN_SCALE,
    ScaledRows,
    Vocabulary,
    pack,
    unpack,
)

__all__ = [
    "PRIOR_STRENGTH",
    "UNSCALED",
    "UNSEEN_SCALE",
    "Matrix",
    "ScaledRows",
    "Scaling",
    "Vocabulary",
    "pack",
    "unpack",
]

UNSCALED = memoryview(b"").cast("f")  # for `Vocabulary`, in place of scales that are None


class Scaling(NamedTuple):
    scales: memoryview[float] | None
    prior: memoryview[float] | None  # the weights that the linear SVM is regularised toward


class Matrix:
    """A column for each id in `vocabulary`, and a last one for all the ids that it lacks.

    With no vocabulary, or with `extend`, the vectors' own ids are added to it.
    With `are_packed`, the vectors come as `pack` gives them.
    """

    def __init__(
        self,
        vectors: Iterable[bytes],
        vocabulary: Vocabulary | None = None,
        *,
        extend: bool = False,
        are_packed: bool = False,
    ) -> None:
        self._native = _native.Matrix()
        for vector in vectors if are_packed else map(pack, vectors):
            self._native.add_row(vector)
        if vocabulary is None or extend:
            vocabulary = self._native.extend(vocabulary or Vocabulary(b""))
        self._native.index(vocabulary)
        self.vocabulary = vocabulary

    def learn_scaling(self, signs: Sequence[int], tokenizer: str) -> Scaling:
        """From int8 signs, where 0 leaves a row out. The textbook's keywords are not scaled."""
        if tokenizer == "whitespace":
            return Scaling(None, None)
        return Scaling(*self._native.log_count_scaling(signs))

    def scaled(
        self, scales: memoryview[float] | None
    ) -> tuple[memoryview[int], memoryview[int], memoryview[float], int]:
        """Returns CSR offsets, columns, values and width. They take five times the room."""
        return *self._native.expanded(UNSCALED if scales is None else scales), len(
            self.vocabulary
        ) + 1

    def scaled_in_place(self, scales: memoryview[float], bias_scale: float) -> ScaledRows:
        """Returns the same rows for a linear SVM, which can work on them as they are packed."""
        return ScaledRows(self._native, scales, bias_scale)

    def near_duplicate_groups(self) -> Sequence[int]:
        """Returns, for each row, the first row of its group of near-copies."""
        return self._native.near_duplicate_groups()

    def word_counts(self) -> Sequence[int]:
        """Returns how many different words each row has."""
        return self._native.word_counts()
