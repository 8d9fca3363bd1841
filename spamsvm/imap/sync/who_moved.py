"""Tells, for a message that has appeared in a folder, who put it there.

A move by the user is a departure that was seen, followed by the same delivery turning up. The
filter writes its own moves down as departures from their target, so they come out as no move.
"""

from typing import NamedTuple

from spamsvm.imap.sync.changes import survey
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.state import Known, Place, State, Task, digest
from spamsvm.imap.wire.folders import Folder, Role
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.wrapper import readings


class Delivery(NamedTuple):
    key: str
    id: str
    has_route: bool  # Received fields, which tell a second delivery from a copy of the first


def delivery_of(raw: bytes) -> Delivery:
    ways = readings(raw)
    route = [value for name, value in ways[-1].header.fields() if name == b"received"]
    own_id = identity(ways[0])
    return Delivery(
        digest(b" ".join([own_id.encode(), *b" ".join(route).split()])), own_id, bool(route)
    )


def recognise(state: State, folder: Folder, place: Place, delivery: Delivery) -> Known:
    """Writes down that a message is in this folder now, and returns all that is known of it."""
    here = Known(delivery.key, delivery.id, place.arrived, folder.wire, folder.role)
    if before := state.known(delivery.key):
        here = before._replace(arrived=here.arrived, folder=here.folder, role=here.role)
    state.put_known(here := here._replace(departed=None))
    return here


def trace(session: AccountSession, folder: Folder) -> None:
    """Gives each message that has appeared in the folder its next task."""
    for batch in session.mail(folder, session.state.due(folder.wire, Task.TRACE)):
        arrivals = [(place, delivery_of(raw)) for place, raw in batch]
        _look_at_sources(session, arrivals)
        for place, delivery in arrivals:
            if session.state.place(folder.wire, place.uid) == place:  # it has not left meanwhile
                task = _next_task(session, folder, place, delivery)
                session.state.assign(place, task, key=delivery.key)
        session.state.commit()


def _look_at_sources(session: AccountSession, arrivals: list[tuple[Place, Delivery]]) -> None:
    """A message may have left its old folder after that was surveyed, or only be marked deleted."""
    sources = {
        other.folder
        for place, delivery in arrivals
        for other in (*session.state.places_of(delivery.key), *session.state.unread_like(place))
        if other[:2] != place[:2] and other.task != Task.TRACE
    }
    for source in sources:
        with session.step():
            survey(session, session.layout.folders[source], closely=True)


def _next_task(
    session: AccountSession, folder: Folder, place: Place, delivery: Delivery
) -> Task | None:
    state = session.state
    before = _earlier_sighting(session, place, delivery)
    crosses = before is not None and (before.role == Role.JUNK) != (folder.role is Role.JUNK)
    if before and crosses and not before.departed:
        return Task.HOLD
    known = recognise(state, folder, place, delivery)
    if before is None or (before.folder == folder.wire and not before.departed):
        return Task.JUDGE if folder.role is Role.INBOX else Task.WEIGH
    if before.folder == folder.wire == before.filed_to:
        return Task.WEIGH
    state.put_known(known._replace(filed_to=None, placed_by_user=True))
    if before.filed_to and folder.role is Role.OWN:
        state.set_fact("urgent", True)  # the sorter was wrong, and should not stay so for an hour
    if crosses:
        state.set_rescued(delivery.id, folder.role is not Role.JUNK)
    return Task.CORRECT if crosses else Task.WEIGH


def _earlier_sighting(session: AccountSession, place: Place, delivery: Delivery) -> Known | None:
    """Returns where this very delivery was before, or None if it is new mail."""
    if known := session.state.known(delivery.key):
        has_just_left = (known.departed or 0) >= session.began
        is_same = delivery.has_route or known.arrived == place.arrived or has_just_left
        return known if is_same else None
    if left := session.state.take_departure(place):
        return Known(delivery.key, delivery.id, place.arrived, *left[2:])
    return None
