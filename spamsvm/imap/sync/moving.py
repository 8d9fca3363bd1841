"""Moves mail out of the inbox, so that no interruption loses or doubles a message.

Each move is written down before it is asked for. An original is expunged only after its copy has
been read back from the target, and found to be the same byte for byte.
"""

import time
from itertools import chain

from spamsvm.imap.errors import RefusedError
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.state import Place, Task
from spamsvm.imap.sync.verdicts import record_verdict
from spamsvm.imap.sync.who_moved import delivery_of
from spamsvm.imap.wire.folders import Folder, Role

HANDLED = frozenset(("answered", "flagged", "deleted"))  # the user has decided on such mail


def targets(session: AccountSession) -> list[Folder]:
    """Returns the folders that mail is about to be moved to."""
    due = session.state.due(session.layout.inbox.wire, Task.MOVE)
    return list(filter(None, {_target_of(session, place) for place in due}))


def move_all(session: AccountSession) -> None:
    """Makes the moves that are due. One that is refused stays due."""
    inbox, has_room = session.layout.inbox, True
    for place in session.state.due(inbox.wire, Task.MOVE):
        target = _target_of(session, place)
        if target is None and place.target:
            session.state.assign(place, Task.WEIGH, target=None)
        elif (target and has_room) or place.since is None:
            for _, raw in chain.from_iterable(session.mail(inbox, [place])):
                if target and has_room:
                    has_room = _move(session, place, raw, target)
                else:
                    _note_delay(session, place, raw)
        session.state.commit()


def finish_moves(session: AccountSession) -> None:
    """Finds out how far each interrupted move got, and finishes it or makes it due again."""
    inbox, state = session.layout.inbox, session.state
    unfinished = state.due(inbox.wire, Task.MOVING, Task.COPIED)
    if session.job.dry_run or not unfinished:
        return
    if session.connection.open(inbox).validity == state.folders()[inbox.wire].validity:
        for place in unfinished:
            with session.step():
                _settle(session, place)


def _target_of(session: AccountSession, place: Place) -> Folder | None:
    return session.layout.folders.get(place.target) if place.target else session.layout.junk


def _move(session: AccountSession, place: Place, raw: bytes, target: Folder) -> bool:
    """Returns False if the account is full."""
    flags = session.connection.flags(session.layout.inbox, [place.uid]).get(place.uid)
    if flags is None or flags & HANDLED:
        session.state.assign(place, Task.WEIGH, target=None)
        return True
    if session.job.dry_run:
        _conclude(session, place, raw, target)
        return True
    try:
        with session.moving:
            _send(session, _announce(session, place, target), raw, target)
    except RefusedError as error:
        is_full = "quota" in str(error).lower()
        advice = "the account is full, so free some space" if is_full else "it is tried again later"
        session.report.problem(f"{error}; the mail stays in the inbox; {advice}")
        finish_moves(session)
        if (left := session.state.place(*place[:2])) and left.task == Task.MOVE:
            _note_delay(session, left._replace(since=place.since), raw)
        return not is_full
    return True


def _note_delay(session: AccountSession, place: Place, raw: bytes) -> None:
    if place.since is None:  # only the first time
        record_verdict(session, session.state.known_at(place), raw, "could not be moved yet")
        session.state.assign(place, Task.MOVE, since="")


def _announce(session: AccountSession, place: Place, target: Folder) -> Place:
    state, status = session.state, session.connection.status(target)
    known = state.known_at(place)._replace(folder=target.wire, role=target.role)
    state.put_known(known._replace(departed=time.time(), filed_to=target.wire))
    since = f"{status.validity} {status.next_uid}"
    place = state.assign(place, Task.MOVING, target=target.wire, since=since)
    state.commit()
    return place


def _send(session: AccountSession, place: Place, raw: bytes, target: Folder) -> None:
    connection, inbox = session.connection, session.layout.inbox
    if connection.can("MOVE"):
        connection.move(inbox, place.uid, target)
        _conclude(session, place, raw, target)
    else:
        connection.copy(inbox, place.uid, target)
        place = session.state.assign(place, Task.COPIED)
        session.state.commit()
        _settle(session, place)


def _settle(session: AccountSession, place: Place) -> None:
    connection, inbox, target = session.connection, session.layout.inbox, _target_of(session, place)
    copies = _possible_copies(session, place, target) if target else []
    if not connection.search(inbox, "UID", str(place.uid)):
        moved = [it for it in copies if delivery_of(it).key == place.key]
        if target and moved:
            _conclude(session, place, moved[0], target)
        else:
            session.state.drop_place(place)
    elif target and copies and (raw := _original(session, place)) in copies:
        place = session.state.assign(place, Task.COPIED)
        session.state.commit()
        connection.remove_original(inbox, place.uid)
        _conclude(session, place, raw, target)
    else:
        _call_off(session, place)


def _original(session: AccountSession, place: Place) -> bytes:
    raws = session.connection.bodies(session.layout.inbox, [place.uid])
    if place.uid not in raws:
        raise RefusedError(f"cannot finish moving the message with UID {place.uid} in INBOX")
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
    state, inbox = session.state, session.layout.inbox
    if was_copied := place.task == Task.COPIED:
        session.connection.keep_original(inbox, place.uid)
        session.report.warn(f"the copy of UID {place.uid} in INBOX is gone, so the original stays")
    known = state.known_at(place)
    is_spam = known.role == Role.JUNK
    back = known._replace(folder=inbox.wire, role=inbox.role, departed=None, filed_to=None)
    state.put_known(back._replace(placed_by_user=was_copied))
    task = None if was_copied else Task.MOVE
    state.assign(place, task, target=None if is_spam else place.target, since="")


def _conclude(session: AccountSession, place: Place, raw: bytes, target: Folder) -> None:
    record_verdict(
        session, session.state.known_at(place), raw, f"moved to {target.name}", aloud=True
    )
    if session.job.dry_run:
        session.state.assign(place, None)
    else:
        session.state.drop_place(place)
