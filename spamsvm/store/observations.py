"""What was seen of a message, and the one function that gives its label from that.

People do not label mail; they read, answer, file and delete it. Spam that they ignore lies in the
inbox, and learning it as ham would let more in. Good mail that they never look for lies in Junk,
and learning it as spam would lose the next like it. So where a message lies counts only together
with who put it there.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from functools import cache, reduce
from itertools import groupby
from typing import NamedTuple

from spamsvm.mail.mailboxes.roles import Role

# Mail that stayed this long was kept, whatever becomes of it later.
KEPT_SECONDS = 30 * 86_400
_PLAINLY_SPAM = 0.7  # the filter's mistakes seldom score so much


class PlacedBy(StrEnum):
    """Who put a message where it is. The values are stored."""

    TAUGHT = "taught"  # by `learn`, the page or TELL; the role is then Junk or the inbox
    REPORT = "report"  # the same, for the outer message of a forwarded report
    NAMED = "named"  # it lies in a folder that was given as --ham or --spam
    USER = "user"
    FILTER = "filter"
    DELIVERY = "delivery"  # the provider, or a rule that runs as mail arrives
    UNKNOWN = "unknown"  # it was there before anyone looked


class Observation(NamedTuple):
    """What was seen of one delivery of a message, at one time. It is stored as a JSON array."""

    role: str  # the Role of its folder; Trash also for a message that has vanished
    placed_by: str = PlacedBy.UNKNOWN
    is_read: bool = False
    mark: str | None = None  # "answered" or "flagged"
    verdict: str | None = None  # None if the filter never judged it
    score: float | None = None
    was_moved: bool = False  # an account showed it being moved into or out of Junk
    is_from_regular: bool = False  # see learning/evidence/habits.py
    is_catch_trusted: bool = False  # see `trusts_own_catch` there
    is_cleanup: bool = False  # it was thrown away together with most other good mail
    mailbox: int = 0  # a checksum of the path of a mailbox on disk; 0 for an account
    delivery: int | None = None  # tells apart copies that came twice; None means the stored copy
    time: float = 0

    @property
    def side(self) -> str:
        return "spam" if self.role == Role.JUNK else "ham"


class Strength(IntEnum):
    """How much speaks for a label. The numbers are stored."""

    NONE = 0  # the message keeps its verdict, but the model does not learn from it
    WEAK = 1  # the label only echoes the filter's own verdict, so it counts for little
    SOME = 2  # it holds, unless the message looks firmly like the other class
    FIRM = 3  # the user decided, so it is never doubted


class Evidence(StrEnum):
    """Why a message has its label, from the least telling to the most. The values are stored."""

    REGULAR = "regular"
    READ = "read"
    JUNKED = "junked"
    FOLDER = "folder"
    FILED = "filed"
    FLAGGED = "flagged"
    ANSWERED = "answered"
    MOVED = "moved"
    TAUGHT = "taught"


class Label(NamedTuple):
    label: str
    evidence: Evidence
    strength: Strength
    is_correction: bool = False  # the model must give this very message that verdict

    @property
    def origin(self) -> str:
        return "correction" if self.is_correction else "folder"

    @property
    def is_firm(self) -> bool:
        return self.strength is Strength.FIRM


class Relationship(Enum):
    """How well the user knows a message's sender."""

    STRANGER = auto()
    KNOWN = auto()  # other mail of theirs was kept
    CORRESPONDENT = auto()  # the user has written to them


_JSON = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_RANK = {evidence: rank for rank, evidence in enumerate(Evidence)}
PASSIVE = (Evidence.READ, Evidence.REGULAR)  # the user did no more than leave it there
_FIRST_HAND = (PlacedBy.TAUGHT, PlacedBy.REPORT)
# There are few labels, and a large mailbox need not hold one for each message.
_shared_label = cache(Label)


def resolve(
    observations: Sequence[Observation], sender: Relationship = Relationship.STRANGER
) -> Label | None:
    """Returns the label that a message has after these observations, the oldest first.

    The user's latest decision wins. Without one, each delivery has a label of its own, and the
    first stands: a later copy in Junk overturns nothing, and a later copy that is only read
    rescues nothing. `sender` matters only for mail that was thrown away.
    """
    if len(observations) == 1 and observations[0].role != Role.TRASH:  # most, and this is quicker
        return label_of(observations[0])
    history = _replay(observations)
    if history.decision:
        return history.decision
    best = None
    for label in filter(None, (each.label_from(sender) for each in history.deliveries.values())):
        if best is None or best.label == label.label:
            best = _stronger(best, label)
        elif label.label == "ham" and label.evidence not in PASSIVE:
            best = label
    return best


def label_of(seen: Observation) -> Label | None:
    """Returns what one observation says by itself."""
    if seen.placed_by in _FIRST_HAND:
        strength = Strength.FIRM if seen.placed_by == PlacedBy.TAUGHT else Strength.NONE
        return Label(seen.side, Evidence.TAUGHT, strength, is_correction=True)
    if seen.placed_by == PlacedBy.NAMED:
        return _shared_label(seen.side, Evidence.FOLDER, Strength.SOME)
    if seen.was_moved:
        return Label(seen.side, Evidence.MOVED, Strength.FIRM, is_correction=True)
    if seen.role == Role.TRASH:
        return None
    found = _in_junk(seen) if seen.role == Role.JUNK else _outside_junk(seen)
    return found and _shared_label(seen.side, *found)


def extended(known: Sequence[Observation], look: Sequence[Observation]) -> Sequence[Observation]:
    """Adds what is news in one look at the mail. If nothing is, it returns `known` itself."""
    if len(look) == 1 and known and look[0][:-1] == known[-1][:-1]:  # as on most nights
        return known
    history, news = _replay(known), []
    by_delivery: dict[int | None, list[Observation]] = defaultdict(list)
    for seen in sorted(look, key=lambda seen: seen.side):  # on a tie, good mail stands
        by_delivery[seen.delivery].append(seen)
    for key, places in by_delivery.items():
        before = history.decision, copy(history.deliveries.get(key))
        history.see(places)
        if before != (history.decision, history.deliveries.get(key)):
            news += places
    return [*known, *news] if news else known


def is_contradictory(look: Sequence[Observation]) -> bool:
    """Whether one look found a message under both labels, with nothing to choose between them."""
    firm = set()
    places: dict[str, set[object]] = {"ham": set(), "spam": set()}
    for seen in look:
        if label := label_of(seen):
            places[label.label].add(seen.delivery)
            if seen.placed_by == PlacedBy.NAMED:  # the user has then named both, by any route
                places[label.label].add(PlacedBy.NAMED)
            if label.is_firm:
                firm.add(label.label)
    return len(firm) != 1 and bool(places["ham"] & places["spam"])


def encode(observations: Sequence[Observation]) -> str:
    return _JSON.encode(observations)


def decode(text: str) -> list[Observation]:
    return [Observation(*values) for values in json.loads(text)]


def _in_junk(seen: Observation) -> tuple[Evidence, Strength] | None:
    if seen.placed_by == PlacedBy.USER:
        return Evidence.MOVED, Strength.FIRM
    if seen.placed_by != PlacedBy.FILTER:
        return Evidence.JUNKED, Strength.SOME
    if seen.score is None:  # `spamsvm-bogofilter -u` asked for the verdict to be learned
        return Evidence.JUNKED, Strength.WEAK
    if seen.score < 0:  # a rule or a warning overruled the model, and a rule may be lifted
        return None
    # A doubtful verdict counts once the user has had the chance to disagree.
    is_trusted = seen.score >= _PLAINLY_SPAM or seen.is_read or seen.is_catch_trusted
    return (Evidence.JUNKED, Strength.SOME) if is_trusted else None


def _outside_junk(seen: Observation) -> tuple[Evidence, Strength] | None:
    is_users_choice = seen.placed_by == PlacedBy.USER
    if is_users_choice and seen.verdict == "spam" and seen.role in (Role.INBOX, Role.ARCHIVE):
        return (Evidence.MOVED, Strength.FIRM) if seen.is_read or seen.mark else None
    if seen.mark:
        return Evidence(seen.mark), Strength.FIRM
    if seen.role == Role.UNSURE:
        return None
    is_filed = seen.role == Role.OWN and seen.placed_by in (PlacedBy.USER, PlacedBy.UNKNOWN)
    # Taking a message out of the folder for unsure mail is a decision, as filing it is.
    if is_filed or (is_users_choice and seen.verdict == "unsure"):
        return Evidence.FILED, Strength.SOME
    if seen.is_read and seen.verdict in (None, "ham"):
        return Evidence.READ, Strength.WEAK if seen.verdict else Strength.SOME
    if seen.is_from_regular and seen.verdict != "spam":
        return Evidence.REGULAR, Strength.WEAK
    return None


def _stronger(old: Label | None, new: Label | None) -> Label | None:
    labels = filter(None, (old, new))
    return max(labels, key=lambda it: (it.strength, _RANK[it.evidence]), default=None)


@dataclass
class _Delivery:
    """What has become of one delivery so far."""

    first_seen: float
    label: Label | None = None
    side: str | None = None  # "spam" in Junk and "ham" outside, when it was last on only one
    is_side_named: bool = False  # a folder that the user names may hold a mere copy
    is_in_trash: bool = False
    is_thrown_away: bool = False  # soon after it came, and not in a general clean-up
    label_in_trash: Label | None = None  # what its flags there say, if the sender is known
    is_vetted: bool = False  # the filter let it through, or it was seen outside Junk

    def label_from(self, sender: Relationship) -> Label | None:
        if not self.is_in_trash or self.side == "spam":
            return self.label
        is_trusted = self.is_vetted or sender is Relationship.CORRESPONDENT
        label = _stronger(self.label, self.label_in_trash if is_trusted else None)
        if label and label.evidence in PASSIVE and sender is Relationship.STRANGER:
            return None if self.is_thrown_away else self.label
        return label

    def see_in_trash(self, seen: Observation) -> None:
        if not self.is_in_trash:
            is_soon = seen.time - self.first_seen < KEPT_SECONDS
            self.is_in_trash, self.is_thrown_away = True, is_soon and not seen.is_cleanup
        if seen.verdict != "spam":
            self.is_vetted |= seen.verdict is not None
            # With no verdict of its own it still counts as an echo, since it was not kept.
            as_if = Observation(Role.INBOX, is_read=seen.is_read, mark=seen.mark)
            label = label_of(as_if._replace(verdict=seen.verdict or "ham"))
            self.label_in_trash = _stronger(self.label_in_trash, label)

    def see(self, places: Sequence[Observation]) -> Label | None:
        """Takes all the places that it has at one time, and returns its label if that is new."""
        kept = [seen for seen in places if seen.role != Role.TRASH]
        if not kept:
            self.see_in_trash(places[0])
            return None
        self.is_in_trash = False
        label = reduce(_stronger, map(label_of, kept), None)
        if len({seen.side for seen in kept}) == 1:
            label = self._arrive(kept[0], label, is_sole_copy=len(kept) == len(places))
        if label and self.label and not label.is_correction:
            is_same = label.label == self.label.label
            if _stronger(self.label, label) is self.label if is_same else not label.is_firm:
                return None
        self.label = label or self.label
        return label

    def _arrive(self, seen: Observation, label: Label | None, is_sole_copy: bool) -> Label | None:
        """Notes which side of Junk's border it is on, and returns its label there."""
        if self.side not in (None, seen.side) and not seen.was_moved:
            # On disk, unread mail in a folder of the user's only looks as if a rule had filed it.
            is_rescued = bool(seen.mailbox) and seen.role == Role.OWN
            is_delivered = seen.placed_by == PlacedBy.DELIVERY and not is_rescued
            if is_delivered or (self.is_side_named and not label):
                return None  # it is another copy
            if seen.placed_by == PlacedBy.FILTER and not seen.mailbox:
                self.label = None  # the filter judged it again; on disk it moves nothing
            else:
                label = Label(seen.side, Evidence.MOVED, Strength.FIRM) if is_sole_copy else None
        self.side, self.is_side_named = seen.side, seen.placed_by == PlacedBy.NAMED
        self.is_vetted |= seen.side == "ham"
        return label


@dataclass
class _History:
    """What has become of a message so far."""

    decision: Label | None = None  # the user's latest
    deliveries: dict[int | None, _Delivery] = field(default_factory=dict)

    def see(self, places: Sequence[Observation]) -> None:
        latest, decision = places[-1], self.decision
        if latest.placed_by in _FIRST_HAND:
            self.decision = label_of(latest)
            return
        # A move that the first look at a mailbox infers may be older than what the user taught.
        may_be_stale = bool(decision) and not self.deliveries
        # And a copy that is first seen in Junk, beside one that is kept, may never have moved.
        is_second_copy = latest.delivery not in self.deliveries and any(
            it.label and it.label.label == "ham" and not it.is_in_trash
            for it in self.deliveries.values()
        )
        is_sure = latest.was_moved or not (may_be_stale or is_second_copy)
        label = self.deliveries.setdefault(latest.delivery, _Delivery(latest.time)).see(places)
        if label and label.evidence is Evidence.MOVED and is_sure:
            is_corrected = decision and decision.is_correction and decision.is_firm
            if not (decision and is_corrected and decision.label == label.label):
                self.decision = label


def _replay(observations: Sequence[Observation]) -> _History:
    history = _History()
    for _, places in groupby(observations, lambda seen: (seen.time, seen.delivery)):
        history.see(list(places))
    return history
