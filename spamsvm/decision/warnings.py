"""Signs that a message poses as someone whom the user knows, or carries a program."""

from collections.abc import Sequence
from typing import NamedTuple


class FraudWarning(NamedTuple):
    name: str  # docs/commands.md lists them
    text: str  # whole sentences for a person, which quote the message's sender
    is_sure: bool = False  # honest mail does not show this sign


def is_fraud(warnings: Sequence[FraudWarning]) -> bool:
    """Whether the warnings are enough to call a message spam, and not only unsure."""
    return any(warning.is_sure for warning in warnings)
