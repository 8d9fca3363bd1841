"""What counts as evidence that a message in the inbox is good mail.

People do not label mail; they live in it. Spam that they ignore lies in the inbox, and learning it
as ham would raise the cut-off, let more spam in, and so talk the filter out of work.
"""

from collections.abc import Collection, Iterable, Iterator

from spamsvm.decision.headers import stamped_folder, stamped_verdict
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.roles import role_of
from spamsvm.store.samples import Evidence

LEFT_WAITING = "messages left waiting for a sign that they are wanted"

_MOST_BROUGHT_BACK = 2000  # nobody rescues more; beyond it, the user only tags spam


def evidence_of_ham(
    flags: Collection[str] | None,
    verdict: str | None,
    *,
    filed_by_user: bool = False,
    brought_back: bool = False,
) -> Evidence:
    """Weighs what the user did with a message that the filter gave `verdict`, or never judged.

    Mail from a mailbox that keeps no flags counts as read.
    """
    flags = ("seen",) if flags is None else flags
    if "answered" in flags or "flagged" in flags:
        return Evidence.FIRM
    if "seen" in flags and verdict == "spam" and brought_back:
        return Evidence.FIRM
    if filed_by_user or ("seen" in flags and verdict is None):
        return Evidence.SOME
    return Evidence.WEAK if "seen" in flags and verdict == "ham" else Evidence.NONE


def evidence_of_spam(found: Found) -> Evidence:
    """Weighs a message in Junk. If the filter let it through, the user put it there."""
    return Evidence.FIRM if stamped_verdict(found.raw) in ("ham", "unsure") else Evidence.SOME


def evidence_in(found: Found, *, brought_back: bool = False) -> Evidence:
    """Weighs a message of a local mailbox, where the verdict is its own header."""
    is_filed = bool(found.folder) and stamped_folder(found.raw) != "/".join(found.folder)
    verdict = stamped_verdict(found.raw)
    return evidence_of_ham(found.flags, verdict, filed_by_user=is_filed, brought_back=brought_back)


def is_sent(found: Found) -> bool:
    return any(role_of(name) == "sent" for name in found.folder)


class Inbox:
    """Picks the ham from a local inbox, in two turns: what was judged spam has to come last.

    Such mail is taken to be brought back from Junk, unless most of it is here: then the user only
    tags spam, and never moves it.
    """

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._held: list[Found] = []
        self._judged_spam = 0
        self._junked = {"below the inbox": 0, "named as spam": 0}  # often the same folder

    def counting_junk(self, mail: Iterable[Found], *, is_spam: bool = False) -> Iterator[Found]:
        """Passes mail on, and counts how much of it the filter's verdict sent to Junk."""
        for found in mail:
            if (is_spam or found.aside == "junk") and stamped_verdict(found.raw) == "spam":
                self._junked["named as spam" if is_spam else "below the inbox"] += 1
            yield found

    def ham(self, mail: Iterable[Found]) -> Iterator[Found]:
        for found in mail:
            if is_sent(found):
                self._tally.skip("messages filed as sent")
            elif evidence_in(found) is not Evidence.NONE:
                yield found
            elif not self._hold(found):
                self._tally.skip(LEFT_WAITING)

    def brought_back(self) -> Iterator[Found]:
        """Yields the rest of the ham, once all mail has passed `counting_junk`."""
        only_tags = self._judged_spam > min(max(self._junked.values()), _MOST_BROUGHT_BACK)
        for found in self._held:
            if only_tags:
                self._tally.skip(LEFT_WAITING)
            else:
                yield found

    def _hold(self, found: Found) -> bool:
        if stamped_verdict(found.raw) != "spam":
            return False
        self._judged_spam += 1
        is_read = evidence_in(found, brought_back=True) is Evidence.FIRM
        if is_held := is_read and self._judged_spam <= _MOST_BROUGHT_BACK:
            self._held.append(found)
        return is_held
