"""Tells the rule of evidence what a mailbox on disk shows: folders, flags, and our own stamps."""

import re
from collections.abc import Callable, Iterable, Iterator

from spamsvm.decision.stamps import stamp_on, stamped_folder
from spamsvm.learning.evidence.regulars import Regulars, regular_address
from spamsvm.learning.evidence.rule import (
    LEFT_UNCONFIRMED,
    LEFT_WAITING,
    PlacedBy,
    Sighting,
    has_little_spam,
    weigh,
)
from spamsvm.mail.arrival import arrival_time, filing_time
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.marks import SEEN
from spamsvm.mail.mailboxes.roles import Role, role_of_folder
from spamsvm.mail.sender import header_of
from spamsvm.store.intake import fit_for, reason_to_skip
from spamsvm.store.samples import Evidence
from spamsvm.store.senders import SentMail

_MESSAGE_ID = re.compile(rb"\n(?i:message-id):\s*+(\S++)")
_SEARCHED_BYTES = 32 << 10

Read = Callable[[Tally], Iterable[Found]]  # reads one tree of folders, anew at each call


class LocalMailbox:
    """Picks what is to be learned, in two turns, since some mail can be judged only by the rest.

    The first turn takes all that speaks for itself. The second reads the folders again, if need be,
    for what was brought back from Junk, what is only in All Mail, and unread mail from regulars.
    """

    def __init__(self, directory: str, tally: Tally) -> None:
        self.sent: list[SentMail] = []
        self._directory, self._tally = directory, tally
        self._regulars = Regulars()
        self._outside_archive: set[int] = set()
        self._has_archive = False
        self._judged_spam = 0  # in the inbox
        self._junked = {"below the inbox": 0, "named as spam": 0}  # often the same folder
        self._found_regulars: set[str] | None = None

    def ham(self, read: Read) -> Iterator[Found]:
        for found in fit_for("ham", self._watched(read(self._tally)), self._tally):
            sighting = _sighting(found)
            if sighting.role is Role.ARCHIVE:
                self._has_archive = True
                self._note_unread(found, sighting)
            elif sighting.role in (Role.SENT, Role.ASIDE):
                self._tally.skip(reason_to_skip(sighting.role))
                self.note_sent([found] * (sighting.role is Role.SENT))
            elif weigh(sighting):
                yield found
            else:
                self._tally.skip(LEFT_WAITING)
                self._judged_spam += sighting.verdict == "spam" and sighting.role is Role.INBOX
                self._note_unread(found, sighting)

    def spam(self, mail: Iterable[Found], *, is_lived_in: bool) -> Iterator[Found]:
        """Without an inbox beside it, a folder of spam is taken at the user's word."""
        is_spam_scarce = is_lived_in and has_little_spam(self._directory)
        for found in mail:
            if not is_lived_in:
                yield found
                continue
            self._note_junk(found, "named as spam")
            self._outside_archive.add(_key(found))
            if weigh(_in_junk(found)._replace(is_spam_scarce=is_spam_scarce)):
                yield found
            else:
                self._tally.skip(LEFT_UNCONFIRMED)

    def more_ham(self, read: Read) -> Iterator[Found]:
        """The second turn. All trees, and the spam, must have had their first."""
        if self._found_regulars is None:
            self._found_regulars = self._regulars.among_noted(self._directory)
        if not (self._found_regulars or self._has_archive or self._is_brought_back):
            return
        for found in fit_for("ham", read(Tally()), Tally()):
            sighting = _sighting(found)
            if sighting.role is Role.ARCHIVE:
                if _key(found) in self._outside_archive:
                    self._tally.skip(reason_to_skip(Role.ARCHIVE))
                elif self.weigh_ham(found):
                    yield found._replace(folder=())
                else:
                    self._tally.skip(LEFT_WAITING)
            elif not weigh(sighting) and self.weigh_ham(found):
                self._tally.skipped[LEFT_WAITING] -= 1
                yield found

    def note_sent(self, mail: Iterable[Found]) -> None:
        self.sent += [SentMail.of(header_of(found.raw)) for found in mail]

    def weigh_ham(self, found: Found) -> Evidence:
        sighting = _sighting(found)
        if evidence := weigh(sighting):
            return evidence
        if sighting.verdict == "spam":
            is_back = self._is_brought_back and sighting.role is not Role.OWN
            return weigh(sighting._replace(placed_by=PlacedBy.USER)) if is_back else evidence
        is_regular = (
            self._found_regulars and regular_address(header_of(found.raw)) in self._found_regulars
        )
        return weigh(sighting._replace(is_from_regular=bool(is_regular)))

    @staticmethod
    def weigh_spam(found: Found) -> Evidence:
        return weigh(_in_junk(found)) or Evidence.SOME

    @property
    def _is_brought_back(self) -> bool:
        """If most spam is in the inbox, the user only tags it, and has rescued none of it."""
        return 0 < self._judged_spam <= max(self._junked.values())

    def _watched(self, mail: Iterable[Found]) -> Iterator[Found]:
        """Sees also the mail that is set aside."""
        for found in mail:
            if found.aside == Role.JUNK:
                self._note_junk(found, "below the inbox")
            if found.aside or role_of_folder(found.folder) is not Role.ARCHIVE:
                self._outside_archive.add(_key(found))
            yield found

    def _note_junk(self, found: Found, place: str) -> None:
        placed_by = _in_junk(found).placed_by
        self._junked[place] += placed_by is PlacedBy.FILTER
        if placed_by is PlacedBy.USER:
            self._regulars.note_junked(regular_address(header_of(found.raw)))

    def _note_unread(self, found: Found, sighting: Sighting) -> None:
        if sighting.verdict != "spam" and not weigh(sighting):
            header = header_of(found.raw)
            self._regulars.note_kept(
                regular_address(header), arrival_time(header, filing_time(found))
            )


def _sighting(found: Found) -> Sighting:
    role, (verdict, score) = role_of_folder(found.folder), stamp_on(found.raw)
    placed_by = PlacedBy.UNKNOWN
    if role is Role.OWN and verdict:
        is_unread = found.flags is not None and SEEN not in found.flags
        if is_unread and verdict != "ham":  # a rule filed it before the rule for spam was reached
            placed_by = PlacedBy.DELIVERY
        elif stamped_folder(found.raw) == "/".join(found.folder):
            placed_by = PlacedBy.FILTER
    return Sighting(role, placed_by, found.flags, verdict, score)


def _in_junk(found: Found) -> Sighting:
    """If the filter let a message through, the user put it here."""
    verdict, score = stamp_on(found.raw)
    placed_by = {None: PlacedBy.UNKNOWN, "spam": PlacedBy.FILTER}.get(verdict, PlacedBy.USER)
    return Sighting(Role.JUNK, placed_by, found.flags, verdict, score)


def _key(found: Found) -> int:
    """Tells the copies of a message far more quickly than its identity would."""
    message_id = _MESSAGE_ID.search(found.raw, 0, _SEARCHED_BYTES)
    return hash(message_id[1] if message_id else found.raw)
