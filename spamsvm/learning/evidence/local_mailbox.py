"""Turns what a mailbox on disk shows into observations: folders, flags, and our own stamps."""

import re
from collections.abc import Callable, Iterable, Iterator

from spamsvm.decision.stamps import stamp_on, stamped_folder
from spamsvm.learning.evidence.batch import Sighting, Tree
from spamsvm.learning.evidence.habits import Regulars, regular_address, trusts_own_catch
from spamsvm.mail.arrival import arrival_time, filing_time
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.marks import SEEN, mark_in
from spamsvm.mail.mailboxes.roles import Role, role_of_folder
from spamsvm.mail.sender import header_of
from spamsvm.store.intake import fit_for, is_fit_for, reason_to_skip
from spamsvm.store.observations import Observation, PlacedBy, label_of

LEFT_WAITING = "messages left waiting for a sign that they are wanted"
LEFT_UNCONFIRMED = "messages that the filter junked without being very sure"

_MESSAGE_ID = re.compile(rb"\n(?i:message-id):\s*+(\S++)")
_SEARCHED_BYTES = 32 << 10
_ANY_MAILBOX = 1  # Junk is named apart from its inbox

Read = Callable[[Tally], Iterable[Found]]  # reads one tree of folders, anew at each call


class LocalMailbox:
    """Reads in two turns, since what some mail shows depends on the rest.

    The second turn reads the folders again, if need be, for what was brought back from Junk, what
    is only in All Mail, and unread mail from regulars.
    """

    def __init__(self, directory: str, tally: Tally) -> None:
        self._directory, self._tally = directory, tally
        self._regulars = Regulars()
        self._outside_archive: set[int] = set()
        self._has_archive = False
        self._judged_spam = 0  # in the inbox
        self._junked = {"below the inbox": 0, "named as spam": 0}  # often the same folder
        self._found_regulars: set[str] | None = None

    def first_turn(self, read: Read, tree: Tree) -> Iterator[Sighting]:
        mailbox = tree.checksum
        for found in read(self._tally):
            if found.aside == Role.JUNK:
                self._note_junk(found, "below the inbox")
            if found.aside or role_of_folder(found.folder) is not Role.ARCHIVE:
                self._outside_archive.add(_key(found))
            if not is_fit_for("ham", found, self._tally):
                if found.aside in (Role.TRASH, Role.UNSURE):
                    yield Sighting(found, _observe(found, mailbox, Role(found.aside)))
                continue
            seen = _observe(found, mailbox, role_of_folder(found.folder))
            if seen.role == Role.ARCHIVE:
                self._has_archive = True
                self._note_unread(found, seen)
                continue
            if seen.role in (Role.SENT, Role.ASIDE):
                self._tally.skip(reason_to_skip(seen.role))
            elif not label_of(seen):
                self._tally.skip(LEFT_WAITING)
                self._judged_spam += seen.verdict == "spam" and seen.role == Role.INBOX
                self._note_unread(found, seen)
            if seen.role != Role.ASIDE:
                yield Sighting(found, seen)

    def junk(self, mail: Iterable[Found]) -> Iterator[Sighting]:
        is_catch_trusted = trusts_own_catch(self._directory)
        for found in mail:
            self._outside_archive.add(_key(found))
            seen = self._note_junk(found, "named as spam")._replace(
                is_catch_trusted=is_catch_trusted
            )
            if not label_of(seen):
                self._tally.skip(LEFT_UNCONFIRMED)
            yield Sighting(found, seen)

    def second_turn(self, read: Read, tree: Tree) -> Iterator[Sighting]:
        """All trees, and Junk, must have had their first."""
        if self._found_regulars is None:
            self._found_regulars = self._regulars.among_noted(self._directory)
        if not (self._found_regulars or self._has_archive or self._is_brought_back):
            return
        for found in fit_for("ham", read(Tally()), Tally()):
            seen = _observe(found, tree.checksum, role_of_folder(found.folder))
            if seen.role == Role.ARCHIVE and _key(found) in self._outside_archive:
                self._tally.skip(reason_to_skip(Role.ARCHIVE))
            elif seen.role == Role.ARCHIVE:
                if not label_of(seen := self._in_context(found, seen)):
                    self._tally.skip(LEFT_WAITING)
                yield Sighting(found._replace(folder=()), seen)
            elif seen.role in (Role.INBOX, Role.OWN) and not label_of(seen):
                seen = self._in_context(found, seen)
                if label_of(seen):
                    self._tally.skipped[LEFT_WAITING] -= 1
                    yield Sighting(found, seen)

    def _in_context(self, found: Found, seen: Observation) -> Observation:
        if seen.verdict == "spam":
            is_back = self._is_brought_back and seen.role != Role.OWN
            return seen._replace(placed_by=PlacedBy.USER) if is_back else seen
        regulars = self._found_regulars
        is_regular = regulars and regular_address(header_of(found.raw)) in regulars
        return seen._replace(is_from_regular=bool(is_regular))

    @property
    def _is_brought_back(self) -> bool:
        """If most spam is in the inbox, the user only tags it, and has rescued none of it."""
        return 0 < self._judged_spam <= max(self._junked.values())

    def _note_junk(self, found: Found, place: str) -> Observation:
        """If the filter let a message through, the user put it in Junk."""
        verdict, score = stamp_on(found.raw)
        placed_by = {None: PlacedBy.UNKNOWN, "spam": PlacedBy.FILTER}.get(verdict, PlacedBy.USER)
        self._junked[place] += placed_by is PlacedBy.FILTER
        if placed_by is PlacedBy.USER:
            self._regulars.note_junked(regular_address(header_of(found.raw)))
        seen = Observation(Role.JUNK, placed_by, SEEN in (found.flags or ()), None, verdict)
        return seen._replace(score=score or 0, mailbox=_ANY_MAILBOX)

    def _note_unread(self, found: Found, seen: Observation) -> None:
        if seen.verdict != "spam" and not label_of(seen):
            header = header_of(found.raw)
            arrived = arrival_time(header, filing_time(found))
            self._regulars.note_kept(regular_address(header), arrived)


def _observe(found: Found, mailbox: int, role: Role) -> Observation:
    verdict, score = stamp_on(found.raw)
    is_read = found.flags is None or SEEN in found.flags  # some mailboxes keep no flags
    placed_by = PlacedBy.UNKNOWN
    if role is Role.OWN and verdict:
        if not is_read and verdict != "ham":  # a rule filed it before the rule for spam was reached
            placed_by = PlacedBy.DELIVERY
        elif stamped_folder(found.raw) == "/".join(found.folder):
            placed_by = PlacedBy.FILTER
    mark = mark_in(found.flags or ())
    return Observation(role, placed_by, is_read, mark, verdict, score, mailbox=mailbox)


def _key(found: Found) -> int:
    """Tells the copies of a message far more quickly than its identity would."""
    message_id = _MESSAGE_ID.search(found.raw, 0, _SEARCHED_BYTES)
    return hash(message_id[1] if message_id else found.raw)
