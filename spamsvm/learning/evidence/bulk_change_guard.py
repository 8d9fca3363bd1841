"""Changes so large that they are more likely a slip than meant. They wait for a yes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from spamsvm.errors import SpamSVMError
from spamsvm.progress import Progress

_FEWEST = 5  # fewer are a few moves, whatever their share


class UnconfirmedError(SpamSVMError):
    """Nobody said yes to a bulk change, so it was not made."""


class Change(NamedTuple):
    """How many samples a command would relabel or erase."""

    lost: Mapping[str, int]  # by the label that they have
    had: Mapping[str, int]  # all samples, by label
    seen: int | None = None  # how many stored samples the command looked at

    @property
    def is_bulk(self) -> bool:
        """Whether it takes most of a class, or swaps the labels of most of what was looked at."""
        is_swap = len(self.lost) == 2 and self.seen and is_most(sum(self.lost.values()), self.seen)
        return bool(is_swap) or any(is_most(n, self.had[label]) for label, n in self.lost.items())

    def __str__(self) -> str:
        shares = (f"{self.lost[it]:,} of the {self.had[it]:,} {it}" for it in sorted(self.lost))
        return " and ".join(shares)

    def require_yes_if_bulk(self, wording: str, progress: Progress) -> None:
        """`wording` says what would happen, with {} in place of "9 of the 10 spam"."""
        if self.is_bulk and not progress.allows(f"{wording.format(self)}."):
            raise UnconfirmedError(
                f"{wording.format(self)}, so nothing was changed; if you mean it, add --yes"
            )


def is_most(part: int, whole: int) -> bool:
    return part >= _FEWEST and 2 * part > whole


def looks_like_junk(verdicts: Collection[str]) -> bool:
    """Takes the verdicts on a folder's new mail. No table of names for Junk is ever complete."""
    return is_most(sum(verdict == "spam" for verdict in verdicts), len(verdicts))
