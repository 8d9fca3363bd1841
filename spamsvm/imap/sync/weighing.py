"""Feeds the rule of evidence with what an account shows of each message."""

from collections.abc import Collection, Mapping

from spamsvm.imap.state.rows import Place, Task, Tracked
from spamsvm.imap.sync.arrivals import others_of, recognise, worth_reading
from spamsvm.imap.sync.lessons import Lessons, task_once_taught
from spamsvm.imap.sync.screening import friends_test
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.regulars import Regulars
from spamsvm.learning.evidence.rule import PlacedBy, Sighting, has_little_spam, weigh
from spamsvm.mail.mailboxes.marks import FLAGGED, SEEN
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.samples import Evidence

_FIRM = ("OR", "ANSWERED", "FLAGGED")


def read_backlog(session: AccountSession, folder: Folder, lessons: Lessons) -> None:
    """Reads the mail that is not new, the latest first, since a day may not suffice for all."""
    state, downloads = session.state, session.downloads
    if not (due := worth_reading(session, folder, state.due(folder.wire, Task.BACKLOG))):
        return
    with session.report.stage(f"reading {folder.name}", len(due)) as progress:
        batches = downloads.deliveries(folder, due[::-1])
        while not downloads.is_days_share_spent():
            if (batch := next(batches, None)) is None:
                return
            for place, delivery in batch:
                if not others_of(session, place, delivery.key):
                    recognise(session, folder, place, delivery)
                # With its key, a message that moves before it is stored is still followed.
                state.assign(place, Task.WEIGH, key=delivery.key)
            places = [place._replace(task=Task.WEIGH, key=it.key) for place, it in batch]
            flags = session.connection.flags(folder, [place.uid for place in places])
            waiting = _teach(session, folder, lessons, {it: flags.get(it.uid, ()) for it in places})
            session.report.counts["waiting"] += len(waiting) * (folder.role is Role.INBOX)
            state.commit()
            progress.advance(len(batch))
    session.report.say_once("Gmail limits a day's downloads, so older mail is learned tomorrow.")


def weigh_waiting(session: AccountSession, folder: Folder, lessons: Lessons) -> None:
    """Learns the mail for which evidence has turned up."""
    state = session.state
    if not (due := state.due(folder.wire, Task.WEIGH, Task.VOUCH)):
        return
    firm = session.connection.search(folder, *_FIRM)
    due = [place for place in due if place.task == Task.WEIGH or place.uid in firm]
    seen = session.connection.search(folder, "SEEN", "UID", f"{due[0].uid}:*") if due else set()
    flags = {it: [SEEN] * (it.uid in seen) + [FLAGGED] * (it.uid in firm) for it in due}
    waiting = _teach(session, folder, lessons, flags)
    if regulars := _from_regulars(session, waiting):
        _teach(session, folder, lessons, {it: flags[it] for it in regulars}, are_regulars=True)


def _teach(
    session: AccountSession,
    folder: Folder,
    lessons: Lessons,
    flags: Mapping[Place, Collection[str]],
    *,
    are_regulars: bool = False,
) -> dict[Place, Tracked]:
    """Returns the messages that are left waiting for a sign."""
    state, ripe, waiting = session.state, {}, {}
    is_scarce = bool(flags) and folder.role is Role.JUNK and has_little_spam(session.job.directory)
    for place, its_flags in flags.items():
        tracked = state.tracked_at(place)
        if not (sighting := _sighting(session, folder, place, tracked)):
            continue
        sighting = sighting._replace(is_from_regular=are_regulars, is_spam_scarce=is_scarce)
        evidence = weigh(sighting._replace(flags=its_flags))
        is_refiled = folder.role is Role.OWN or sighting.placed_by is PlacedBy.USER
        if evidence > tracked.taught or (
            evidence and is_refiled and not _is_final(folder, tracked)
        ):
            ripe[place] = evidence
        elif folder.role is Role.JUNK or (tracked.taught and folder.role is not Role.OWN):
            state.assign(place, task_once_taught(folder, tracked.taught))
        else:
            waiting[place] = tracked
    is_friends = friends_test(session.job.directory) if ripe and folder.role is Role.JUNK else None
    for batch in session.downloads.letters(folder, list(ripe)):
        for place, letter in batch:
            is_unjudged = state.tracked_at(place).verdict is None
            if is_friends and is_unjudged and ripe[place] < Evidence.FIRM and is_friends(letter):
                state.assign(place, Task.SCREEN)
            else:
                lessons.add(folder, place, letter, ripe[place])
    return waiting


def _is_final(folder: Folder, tracked: Tracked) -> bool:
    """A correction has said all, unless there is a folder to note."""
    return tracked.is_corrected and folder.role is not Role.OWN


def _sighting(
    session: AccountSession, folder: Folder, place: Place, tracked: Tracked
) -> Sighting | None:
    """Returns None while this place says nothing of the message."""
    if tracked.is_declined or (tracked.role == Role.JUNK) != (folder.role is Role.JUNK):
        return None
    placed_by = PlacedBy[tracked.placed_by]
    is_label = folder.role is Role.OWN and placed_by is PlacedBy.UNKNOWN
    if is_label or folder.role is Role.ARCHIVE:
        elsewhere = {other.folder for other in others_of(session, place, tracked.key)}
        if elsewhere and not is_label:
            return None
        if session.layout.inbox.wire in elsewhere:  # whoever files a message takes it from there
            placed_by = PlacedBy.DELIVERY
    return Sighting(folder.role, placed_by, (), tracked.verdict, tracked.score)


def _from_regulars(session: AccountSession, waiting: Mapping[Place, Tracked]) -> list[Place]:
    """The state holds no address, so a sender is asked about when more of their mail is read."""
    addresses, regulars = session.downloads.addresses, Regulars()
    kept = {
        place: address
        for place, tracked in waiting.items()
        if tracked.verdict != "spam" and (address := addresses.get(tracked.author))
    }
    for place, address in kept.items():
        regulars.note_kept(address, place.arrived)
    found = regulars.among_noted(session.job.directory) if kept else set()
    return [place for place, address in kept.items() if address in found]
