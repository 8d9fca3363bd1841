"""The one rule of evidence, which a Maildir, an export and IMAP feed with the same facts.

People do not label mail; they live in it. Spam that they ignore lies in the inbox, and learning it
as ham would raise the cut-off, let more spam in, and so talk the filter out of work. Good mail that
they never look for lies in Junk, and learning it as spam would lose the next like it.
"""

from collections.abc import Collection
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from spamsvm.errors import ModelError
from spamsvm.mail.mailboxes.marks import ANSWERED, FLAGGED, SEEN
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.model.model import Model
from spamsvm.store.samples import Evidence

LEFT_WAITING = "messages left waiting for a sign that they are wanted"
LEFT_UNCONFIRMED = "messages that the filter junked without being very sure"
_HOLDING_HAM = (Role.INBOX, Role.ARCHIVE, Role.UNSURE, Role.OWN)
_PLAINLY_SPAM = 0.7  # the filter's mistakes seldom score so much
_ENOUGH_SPAM = 100


class PlacedBy(Enum):
    """Who put a message where it is."""

    USER = auto()
    FILTER = auto()
    DELIVERY = auto()  # the provider, or a rule that runs as mail arrives
    UNKNOWN = auto()  # it was there before anyone looked


class Sighting(NamedTuple):
    """What is known of one message in one folder."""

    role: Role
    placed_by: PlacedBy = PlacedBy.UNKNOWN
    flags: Collection[str] | None = None  # mail of a mailbox that keeps none counts as read
    verdict: str | None = None  # None if the filter never judged it
    score: float | None = None
    is_from_regular: bool = False  # see regulars.py
    is_spam_scarce: bool = False  # see `has_little_spam`


def weigh(sighting: Sighting) -> Evidence:
    """Returns how sure it is that the message is ham, or in Junk that it is spam."""
    if sighting.role is Role.JUNK:
        return _of_spam(sighting)
    return _of_ham(sighting) if sighting.role in _HOLDING_HAM else Evidence.NONE


def has_little_spam(directory: str) -> bool:
    """A young filter seldom scores spam highly, and gains more from its catch than it risks."""
    with suppress(ModelError):
        return Model(directory).summary.spam < _ENOUGH_SPAM
    return True


def _of_spam(sighting: Sighting) -> Evidence:
    if sighting.placed_by is PlacedBy.USER:
        return Evidence.FIRM
    is_doubtful = sighting.placed_by is PlacedBy.FILTER and (sighting.score or 0) < _PLAINLY_SPAM
    return Evidence.NONE if is_doubtful and not sighting.is_spam_scarce else Evidence.SOME


def _of_ham(sighting: Sighting) -> Evidence:
    role, placed_by, flags, verdict, _, is_from_regular, _ = sighting
    is_read = flags is None or SEEN in flags
    if flags and (ANSWERED in flags or FLAGGED in flags):
        return Evidence.FIRM
    if role is Role.UNSURE:
        return Evidence.NONE
    if placed_by is PlacedBy.USER and role is not Role.OWN and verdict == "spam":
        return Evidence.FIRM if is_read else Evidence.NONE  # it was brought back
    is_filed = role is Role.OWN and placed_by in (PlacedBy.USER, PlacedBy.UNKNOWN)
    # Taking a message out of the folder for unsure mail is a decision, as filing it is.
    is_chosen = placed_by is PlacedBy.USER and verdict == "unsure"
    if is_filed or is_chosen or (is_read and verdict is None):
        return Evidence.SOME
    is_echo = is_read and verdict == "ham"
    return Evidence.WEAK if is_echo or (is_from_regular and verdict != "spam") else Evidence.NONE
