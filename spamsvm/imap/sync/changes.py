"""Finds out which messages have come to a folder and which have left, without reading any."""

import time

from spamsvm.imap.sync.session import AccountSession, message_ids_in
from spamsvm.imap.sync.state import Departure, Place, State, Surveyed, Task, digest
from spamsvm.imap.wire.connection import Stamp, Status
from spamsvm.imap.wire.folders import Folder, Role

_AT_ONCE = 5000


def follow_settings(session: AccountSession) -> None:
    """Brings the state in line with the account's settings, and with the folders that exist."""
    state, account, folders = session.state, session.job.account, session.layout.folders
    address = digest(account.address.encode())
    for before in state.folders().values():
        now = folders.get(before.folder)
        if now is None or now.role is Role.ASIDE:
            state.drop_folder(before.folder)  # renaming a folder is no move by the user
        elif state.fact("address") != address or now.role != before.role:
            state.put_folder(before._replace(validity=0, status=""))
        elif account.limit > state.fact("limit") and _is_learned(now):
            unread = (it for it in state.latest(now.wire, account.limit) if not (it.key or it.task))
            state.put_places(it._replace(task=Task.BACKLOG) for it in unread)
    session.connection.validities = {it.folder: it.validity for it in state.folders().values()}
    state.set_fact("address", address)
    state.set_fact("limit", account.limit)
    state.commit()


def survey(session: AccountSession, folder: Folder, *, closely: bool = False) -> bool:
    """Returns whether any message has left. `closely` also looks if the counts are the same."""
    state, connection = session.state, session.connection
    before = state.folders().get(folder.wire)
    status = connection.status(folder)
    counts = " ".join(map(str, status))
    if before and before.status == counts and status.next_uid and not closely:
        return False
    with connection.numbered_as_now(folder, status) as now:
        is_same = before is not None and before.validity == now.validity
        changes = _changes_at_a_glance(session, folder, now) if is_same and not closely else None
        if changes is None:
            present = connection.search(folder, "UNDELETED")
            known = state.uids(folder.wire) if is_same else set()
            changes = present - known, known - present
        come, gone = changes
        new = _new_places(session, folder, sorted(come), _task(session, folder, before, is_same))
    connection.validities[folder.wire] = now.validity
    if not is_same:
        state.drop_folder(folder.wire)
        state.set_fact("urgent", True)  # its mail is not recognised until it has been read
        session.forget_downloads()
    for uid in gone:
        _depart(state, folder, uid)
    state.put_places(new)
    state.put_folder(Surveyed(folder.wire, folder.role, now.validity, counts))
    return bool(gone)


def note_sent(session: AccountSession, folder: Folder) -> None:
    """Remembers a digest of each Message-ID in a folder of sent mail."""
    due = session.state.due(folder.wire, Task.NOTE_SENT)
    for start in range(0, len(due), _AT_ONCE):
        places = due[start : start + _AT_ONCE]
        fields = session.connection.message_ids(folder, [place.uid for place in places])
        for field in fields.values():
            session.state.add_sent(message_ids_in(field.partition(b":")[2]))
        session.state.put_places(place._replace(task=None) for place in places)
        session.state.commit()


def _changes_at_a_glance(
    session: AccountSession, folder: Folder, now: Status
) -> tuple[set[int], set[int]] | None:
    """Returns the UIDs that came and went, without listing all; or None if the count is off."""
    state, connection = session.state, session.connection
    last = max((place.uid for place in state.latest(folder.wire, 1)), default=0)
    come = connection.from_uid(folder, last + 1)
    deleted = connection.search(folder, "DELETED")
    gone = {uid for uid in deleted if state.place(folder.wire, uid)}
    adds_up = state.count(folder.wire) + len(come) - len(gone) == now.messages - len(deleted)
    return (come, gone) if adds_up else None


def _is_learned(folder: Folder) -> bool:
    return folder.role not in (Role.SENT, Role.TRASH)


def _task(
    session: AccountSession, folder: Folder, before: Surveyed | None, is_same: bool
) -> Task | None:
    """Returns what is to be done with the messages that are new to the state."""
    if not _is_learned(folder):
        return Task.NOTE_SENT if folder.role is Role.SENT else None
    if is_same:
        return Task.TRACE
    if before is None:
        # The user may have made the folder just now, for a message from Junk or for one to it.
        is_made = session.state.fact("surveyed") and folder.role is not Role.INBOX
        return Task.TRACE if is_made else Task.BACKLOG
    is_unlearned = before.role != folder.role or session.state.due(folder.wire, Task.BACKLOG)
    return Task.BACKLOG if is_unlearned else Task.RECOGNISE


def _new_places(
    session: AccountSession, folder: Folder, uids: list[int], task: Task | None
) -> list[Place]:
    """Older messages than the limit allows get no task, but their moves are still followed."""
    is_whole = task is Task.NOTE_SENT or (task is Task.TRACE and folder.role is not Role.OWN)
    first = 0 if is_whole else len(uids) - session.job.account.limit
    stamps = _stamps(session, folder, uids)
    return [
        Place(folder.wire, uid, *stamps.get(uid, Stamp()), task if index >= first else None)
        for index, uid in enumerate(uids)
    ]


def _stamps(session: AccountSession, folder: Folder, uids: list[int]) -> dict[int, Stamp]:
    if len(uids) <= _AT_ONCE:
        return session.connection.stamps(folder, uids)
    stamps: dict[int, Stamp] = {}
    with session.report.stage(f"listing {folder.name}", len(uids)) as progress:
        for start in range(0, len(uids), _AT_ONCE):
            stamps |= session.connection.stamps(folder, some := uids[start : start + _AT_ONCE])
            progress.advance(len(some))
    return stamps


def _depart(state: State, folder: Folder, uid: int) -> None:
    place = state.place(folder.wire, uid)
    if place is None or place.task in (Task.MOVING, Task.COPIED):  # moving.py settles those
        return
    state.drop_place(place)
    if known := state.known(place.key):
        if place.task != Task.HOLD:
            left = known._replace(folder=folder.wire, role=folder.role, departed=time.time())
            state.put_known(left)
            held = (it for it in state.places_of(known.key) if it.task == Task.HOLD)
            state.put_places(it._replace(task=Task.TRACE) for it in held)
    elif place.size and (place.task, folder.role) != (Task.TRACE, Role.INBOX):
        # What leaves the inbox within moments of arriving was moved by a program.
        state.add_departure(Departure(*place[2:4], folder.wire, folder.role, time.time()))
