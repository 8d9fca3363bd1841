"""Moves mail, so that no interruption loses or doubles a message.

Each move is written down before it is asked for. An original is expunged only after its copy has
been read back from the target, and found to be the same byte for byte.
"""

import json
import random
import time
from contextlib import suppress
from itertools import chain

from spamsvm.errors import NotTrainedError
from spamsvm.imap.errors import RefusedError
from spamsvm.imap.state.rows import (
    REJUDGED,
    TAKEN_BACK,
    UNFINISHED_MOVES,
    Place,
    Placement,
    Task,
    Tracked,
)
from spamsvm.imap.sync.downloads import Download
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.mail.mailboxes.marks import SEEN
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store import history
from spamsvm.store.observations import PlacedBy
from spamsvm.store.samples import read_samples

HANDLED = frozenset(("answered", "flagged", "deleted"))  # the user has decided on such mail

_MOST_REFUSALS = 3
_LONGEST_SHOWN = 80


def targets(session: AccountSession) -> list[Folder]:
    """Returns the folders that mail is about to be moved to."""
    due = session.state.due_anywhere(Task.MOVE)
    return list(filter(None, {_target_of(session, place) for place in due}))


def move_all(session: AccountSession) -> None:
    """Makes the moves that are due. One that is refused stays due, and a few end the trying."""
    due, refusals = session.state.due_anywhere(Task.MOVE), 0
    waiting = [place for place in due if place.since is not None]
    random.shuffle(waiting)  # so that none that is always refused holds up the others
    for place in (*(it for it in due if it.since is None), *waiting):
        target, may_try = _target_of(session, place), refusals < _MOST_REFUSALS
        with session.step():
            if target is None and place.target:
                session.state.assign(place, Task.RECORD, target=None)
            elif (target and may_try) or place.since is None:
                letters = session.downloads.letters(_source_of(session, place), [place])
                for _, letter in chain.from_iterable(letters):
                    if target and may_try:
                        refusals += not _move(session, place, letter, target)
                    else:
                        _note_delay(session, place, letter)


def finish_moves(session: AccountSession) -> None:
    """Finds out how far each interrupted move got, and finishes it or makes it due again."""
    for place in () if session.job.dry_run else session.state.due_anywhere(*UNFINISHED_MOVES):
        with session.step():
            validity = session.connection.open(_source_of(session, place)).validity
            if validity == session.connection.validities.get(place.folder):
                _settle(session, place)


def request_move(session: AccountSession, tracked: Tracked, label: str) -> None:
    """Has a message moved to where its label belongs. Whoever asks has taught the filter."""
    state, layout = session.state, session.layout
    places = [it for it in state.places_of(tracked.key) if it.task not in UNFINISHED_MOVES]
    shown = [it for it in places if layout.folders[it.folder].role is not Role.ARCHIVE] or places
    before = Placement(tracked.folder, tracked.placed_by, tracked.was_moved, tracked.is_declined)
    tracked = tracked._replace(before_lesson=tracked.before_lesson or json.dumps(before))
    state.track(tracked, placed_by=PlacedBy.USER, was_moved=True, is_declined=False)
    state.set_rescued(tracked.id, label == "ham")
    for place in shown:
        if _is_misplaced(layout.folders[place.folder], label):
            target = layout.inbox.wire if label == "ham" else None
            state.assign(place, Task.MOVE, target=target, since=None, reason=None)
        else:
            state.assign(place, None, target=None)


def request_return(session: AccountSession, tracked: Tracked, label: str) -> None:
    """Takes back what `request_move` did. `label` is that of an earlier lesson, if one remains."""
    state, layout = session.state, session.layout
    if tracked.before_lesson:
        before = Placement(*json.loads(tracked.before_lesson))
    elif tracked.was_moved and tracked.filed_to and tracked.role == Role.JUNK:  # an earlier release
        before = Placement(layout.inbox.wire, PlacedBy.DELIVERY, False, False)
    else:  # the user has moved it since, and that counts anew
        before, label = Placement(tracked.folder, tracked.placed_by, False, False), ""
    home = layout.folders.get(before.folder, layout.inbox)
    if label and _is_misplaced(home, label):
        request_move(session, tracked, label)
        return
    # While it is on its way, another lesson must still find where it came from.
    kept = None if tracked.folder == home.wire else tracked.before_lesson
    state.track(tracked, **before._asdict() | {"folder": tracked.folder, "before_lesson": kept})
    state.set_rescued(tracked.id, before.was_moved and home.role is not Role.JUNK)
    for place in (it for it in state.places_of(tracked.key) if it.task not in UNFINISHED_MOVES):
        if place.folder == tracked.folder != home.wire:
            state.assign(place, Task.MOVE, target=home.wire, since=None, reason=TAKEN_BACK)
        else:
            state.assign(place, Task.RECORD, target=None, recorded=None)


def _is_misplaced(folder: Folder, label: str) -> bool:
    if label == "spam":
        return folder.role is not Role.JUNK
    return folder.role in (Role.JUNK, Role.UNSURE)


def record_verdict(
    session: AccountSession, tracked: Tracked, letter: Download, action: str, *, aloud: bool = False
) -> None:
    """Tells the history, and `aloud` the user, what was done with a message."""
    spam_filter, job = session.filter(), session.job
    if spam_filter is None or tracked.verdict is None or tracked.score is None:
        return
    # A move that had to wait was decided by the filter as it was then.
    decision = letter.decision(spam_filter)._replace(verdict=tracked.verdict, score=tracked.score)
    entry = history.entry_for(decision, action, model=spam_filter.model, account=job.account.name)
    if not job.dry_run and not _is_forgotten(job.directory, entry.id):
        history.record(job.directory, [entry], history.READER_SECONDS)
    if aloud:
        subject, sender = entry.subject[:_LONGEST_SHOWN], entry.sender[:_LONGEST_SHOWN]
        done = f"would be {action}" if job.dry_run else action
        job.report.say(f'{tracked.verdict}, {done}: "{subject}" from {sender}')


def _is_forgotten(directory: str, identity: str) -> bool:
    with suppress(NotTrainedError), read_samples(directory) as store:
        return identity in store.forgotten()
    return False


def _source_of(session: AccountSession, place: Place) -> Folder:
    return session.layout.folders[place.folder]


def _target_of(session: AccountSession, place: Place) -> Folder | None:
    return session.layout.folders.get(place.target) if place.target else session.layout.junk


def _is_asked_for(session: AccountSession, place: Place) -> bool:
    """The filter never moves by itself what the user has placed."""
    return place.reason == TAKEN_BACK or session.state.tracked_at(place).placed_by == PlacedBy.USER


def _move(session: AccountSession, place: Place, letter: Download, target: Folder) -> bool:
    """Returns False if the server refuses."""
    source = _source_of(session, place)
    flags = session.connection.flags(source, [place.uid]).get(place.uid)
    stopping = HANDLED | {SEEN} if place.reason == REJUDGED else HANDLED
    if flags is None or flags & ({"deleted"} if _is_asked_for(session, place) else stopping):
        session.state.assign(place, Task.RECORD, target=None)
        return True
    if session.job.dry_run:
        _conclude(session, place, letter, target)
        return True
    try:
        with session.moving:
            _send(session, _announce(session, place, target), letter, target)
    except RefusedError as error:
        is_full = "quota" in str(error).lower()
        advice = "the account is full, so free some space" if is_full else "it is tried again later"
        session.report.problem(f"{error}; the mail stays in {source.name}; {advice}")
        finish_moves(session)
        if (left := session.state.place(*place[:2])) and left.task == Task.MOVE:
            _note_delay(session, left._replace(since=place.since), letter)
        return False
    return True


def _note_delay(session: AccountSession, place: Place, letter: Download) -> None:
    if place.since is None:  # only the first time
        if not _is_asked_for(session, place):
            tracked = session.state.tracked_at(place)
            record_verdict(session, tracked, letter, "could not be moved yet")
        session.state.assign(place, Task.MOVE, since="")


def _announce(session: AccountSession, place: Place, target: Folder) -> Place:
    state, status = session.state, session.connection.status(target)
    tracked = state.tracked_at(place)._replace(folder=target.wire, role=target.role)
    if not _is_asked_for(session, place):
        tracked = tracked._replace(placed_by=PlacedBy.FILTER)
    state.track(tracked, departed=time.time(), filed_to=target.wire)
    since = f"{status.validity} {status.next_uid}"
    place = state.assign(place, Task.MOVING, target=target.wire, since=since)
    state.commit()
    return place


def _send(session: AccountSession, place: Place, letter: Download, target: Folder) -> None:
    connection, source = session.connection, _source_of(session, place)
    if connection.can("MOVE"):
        connection.move(source, place.uid, target)
        _conclude(session, place, letter, target)
    else:
        connection.copy(source, place.uid, target)
        place = session.state.assign(place, Task.COPIED)
        session.state.commit()
        _settle(session, place, letter)


def _settle(session: AccountSession, place: Place, letter: Download | None = None) -> None:
    state, source, target = session.state, _source_of(session, place), _target_of(session, place)
    copies = _possible_copies(session, place, target) if target else []
    if not session.connection.search(source, "UID", str(place.uid)):
        moved = [it for it in map(Download, copies) if it.delivery(state).key == place.key]
        if target and moved:
            _conclude(session, place, moved[0], target)
        else:
            state.drop_place(place)
    elif target and copies and (raw := _original(session, place)) in copies:
        place = state.assign(place, Task.COPIED)
        state.commit()
        session.connection.remove_original(source, place.uid)
        _conclude(session, place, letter or Download(raw), target)
    else:
        _call_off(session, place)


def _original(session: AccountSession, place: Place) -> bytes:
    source = _source_of(session, place)
    raws = session.connection.bodies(source, [place.uid])
    if place.uid not in raws:
        raise RefusedError(
            f"cannot finish moving the message with UID {place.uid} in {source.name}"
        )
    return raws[place.uid]


def _possible_copies(session: AccountSession, place: Place, target: Folder) -> list[bytes]:
    """Returns the messages of the right size that have come to the target since the move began."""
    connection = session.connection
    validity, first = map(int, (place.since or "").split())
    with connection.numbered_as_now(target) as now:
        later = sorted(connection.from_uid(target, first if now.validity == validity else 1))
        stamps = connection.stamps(target, later)
        alike = [uid for uid, stamp in stamps.items() if place.size in (stamp.size, 0)]
        raws = connection.bodies(target, alike)
    if len(stamps) < len(later) or len(raws) < len(alike):
        raise RefusedError(f"cannot tell yet whether a move to {target.name} was completed")
    return list(raws.values())


def _call_off(session: AccountSession, place: Place) -> None:
    """The move is made again if it never began. If its copy has gone, the original is kept."""
    state, source = session.state, _source_of(session, place)
    if was_copied := place.task == Task.COPIED:
        session.connection.keep_original(source, place.uid)
        session.report.warn(
            f"the copy of UID {place.uid} in {source.name} is gone, so the original stays"
        )
    tracked = state.tracked_at(place)
    is_spam = tracked.role == Role.JUNK
    placed_by = (
        PlacedBy.USER if was_copied or tracked.placed_by == PlacedBy.USER else PlacedBy.DELIVERY
    )
    back = tracked._replace(folder=source.wire, role=source.role, departed=None, filed_to=None)
    state.track(back, placed_by=placed_by)
    task = None if was_copied else Task.MOVE
    state.assign(place, task, target=None if is_spam else place.target, since="")


def _conclude(session: AccountSession, place: Place, letter: Download, target: Folder) -> None:
    if not _is_asked_for(session, place):
        tracked = session.state.tracked_at(place)
        why = " after your correction" if place.reason == REJUDGED else ""
        record_verdict(session, tracked, letter, f"moved to {target.name}{why}", aloud=True)
    else:
        session.report.counts["moved as asked"] += 1
        if place.reason == TAKEN_BACK:
            session.state.track(session.state.tracked_at(place), before_lesson=None)
    if session.job.dry_run:
        session.state.assign(place, None)
    else:
        session.state.drop_place(place)
