"""Moves mail out of the inbox, so that no interruption loses or doubles a message.

Each move is written down before it is asked for. An original is expunged only after its copy has
been read back from the target, and found to be the same byte for byte.
"""

import time
from itertools import chain

from spamsvm.imap.errors import RefusedError
from spamsvm.imap.folders import Folder, Role
from spamsvm.imap.state import Place, Task
from spamsvm.imap.tracing import delivery_of
from spamsvm.imap.verdicts import record_verdict
from spamsvm.imap.visit import Visit

HANDLED = frozenset(("answered", "flagged", "deleted"))  # the user has decided on such mail


def targets(visit: Visit) -> list[Folder]:
    """Returns the folders that mail is about to be moved to."""
    due = visit.state.due(visit.layout.inbox.wire, Task.MOVE)
    return list(filter(None, {_target_of(visit, place) for place in due}))


def move_all(visit: Visit) -> None:
    """Makes the moves that are due. One that is refused stays due."""
    inbox, has_room = visit.layout.inbox, True
    for place in visit.state.due(inbox.wire, Task.MOVE):
        target = _target_of(visit, place)
        if target is None and place.target:
            visit.state.assign(place, Task.WEIGH, target=None)
        elif (target and has_room) or place.since is None:
            for _, raw in chain.from_iterable(visit.mail(inbox, [place])):
                if target and has_room:
                    has_room = _move(visit, place, raw, target)
                else:
                    _note_delay(visit, place, raw)
        visit.state.commit()


def finish_moves(visit: Visit) -> None:
    """Finds out how far each interrupted move got, and finishes it or makes it due again."""
    inbox, state = visit.layout.inbox, visit.state
    unfinished = state.due(inbox.wire, Task.MOVING, Task.COPIED)
    if visit.job.dry_run or not unfinished:
        return
    if visit.connection.open(inbox).validity == state.folders()[inbox.wire].validity:
        for place in unfinished:
            with visit.step():
                _settle(visit, place)


def _target_of(visit: Visit, place: Place) -> Folder | None:
    return visit.layout.folders.get(place.target) if place.target else visit.layout.junk


def _move(visit: Visit, place: Place, raw: bytes, target: Folder) -> bool:
    """Returns False if the account is full."""
    flags = visit.connection.flags(visit.layout.inbox, [place.uid]).get(place.uid)
    if flags is None or flags & HANDLED:
        visit.state.assign(place, Task.WEIGH, target=None)
        return True
    if visit.job.dry_run:
        _conclude(visit, place, raw, target)
        return True
    try:
        with visit.moving:
            _send(visit, _announce(visit, place, target), raw, target)
    except RefusedError as error:
        is_full = "quota" in str(error).lower()
        advice = "the account is full, so free some space" if is_full else "it is tried again later"
        visit.report.problem(f"{error}; the mail stays in the inbox; {advice}")
        finish_moves(visit)
        if (left := visit.state.place(*place[:2])) and left.task == Task.MOVE:
            _note_delay(visit, left._replace(since=place.since), raw)
        return not is_full
    return True


def _note_delay(visit: Visit, place: Place, raw: bytes) -> None:
    if place.since is None:  # only the first time
        record_verdict(visit, visit.state.known_at(place), raw, "could not be moved yet")
        visit.state.assign(place, Task.MOVE, since="")


def _announce(visit: Visit, place: Place, target: Folder) -> Place:
    state, status = visit.state, visit.connection.status(target)
    known = state.known_at(place)._replace(folder=target.wire, role=target.role)
    state.put_known(known._replace(departed=time.time(), filed_to=target.wire))
    since = f"{status.validity} {status.next_uid}"
    place = state.assign(place, Task.MOVING, target=target.wire, since=since)
    state.commit()
    return place


def _send(visit: Visit, place: Place, raw: bytes, target: Folder) -> None:
    connection, inbox = visit.connection, visit.layout.inbox
    if connection.can("MOVE"):
        connection.move(inbox, place.uid, target)
        _conclude(visit, place, raw, target)
    else:
        connection.copy(inbox, place.uid, target)
        place = visit.state.assign(place, Task.COPIED)
        visit.state.commit()
        _settle(visit, place)


def _settle(visit: Visit, place: Place) -> None:
    connection, inbox, target = visit.connection, visit.layout.inbox, _target_of(visit, place)
    copies = _possible_copies(visit, place, target) if target else []
    if not connection.search(inbox, "UID", str(place.uid)):
        moved = [it for it in copies if delivery_of(it).key == place.key]
        if target and moved:
            _conclude(visit, place, moved[0], target)
        else:
            visit.state.drop_place(place)
    elif target and copies and (raw := _original(visit, place)) in copies:
        place = visit.state.assign(place, Task.COPIED)
        visit.state.commit()
        connection.remove_original(inbox, place.uid)
        _conclude(visit, place, raw, target)
    else:
        _call_off(visit, place)


def _original(visit: Visit, place: Place) -> bytes:
    raws = visit.connection.bodies(visit.layout.inbox, [place.uid])
    if place.uid not in raws:
        raise RefusedError(f"cannot finish moving the message with UID {place.uid} in INBOX")
    return raws[place.uid]


def _possible_copies(visit: Visit, place: Place, target: Folder) -> list[bytes]:
    """Returns the messages of the right size that have come to the target since the move began."""
    connection = visit.connection
    validity, first = map(int, (place.since or "").split())
    with connection.numbered_as_now(target) as now:
        later = sorted(connection.from_uid(target, first if now.validity == validity else 1))
        stamps = connection.stamps(target, later)
        alike = [uid for uid, stamp in stamps.items() if place.size in (stamp.size, 0)]
        raws = connection.bodies(target, alike)
    if len(stamps) < len(later) or len(raws) < len(alike):
        raise RefusedError(f"cannot tell yet whether a move to {target.name} was completed")
    return list(raws.values())


def _call_off(visit: Visit, place: Place) -> None:
    """The move is made again if it never began. If its copy has gone, the original is kept."""
    state, inbox = visit.state, visit.layout.inbox
    if was_copied := place.task == Task.COPIED:
        visit.connection.keep_original(inbox, place.uid)
        visit.report.warn(f"the copy of UID {place.uid} in INBOX is gone, so the original stays")
    known = state.known_at(place)
    is_spam = known.role == Role.JUNK
    back = known._replace(folder=inbox.wire, role=inbox.role, departed=None, filed_to=None)
    state.put_known(back._replace(placed_by_user=was_copied))
    task = None if was_copied else Task.MOVE
    state.assign(place, task, target=None if is_spam else place.target, since="")


def _conclude(visit: Visit, place: Place, raw: bytes, target: Folder) -> None:
    record_verdict(visit, visit.state.known_at(place), raw, f"moved to {target.name}", aloud=True)
    if visit.job.dry_run:
        visit.state.assign(place, None)
    else:
        visit.state.drop_place(place)
