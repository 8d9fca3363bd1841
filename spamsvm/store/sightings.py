"""The rules for a message that turns up twice, which `train` and `evaluate` share."""

import os
from typing import NamedTuple

from spamsvm.store.intake import Prepared

DUPLICATES = "duplicates"
UNDER_BOTH_LABELS = "messages under both labels"


class Conflict(NamedTuple):
    """One message that was found under both labels."""

    ham_source: str
    spam_source: str

    @property
    def is_one_file(self) -> bool:
        return os.path.realpath(self.ham_source) == os.path.realpath(self.spam_source)

    def advice(self) -> str:
        if self.is_one_file:
            return f"{self.ham_source} is named under both labels; name it under one of them"
        return (
            f"{self.ham_source} is under both labels, also as {self.spam_source}; "
            "say which it is with 'spamsvm learn ham' or 'spamsvm learn spam'"
        )


class Sightings:
    """Notes where each message is seen, so that the order of the folders makes no difference."""

    def __init__(self) -> None:
        self.sources: dict[str, dict[str, str]] = {"ham": {}, "spam": {}}  # by label, then id
        self.duplicates = 0
        self._ranks: dict[str, tuple[bool, int]] = {}

    def note(self, label: str, identity: str, source: str) -> None:
        self.duplicates += identity in self.sources[label]
        self.sources[label].setdefault(identity, source)

    def label_of(self, identity: str) -> str | None:
        return next((label for label, seen in self.sources.items() if identity in seen), None)

    def is_best_copy(self, message: Prepared, is_decided: bool = False) -> bool:
        """Copies can differ in how they travelled. One that the user decided on is kept."""
        rank = not is_decided, message.rank
        if is_best := message.id not in self._ranks or rank < self._ranks[message.id]:
            self._ranks[message.id] = rank
        return is_best

    def take_conflicts(self) -> dict[str, Conflict]:
        """Removes the messages that are under both labels, and returns them by id."""
        ham, spam = self.sources.values()
        return {
            identity: Conflict(ham.pop(identity), spam.pop(identity))
            for identity in sorted(ham.keys() & spam.keys())
        }
