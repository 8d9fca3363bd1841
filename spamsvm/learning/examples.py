"""Labelled rows to learn from, and how much each one counts."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Protocol

from spamsvm.features.matrix import Matrix
from spamsvm.store.observations import Strength

# With fewer words, what a message shares with all mail is most of it. A fit that insisted on its
# label would have to move all mail.
_ENOUGH_WORDS = 10
# Missed spam that was opened and left must not cancel the like of it that was moved to Junk.
_ECHO_WEIGHT = 0.2


class Labelled(Protocol):
    """What a fit needs to know of a sample."""

    @property
    def id(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def origin(self) -> str: ...
    @property
    def strength(self) -> int: ...


class Examples:
    """A matrix, and for each of its rows an id, a label, a sign (+1 for spam) and a weight."""

    def __init__(self, matrix: Matrix, samples: Sequence[Labelled]) -> None:
        self.matrix = matrix
        self.ids = [sample.id for sample in samples]
        self.labels = [sample.label for sample in samples]
        self.signs = array("b", [1 if label == "spam" else -1 for label in self.labels])
        self.weights = array("d", map(_weight, matrix.word_counts()))
        rows = list(enumerate(samples))
        self.corrections = {row for row, sample in rows if sample.origin == "correction"}
        firm = {row for row, sample in rows if sample.strength == Strength.FIRM}
        self.vouched = self.corrections | firm
        self.echoes = {row for row, sample in rows if sample.strength == Strength.WEAK}
        for row in self.echoes:
            self.weights[row] *= _ECHO_WEIGHT
        self.only_pinned = {row for row in self.corrections if not samples[row].strength}
        for row in self.only_pinned:
            self.weights[row] = 0

    @cached_property
    def groups(self) -> Sequence[int]:
        """For each row, a number that it shares with its near-copies."""
        return self.matrix.near_duplicate_groups()

    def thinned(self, rows: Iterable[int], most: int = 1) -> list[int]:
        """Returns the rows, with at most `most` near-copies of one message under one label."""
        groups, signs, kept = self.groups, self.signs, []
        seen: dict[int, int] = {}
        for row in rows:
            key = signs[row] * (groups[row] + 1)
            seen[key] = count = seen.get(key, 0) + 1
            if count <= most:
                kept.append(row)
        return kept

    def counts(self, rows: Iterable[int]) -> tuple[int, int]:
        """Returns the number of ham and of spam."""
        signs = [self.signs[row] for row in rows]
        return signs.count(-1), signs.count(1)

    def distinct_counts(self, rows: Iterable[int]) -> tuple[int, int]:
        """Returns the same, with near-copies counted once."""
        return self.counts(self.thinned(rows))


def _weight(words: int) -> float:
    return min(1.0, (words + 1) / _ENOUGH_WORDS) ** 2
