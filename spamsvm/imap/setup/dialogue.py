"""How the set-up of an account talks to a person, in a terminal or on the page."""

from collections.abc import Sequence
from typing import Protocol


class Dialogue(Protocol):
    @property
    def is_interactive(self) -> bool:
        """Whether a person is there to answer optional questions, and not a script."""

    def say(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def show_link(self, sentence: str, link: str) -> None: ...

    def show_table(self, rows: Sequence[tuple[str, str]]) -> None: ...

    def ask(self, question: str, *, default: str | None = None, is_secret: bool = False) -> str: ...

    def confirm(self, question: str, *, default: bool = False) -> bool: ...

    def pasted_line(self) -> str:
        """Returns what the person has pasted since the last call, or "". It does not wait."""
