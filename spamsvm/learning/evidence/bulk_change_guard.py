"""Changes so large that they are more likely a slip than meant. They wait for a yes."""

from collections.abc import Collection, Mapping

from spamsvm.errors import SpamSVMError
from spamsvm.progress import Progress

_FEWEST = 5  # fewer are a few moves, whatever their share


class UnconfirmedError(SpamSVMError):
    """Nobody said yes to a sweeping change, so it was not made."""


def is_sweeping(changed: int, had: int) -> bool:
    """Whether relabelling or erasing so many messages of a class takes most of it."""
    return changed >= _FEWEST and 2 * changed > had


def swept(changed: Mapping[str, int], had: Mapping[str, int]) -> str:
    """Takes counts by label. If most of a class changes, it returns such as "9 of the 10 spam"."""
    if not any(is_sweeping(count, had[label]) for label, count in changed.items()):
        return ""
    return " and ".join(f"{changed[it]:,} of the {had[it]:,} {it}" for it in sorted(changed))


def looks_like_junk(verdicts: Collection[str]) -> bool:
    """Takes the verdicts on a folder's new mail. No table of names for Junk is ever complete."""
    return is_sweeping(sum(verdict == "spam" for verdict in verdicts), len(verdicts))


def require_yes(what_would_happen: str, progress: Progress) -> None:
    if not progress.allows(f"{what_would_happen}."):
        raise UnconfirmedError(
            f"{what_would_happen}, so nothing was changed; if you mean it, add --yes"
        )
