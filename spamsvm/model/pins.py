"""Taught messages that the SVM alone would not give their verdict.

The SVM's margin is at 1, so no weight lifts a sample over a cut-off beyond that; and an almost
empty message can be moved only by moving all mail. Such a message gets a feature of its own, its
identity, which carries that one message to its verdict.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping

from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.model.calibration import Calibration

Pins = Mapping[int, str]  # a label, by `key_of` an identity

_LABELS = ("ham", "spam")


def key_of(identity: str) -> int:
    return int(identity[-16:], 16)


def key_of_message(message: Message) -> int:
    return key_of(identity(message))


def pinned_score(label: str, score: float, calibration: Calibration) -> float:
    """Returns the score, moved as far as it must be for the message to get this verdict."""
    if calibration.verdict(score) == label:
        return score
    confidence = max(1.0, calibration.cutoff(label))
    return confidence if label == "spam" else -confidence


def as_sections(pins: Pins) -> dict[str, array[int]]:
    return {
        f"pinned_{label}": array("Q", sorted(key for key in pins if pins[key] == label))
        for label in _LABELS
    }


def from_sections(sections: Mapping[str, memoryview]) -> dict[int, str]:
    stored = ((label, sections.get(f"pinned_{label}")) for label in _LABELS)
    return {key: label for label, keys in stored if keys for key in keys.cast("Q")}
