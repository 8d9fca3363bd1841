"""`sort`: the best folder for each message, and why."""

from array import array
from collections.abc import Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from spamsvm.features.terms import terms_of
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.mail.sender import from_line
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.sorter import Sorter
from spamsvm.svm.solvers import Rows
from spamsvm.text import printable, readable

COLUMNS = ("source", "folder", "probability", "sure", "from", "subject")

_MOST_TERMS, _MOST_RIVALS = 5, 2


class Sorted(NamedTuple):
    """One message's best folder. `sender` is its From header."""

    source: str
    folder: str
    probability: float
    sure: bool
    sender: str
    subject: str


def sort(sorter: Sorter, batch: Sequence[Found]) -> list[Sorted]:
    messages = [unwrapped(found.raw) for found in batch]
    guesses = sorter.guesses(list(map(terms_of, messages)))
    return [
        Sorted(found.source, *guess, from_line(it.header), readable(it.subject))
        for found, it, guess in zip(batch, messages, guesses, strict=True)
    ]


def explain_folder(sorter: Sorter, message: Message) -> dict[str, Any]:
    """Returns the guess, the `terms` that speak most for it, and the next best folders."""
    names: dict[int, bytes] = {}
    letter = terms_of(message, names)
    (guess,), (row, _) = sorter.guesses([letter]), sorter.rows([letter])
    (products,), best = sorter.products(row), sorter.folders.index(guess.folder)
    scores = dict(zip(sorter.folders, map(float.__add__, products, sorter.biases), strict=True))
    del scores[guess.folder]
    # As a row of its own, each term gives its share of each folder's score.
    apart = Rows(array("q", range(len(row.indices) + 1)), *row[1:])
    share_of = {
        c: shares[best] for c, shares in zip(row.indices, sorter.products(apart), strict=True)
    }
    shares = {name: share_of.get(sorter.vocabulary.column(term), 0) for term, name in names.items()}
    strongest = nlargest(_MOST_TERMS, shares, key=shares.__getitem__)
    return guess._asdict() | {
        "terms": [printable(name.decode()) for name in strongest if shares[name] > 0],
        "next_best": nlargest(_MOST_RIVALS, scores, key=scores.__getitem__),
    }
