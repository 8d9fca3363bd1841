"""Finds out which messages have come to a folder and which have left, without reading any."""

import time
from collections import defaultdict
from collections.abc import Sequence

from spamsvm.imap.state.database import State
from spamsvm.imap.state.files import digest
from spamsvm.imap.state.rows import (
    UNFINISHED_MOVES,
    UNRECORDED_CORRECTIONS,
    Departure,
    FolderState,
    Place,
    Task,
)
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.connection import Stamp, Status
from spamsvm.imap.wire.folders import LEARNED_ROLES, Folder
from spamsvm.mail.mailboxes.roles import Role

_AT_ONCE = 5000
_ENOUGH_TO_COMPARE = 10


def follow_settings(session: AccountSession) -> None:
    """Brings the state in line with the account's settings, and with the folders that exist."""
    state, account, folders = session.state, session.job.account, session.layout.folders
    address = digest(account.address.encode())
    for before in state.folders().values():
        now = folders.get(before.folder)
        # A folder's mail may have been moved before it was deleted. But renaming Junk is no move.
        if now is None and before.role != Role.JUNK:
            _depart_all(state, before, state.latest(before.folder))
        if now is None or not now.is_listed:
            state.drop_folder(before.folder)
        elif now.role != before.role or state.fact("address") != address:
            state.put_folder(before._replace(validity=0, status=""))
        elif account.limit > state.fact("limit") and now.role in LEARNED_ROLES:
            unread = (it for it in state.latest(now.wire, account.limit) if not (it.key or it.task))
            state.put_places(it._replace(task=Task.BACKLOG) for it in unread)
    session.connection.validities = {it.folder: it.validity for it in state.folders().values()}
    state.set_fact("address", address)
    state.set_fact("limit", account.limit)
    state.commit()


def with_news(session: AccountSession, folders: Sequence[Folder]) -> list[Folder]:
    """Leaves out the folders that one command shows to be as they were."""
    statuses = session.connection.statuses() if len(folders) > 1 else {}

    def is_quiet(folder: Folder) -> bool:
        before, status = session.state.folder_state(folder.wire), statuses.get(folder.wire)
        return bool(before and status and status.next_uid and before.status == _as_text(status))

    return [folder for folder in folders if not is_quiet(folder)]


def _as_text(status: Status) -> str:
    return " ".join(map(str, status))


def scan(session: AccountSession, folder: Folder, *, closely: bool = False) -> tuple[bool, bool]:
    """Returns whether mail has come, and whether any has left.

    `closely` also looks if the counts are the same.
    """
    state, connection = session.state, session.connection
    before = state.folder_state(folder.wire)
    status = connection.status(folder)
    counts = _as_text(status)
    if before and before.status == counts and status.next_uid and not closely:
        return False, False
    with connection.numbered_as_now(folder, status) as now:
        is_same = before is not None and before.validity == now.validity
        if before and is_same:
            new, gone = _changes(session, folder, before, now, closely)
        else:
            new, gone = _all_anew(session, folder, before)
    connection.validities[folder.wire] = now.validity
    if before:
        _depart_all(state, before, gone)
    if not is_same:
        state.drop_places(folder.wire)
        if folder.role in LEARNED_ROLES and any(it.task == Task.BACKLOG for it in new):
            state.set_fact("urgent", True)  # its mail is not recognised until it has been read
    state.put_places(new)
    highest = max([before.highest if before and is_same else 0, *(place.uid for place in new)])
    vetted = before.vetted if before else 0
    state.put_folder(FolderState(folder.wire, folder.role, now.validity, counts, highest, vetted))
    return bool(new), bool(gone)


def _changes(
    session: AccountSession, folder: Folder, before: FolderState, now: Status, closely: bool
) -> tuple[list[Place], list[Place]]:
    """Returns the places that are new, and those that are gone."""
    state = session.state
    changes = None if closely else _changes_at_a_glance(session, folder, before, now)
    if changes is None:
        present, known = session.connection.search(folder, "UNDELETED"), state.uids(folder.wire)
        changes = present - known, known - present
    come, gone = changes
    places = _listed(session, folder, sorted(come))
    # Yahoo shows only a folder's latest mail, so old mail comes into view as other mail leaves.
    old = [place for place in places if place.uid <= before.highest]
    new = _tasked(session, folder, old, Task.BACKLOG)
    new += _tasked(session, folder, places[len(old) :], Task.NEW)
    return new, [place for uid in gone if (place := state.place(folder.wire, uid))]


def _changes_at_a_glance(
    session: AccountSession, folder: Folder, before: FolderState, now: Status
) -> tuple[set[int], set[int]] | None:
    """Returns the UIDs that came and went, without listing all; or None if the count is off."""
    state, connection = session.state, session.connection
    come = connection.from_uid(folder, before.highest + 1)
    deleted = connection.search(folder, "DELETED")
    gone = {uid for uid in deleted if state.place(folder.wire, uid)}
    adds_up = state.count(folder.wire) + len(come) - len(gone) == now.messages - len(deleted)
    return (come, gone) if adds_up else None


def _all_anew(
    session: AccountSession, folder: Folder, before: FolderState | None
) -> tuple[list[Place], list[Place]]:
    """Lists a folder whose UIDs mean nothing yet. Returns all its places, and those now gone."""
    session.connection.require_steady(folder)
    places = _listed(session, folder, sorted(session.connection.search(folder, "UNDELETED")))
    if before is None:
        # The user may have made the folder just now, for a message from Junk or for one to it.
        is_made = session.state.fact("surveyed") and folder.role in (
            Role.OWN,
            Role.JUNK,
            Role.UNSURE,
        )
        return _tasked(session, folder, places, Task.NEW if is_made else Task.BACKLOG), []
    earlier = session.state.latest(folder.wire)
    kept, come, gone = _matched(earlier, places)
    is_another = len(earlier) >= _ENOUGH_TO_COMPARE and len(gone) > len(kept)
    if is_another or before.role != folder.role:
        return _tasked(session, folder, places, Task.BACKLOG), []
    return kept + _tasked(session, folder, come, Task.NEW), gone


def _matched(
    earlier: Sequence[Place], places: Sequence[Place]
) -> tuple[list[Place], list[Place], list[Place]]:
    """Goes by times and sizes. Returns the places that stayed, that came, and that are gone."""
    by_stamp: dict[tuple[int, int], list[Place]] = defaultdict(list)
    for place in earlier:
        by_stamp[place.arrived, place.size].append(place)
    # Messages with the same stamp are read again, to tell them apart.
    doubtful = {stamp for stamp, same in by_stamp.items() if len({it.key for it in same}) > 1}
    pending = (Task.NEW, Task.JUDGE, Task.MOVE, *UNFINISHED_MOVES)
    new = {(it.arrived, it.size) for it in earlier if it.task in pending}
    kept, come = [], []
    for place in places:
        if not by_stamp[stamp := (place.arrived, place.size)]:
            come.append(place)
        elif (old := by_stamp[stamp].pop()) and stamp in doubtful:
            kept.append(place._replace(task=Task.NEW if stamp in new else Task.BACKLOG))
        else:
            kept.append(old._replace(uid=place.uid))
    gone = [it for stamp, left in by_stamp.items() for it in left if stamp not in doubtful]
    return kept, come, gone


def _tasked(
    session: AccountSession, folder: Folder, places: list[Place], task: Task
) -> list[Place]:
    """Older messages than the limit allows get no task, but their moves are still followed."""
    if folder.role not in LEARNED_ROLES:
        noting = Task.BACKLOG if folder.role is Role.SENT else None
        return [place._replace(task=noting) for place in places]
    is_whole = task is Task.NEW and folder.role not in (Role.OWN, Role.ARCHIVE)
    first = 0 if is_whole else max(0, len(places) - session.job.account.limit)
    return places[:first] + [place._replace(task=task) for place in places[first:]]


def _listed(session: AccountSession, folder: Folder, uids: list[int]) -> list[Place]:
    stamps: dict[int, Stamp] = {}
    if len(uids) <= _AT_ONCE:
        stamps = session.connection.stamps(folder, uids)
    else:
        with session.report.stage(f"listing {folder.name}", len(uids)) as progress:
            for start in range(0, len(uids), _AT_ONCE):
                stamps |= session.connection.stamps(folder, some := uids[start : start + _AT_ONCE])
                progress.advance(len(some))
    return [Place(folder.wire, uid, *stamps.get(uid, Stamp())) for uid in uids]


def _depart_all(state: State, folder: FolderState, places: list[Place]) -> None:
    is_emptied = len(places) > 1 and len(places) == state.count(folder.folder)
    for place in places:
        if place.task in UNFINISHED_MOVES:  # moving.py settles those
            continue
        state.drop_place(place)
        if place.key:
            _depart(state, folder, place, is_emptied and folder.role == Role.JUNK)
        # What leaves the inbox within moments of arriving was moved by a program.
        elif place.size and (place.task, folder.role) != (Task.NEW, Role.INBOX):
            state.add_departure(Departure(*place[2:4], *folder[:2], time.time()))


def _depart(state: State, folder: FolderState, place: Place, is_junk_emptied: bool) -> None:
    tracked, is_junk = state.tracked_at(place), folder.role == Role.JUNK
    # A message that goes to Gmail's Spam leaves All Mail and its labels too.
    is_aftermath = folder.role == Role.ARCHIVE or (tracked.role == Role.JUNK and not is_junk)
    if place.task == Task.COPY or (is_aftermath and tracked.folder != folder.folder):
        return
    role = folder.role
    if place.task in UNRECORDED_CORRECTIONS:  # what counts is where it came from
        role = Role.INBOX if is_junk else Role.JUNK
    state.track(tracked, folder=folder.folder, role=role, departed=time.time())
    for copy in state.places_of(tracked.key):
        if copy.task == Task.COPY:
            # A copy keeps its time of arrival. Another time means that it was delivered twice.
            is_twin = is_junk_emptied and copy.arrived != place.arrived
            state.assign(copy, None if is_twin else Task.NEW)
