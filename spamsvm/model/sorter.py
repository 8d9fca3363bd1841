"""Sorts good mail into the user's folders: one linear machine a folder, in a file of its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from spamsvm.errors import NewerReleaseError, NotTrainedError
from spamsvm.features.matrix import Vocabulary
from spamsvm.features.terms import TERMS_VERSION, term_rows, terms_of
from spamsvm.mail.message import Message
from spamsvm.model import file as model_file
from spamsvm.model.calibration import sigmoid
from spamsvm.model.directory import FOLDERS
from spamsvm.svm.solvers import Kernel, Rows, SupportIndex

_DOT_PRODUCT = Kernel("linear")
_FAMILIAR = 0.5  # with a smaller share of known terms, a message is unlike any folder


class Guess(NamedTuple):
    folder: str
    probability: float  # that the user would file it there
    sure: bool


class Lead(NamedTuple):
    """How clearly the best folder wins."""

    folder: int
    score: float
    gap: float  # to the second best


class Odds(NamedTuple):
    """The log-odds that a lead is right: the slopes times its numbers, plus two offsets."""

    by_score: float = 1.5
    by_gap: float = 1.3
    offset: float = 0.0
    by_folder: Sequence[float] = ()  # some folders are far easier than others

    def probability(self, lead: Lead) -> float:
        own = self.by_folder[lead.folder] if self.by_folder else 0
        return sigmoid(self.by_score * lead.score + self.by_gap * lead.gap + self.offset + own)


class Sorter(NamedTuple):
    folders: Sequence[str]
    vocabulary: Vocabulary
    idf: memoryview[float]
    weights: bytes | memoryview  # a sparse row for each folder, as `SupportIndex` reads them
    biases: Sequence[float]
    odds: Odds
    certainty: float  # the probability from which a guess is sure

    def guess(self, message: Message) -> Guess:
        return self.guesses([terms_of(message)])[0]

    def guesses(self, letters: list[bytes]) -> list[Guess]:
        """Takes each message's terms."""
        rows, familiarities = self.rows(letters)
        guesses = []
        for lead, familiarity in zip(self.leads(rows), familiarities, strict=True):
            # The odds were learned on mail like the folders', and say nothing of any other.
            probability = self.odds.probability(lead) * min(1, familiarity / _FAMILIAR)
            is_sure = probability >= self.certainty and familiarity >= _FAMILIAR
            guesses.append(Guess(self.folders[lead.folder], probability, is_sure))
        return guesses

    def rows(self, letters: list[bytes]) -> tuple[Rows, Sequence[float]]:
        """Returns the messages' rows, and the share of each that is made of known terms."""
        offsets, columns, values, familiarities = term_rows(self.vocabulary, self.idf, letters)
        return Rows(offsets, columns, values, len(self.vocabulary)), familiarities

    def products(self, rows: Rows) -> list[Sequence[float]]:
        """Returns each row's dot product with each folder's weights."""
        flat, count = (
            SupportIndex(self.weights).kernel_values(rows, _DOT_PRODUCT),
            len(self.folders),
        )
        return [flat[start : start + count] for start in range(0, len(flat), count)]

    def leads(self, rows: Rows) -> list[Lead]:
        leads = []
        for products in self.products(rows):
            scores = list(map(float.__add__, products, self.biases))
            best, second = nlargest(2, scores)
            leads.append(Lead(scores.index(best), best, best - second))
        return leads


def read_sorter(directory: str) -> Sorter:
    path = os.path.join(directory, FOLDERS)
    try:
        header, arrays = model_file.read(path)
    except FileNotFoundError:
        raise NotTrainedError(
            f"{directory} knows no folders to sort mail into; "
            "run 'spamsvm train --folders PATH' on two or more"
        ) from None
    if header["terms_version"] > TERMS_VERSION:
        raise NewerReleaseError(path)
    return Sorter(
        header["folders"],
        Vocabulary(arrays["vocabulary"]),
        arrays["idf"].cast("f"),
        arrays["weights"],
        header["biases"],
        Odds(**header["odds"]),
        header["certainty"],
    )


def write_sorter(sorter: Sorter, basis: str, path: str) -> None:
    """`basis` is a digest of what the sorter was fitted on."""
    header = {
        "terms_version": TERMS_VERSION,
        "basis": basis,
        "folders": sorter.folders,
        "biases": sorter.biases,
        "odds": sorter.odds._asdict(),
        "certainty": sorter.certainty,
    }
    arrays = {
        "vocabulary": sorter.vocabulary.bitmap(),
        "idf": sorter.idf,
        "weights": sorter.weights,
    }
    model_file.write(path, header, arrays)
