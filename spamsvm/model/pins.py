"""The score of a message whose verdict the user has given, whatever the SVM makes of it.

The address book names such messages. Earlier releases listed them in the model's files instead.
"""

from __future__ import annotations

from collections.abc import Mapping

from spamsvm.model.calibration import Calibration

Pins = Mapping[int, str]  # a label, by `key_of` an identity

_LABELS = ("ham", "spam")


def key_of(identity: str) -> int:
    return int(identity[-16:], 16)


def pinned_score(label: str, score: float, calibration: Calibration) -> float:
    """Returns the score, moved as far as it must be for the message to get this verdict."""
    if calibration.verdict(score) == label:
        return score
    confidence = max(1.0, calibration.cutoff(label))
    return confidence if label == "spam" else -confidence


def from_sections(sections: Mapping[str, memoryview]) -> dict[int, str]:
    stored = ((label, sections.get(f"pinned_{label}")) for label in _LABELS)
    return {key: label for label, keys in stored if keys for key in keys.cast("Q")}
