"""Tells, for a message that has appeared in a folder, who put it there.

A move by the user is a departure that was seen, followed by the same delivery turning up. spamsvm
writes its own moves down as departures from their target, so they come out as no move.
"""

from collections.abc import Sequence

from spamsvm.imap.state.rows import Place, Task, Tracked
from spamsvm.imap.sync.changes import scan
from spamsvm.imap.sync.downloads import Delivery
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import LEARNED_ROLES, Folder
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.observations import PlacedBy

_CLOCKS_APART = 86_400


def identify_arrivals(session: AccountSession, folder: Folder) -> None:
    """Gives each message that has appeared in the folder its next task."""
    state = session.state
    due = worth_reading(session, folder, state.due(folder.wire, Task.NEW))
    for arrivals in session.downloads.deliveries(folder, due):
        _look_at_sources(session, folder, arrivals)
        for place, delivery in arrivals:
            is_there = state.place(folder.wire, place.uid) == place
            if is_there and worth_reading(session, folder, [place]):
                state.assign(place, _next_task(session, folder, place, delivery), key=delivery.key)
        state.commit()


def worth_reading(session: AccountSession, folder: Folder, places: Sequence[Place]) -> list[Place]:
    """All Mail also shows what lies in Sent, Trash and excluded folders. That loses its task."""
    if folder.role is not Role.ARCHIVE:
        return list(places)
    unread = {it.wire for it in session.layout.listed() if it.role not in LEARNED_ROLES}
    unread_junk = {(it.wire, None) for it in session.layout.having(Role.JUNK)}
    worth = []
    for place in places:
        twins = session.state.unread_like(place)
        if any(it.folder in unread or (it.folder, it.task) in unread_junk for it in twins):
            session.state.assign(place, None)
        else:
            worth.append(place)
    return worth


def recognise(session: AccountSession, folder: Folder, place: Place, delivery: Delivery) -> Tracked:
    """Writes down that a message is in this folder now, and returns all that is known of it."""
    tracked = session.state.tracked(delivery.key) or Tracked(
        delivery.key, delivery.id, place.arrived, folder.wire, folder.role, first_seen=session.began
    )
    if _crosses(tracked, folder):
        tracked = tracked._replace(was_moved=False, is_declined=False)
    return session.state.track(
        tracked._replace(
            arrived=place.arrived, folder=folder.wire, role=folder.role, departed=None
        ),
        author=delivery.author,
        size=place.size,
        opening=delivery.opening,
        delivery=delivery.checksum,
    )


def others_of(session: AccountSession, place: Place, key: str) -> list[Place]:
    """Returns the other places that show the same delivery."""
    return [other for other in session.state.places_of(key) if other[:2] != place[:2]]


def _look_at_sources(
    session: AccountSession, folder: Folder, arrivals: list[tuple[Place, Delivery]]
) -> None:
    """A message may have left its old folder after that was surveyed, or only be marked deleted."""
    state, layout = session.state, session.layout
    # On Gmail every new message is in two folders, and has left neither.
    arrivals = [it for it in arrivals if not _is_fresh(session, state.tracked(it[1].key))]
    sources = {
        other.folder
        for place, delivery in arrivals
        for other in (*state.places_of(delivery.key), *state.unread_like(place))
        if other[:2] != place[:2] and other.task != Task.NEW
    } - {it.wire for it in layout.having(Role.ARCHIVE) if folder.role is not Role.JUNK}
    for source in sources:
        with session.step():
            scan(session, layout.folders[source], closely=True)
    if folder.role is Role.ARCHIVE:  # what left Junk for the Trash must not pass for archived
        for trash in layout.having(Role.TRASH):
            scan(session, trash)


def _next_task(
    session: AccountSession, folder: Folder, place: Place, delivery: Delivery
) -> Task | None:
    state = session.state
    before = _earlier_sighting(session, place, delivery)
    if folder.role is Role.ARCHIVE and others_of(session, place, delivery.key):
        return Task.RECORD  # it is only a view, until the message has left the other folders
    if before is None:
        return _on_delivery(session, folder, place, delivery)
    if not before.departed:
        is_twin = before.folder == folder.wire or _is_fresh(session, before)
        if is_twin and folder.role is Role.INBOX:
            return _on_delivery(session, folder, place, delivery)
        if is_twin:  # such as a label that a rule gave it
            return None if _crosses(before, folder) else Task.RECORD
        if _crosses(before, folder):
            return Task.COPY
    tracked = recognise(session, folder, place, delivery)
    crosses = _crosses(before, folder)
    if not crosses and (
        before.folder == folder.wire == before.filed_to or folder.role is Role.ARCHIVE
    ):
        # Whoever asked for a move has taught the filter already.
        was_asked_for = before.placed_by == PlacedBy.USER and folder.role is not Role.ARCHIVE
        return None if was_asked_for else Task.RECORD
    state.track(
        tracked, filed_to=None, rejudged_from=None, before_lesson=None, placed_by=PlacedBy.USER
    )
    if before.filed_to and folder.role is Role.OWN:
        state.set_fact("urgent", True)  # the sorter was wrong, and should not stay so for an hour
    if crosses or folder.role is Role.JUNK:
        state.set_rescued(delivery.id, folder.role is not Role.JUNK)
    return Task.CORRECTION if crosses else Task.RECORD


def _on_delivery(session: AccountSession, folder: Folder, place: Place, delivery: Delivery) -> Task:
    """Old mail that turns up outside the inbox was imported, and no rule has filed it."""
    tracked = recognise(session, folder, place, delivery)
    is_old = place.arrived < (session.state.fact("looked") or 0) - _CLOCKS_APART
    if is_old and folder.role not in (Role.INBOX, Role.JUNK):
        return Task.RECORD
    if tracked.placed_by != PlacedBy.USER:
        session.state.track(tracked, placed_by=PlacedBy.DELIVERY)
    return Task.JUDGE


def _crosses(before: Tracked, folder: Folder) -> bool:
    return (before.role == Role.JUNK) != (folder.role is Role.JUNK)


def _is_fresh(session: AccountSession, tracked: Tracked | None) -> bool:
    """Whether it is so new that a folder may have had it from the start, unseen."""
    if tracked is None or tracked.placed_by in (PlacedBy.USER, PlacedBy.UNKNOWN):
        return False
    return bool(tracked.first_seen > (session.state.fact("looked") or 0))


def _earlier_sighting(session: AccountSession, place: Place, delivery: Delivery) -> Tracked | None:
    """Returns where this very delivery was before, or None if it is new mail."""
    if tracked := session.state.tracked(delivery.key):
        has_just_left = (tracked.departed or 0) >= session.began
        is_same = delivery.has_route or tracked.arrived == place.arrived or has_just_left
        return tracked if is_same else None
    if left := session.state.take_departure(place):
        return Tracked(delivery.key, delivery.id, place.arrived, *left[2:])
    return None
