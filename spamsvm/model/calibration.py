"""What a score means: its verdict, and the probability of spam."""

import math
from typing import NamedTuple

LEAST_HAM, LEAST_SPAM = 10, 3  # from which a cut-off is learned


class Calibration(NamedTuple):
    """`learning/calibration.py` learns these. The defaults hold until it can."""

    spam_cutoff: float = 0.4
    ham_cutoff: float = 0.2
    slope: float = 4.0
    offset: float = 0.0
    passage_cutoff: float | None = None  # from which a part of a message makes it spam
    known_cutoff: float | None = None  # in place of `spam_cutoff`, for a sender of only good mail
    shift: float = 0.0  # by which the bias was raised, since with little spam all scores are low

    def verdict(self, score: float) -> str:
        if score > 0:
            return "spam" if score >= self.spam_cutoff else "unsure"
        return "ham" if -score >= self.ham_cutoff else "unsure"

    def cutoff(self, label: str) -> float:
        """Returns the confidence that this verdict needs."""
        return self.spam_cutoff if label == "spam" else self.ham_cutoff

    def probability(self, score: float) -> float:
        return sigmoid(self.slope * score + self.offset)


def sigmoid(value: float) -> float:
    return 1 / (1 + math.exp(min(-value, 700)))
