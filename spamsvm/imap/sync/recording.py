"""Tells the samples what an account shows: the user's moves at once, and the rest by the hour.

It only observes. `store/observations.py` decides what each message is learned as.
"""

from collections.abc import Mapping, Sequence

from spamsvm.actions.senders import note_sent
from spamsvm.errors import NotTrainedError
from spamsvm.imap.errors import UnreachableError
from spamsvm.imap.state.rows import Place, Task, Tracked
from spamsvm.imap.sync import confirmations
from spamsvm.imap.sync.arrivals import others_of, recognise, worth_reading
from spamsvm.imap.sync.judging import friends_test
from spamsvm.imap.sync.recorder import Recorder, record_moves, refit
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import LEARNED_ROLES, Folder
from spamsvm.learning.evidence.habits import Regulars, trusts_own_catch
from spamsvm.mail.mailboxes.marks import ANSWERED, FLAGGED, SEEN, mark_in
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.sender import header_of
from spamsvm.store.observations import Evidence, Observation, PlacedBy, label_of
from spamsvm.store.samples import read_samples

_SENT_AT_ONCE = 2000
_WAITING = "waiting "  # before the flags with which a message was recorded, if they gave no label

Flags = frozenset[str]


def record_sent(session: AccountSession, folder: Folder) -> None:
    """Notes whom the user wrote to. A header that cannot be had keeps its task."""
    state, job = session.state, session.job
    due = state.due(folder.wire, Task.BACKLOG) if folder.role is Role.SENT else []
    for start in range(0, len(due), _SENT_AT_ONCE):
        places = due[start : start + _SENT_AT_ONCE]
        headers = session.connection.headers(folder, [place.uid for place in places])
        if headers and not job.dry_run:
            note_sent(job.directory, list(map(header_of, headers.values())), job.report)
        state.put_places(place._replace(task=None) for place in places if place.uid in headers)
        state.commit()


def record_corrections(session: AccountSession, folder: Folder) -> None:
    """Records the user's moves to this folder across Junk's border, unless they wait for a yes."""
    if session.state.due(folder.wire, Task.CORRECTION, Task.HELD):
        record_moves(session, folder, confirmations.released(session, folder))


def record_folders(session: AccountSession, *, only_backlog: bool = False) -> None:
    """Records all mail that is new, or newly read or marked, and fits the model if that is due."""
    recorder = Recorder(session)
    try:
        for folder in session.layout.having(*LEARNED_ROLES):
            with session.step():
                if _may_teach(session, folder, recorder):
                    _record_backlog(session, folder, recorder)
                    if not only_backlog:
                        _record_changes(session, folder, recorder)
        if not only_backlog:
            with session.step():
                _record_deleted(session, recorder)
    except UnreachableError:  # a server that throttles must not make each pass start over
        recorder.flush()
        raise
    recorder.flush()
    if session.state.fact("unfitted"):
        refit(session)


def record_anew_if_lost(session: AccountSession) -> None:
    """Has everything recorded again once `restore`, `undo` or `train --fresh` took samples away."""
    state, before = session.state, session.state.fact("epoch")
    epoch, is_lost = "", False
    try:
        with read_samples(session.job.directory) as store:
            epoch = store.epoch()
            state.set_fact("has samples", True)
    except NotTrainedError:  # they may have been deleted
        is_lost = bool(state.fact("has samples"))
        state.set_fact("has samples", False)
    if is_lost or before not in (None, epoch):
        state.reopen_all(folder.wire for folder in session.layout.having(*LEARNED_ROLES))
        for sent in session.layout.having(Role.SENT):
            state.put_places(it._replace(task=Task.BACKLOG) for it in state.latest(sent.wire))
        state.set_fact("urgent", True)
    state.set_fact("epoch", epoch)
    state.commit()


def _may_teach(session: AccountSession, folder: Folder, recorder: Recorder) -> bool:
    """A folder of the user's is first looked at by what Junk and the other folders have taught."""
    if confirmations.needs_vetting(session, folder):
        directory = session.job.directory
        if not (session.filter() and confirmations.can_judge_by(directory)):
            recorder.flush()
            if session.state.fact("unfitted") and confirmations.can_judge_by(directory):
                refit(session)
        confirmations.vet(session, folder)
    return not confirmations.is_shut(session.state, folder)


def _record_backlog(session: AccountSession, folder: Folder, recorder: Recorder) -> None:
    """Reads the mail that is not new, the latest first, since a day may not suffice for all."""
    state, downloads = session.state, session.downloads
    if not (due := worth_reading(session, folder, state.due(folder.wire, Task.BACKLOG))):
        return
    with session.report.stage(f"reading {folder.name}", len(due)) as progress:
        batches = downloads.deliveries(folder, due[::-1])
        while not downloads.is_days_share_spent():
            if (batch := next(batches, None)) is None:
                return
            places = []
            for place, delivery in batch:
                if not others_of(session, place, delivery.key):
                    recognise(session, folder, place, delivery)
                # With its key, a message that moves before it is stored is still followed.
                places.append(state.assign(place, Task.RECORD, key=delivery.key))
            flags = session.connection.flags(folder, [place.uid for place in places])
            by_place = {it: flags.get(it.uid, frozenset()) for it in places}
            waiting = _record(session, folder, recorder, by_place)
            if folder.role is Role.INBOX:
                session.report.counts["waiting"] += len(waiting)
            state.commit()
            progress.advance(len(batch))
    session.report.say_once("Gmail limits a day's downloads, so older mail is learned tomorrow.")


def _record_changes(session: AccountSession, folder: Folder, recorder: Recorder) -> None:
    state = session.state
    if not (due := state.due(folder.wire, Task.RECORD)):
        return
    having = {
        flag: session.connection.search(folder, flag.upper(), "UID", f"{due[0].uid}:*")
        for flag in (SEEN, ANSWERED, FLAGGED)
    }
    flags = {it: frozenset(flag for flag in having if it.uid in having[flag]) for it in due}
    changed = {it: now for it, now in flags.items() if it.recorded != _spelled(now)}
    if regulars := _from_regulars(session, _record(session, folder, recorder, changed)):
        _record(session, folder, recorder, {it: flags[it] for it in regulars}, are_regulars=True)


def _record(
    session: AccountSession,
    folder: Folder,
    recorder: Recorder,
    flags: Mapping[Place, Flags],
    *,
    are_regulars: bool = False,
) -> dict[Place, Tracked]:
    """Returns the messages that are left waiting for a sign."""
    state, news, waiting, moved = session.state, {}, {}, []
    is_trusted = (
        bool(flags) and folder.role is Role.JUNK and trusts_own_catch(session.job.directory)
    )
    for place, its_flags in flags.items():
        tracked = state.tracked_at(place)
        if not (placed_by := _placed_by(session, folder, place, tracked)):
            continue
        seen = _observe(tracked, folder.role, its_flags, placed_by)._replace(
            is_from_regular=are_regulars, is_catch_trusted=is_trusted
        )
        if tracked.rejudged_from:  # it only follows a correction, and says nothing of its own
            seen = seen._replace(score=min(seen.score or 0, 0), is_catch_trusted=False)
        label = label_of(seen)
        recorded = _spelled(its_flags) if label else _WAITING + _spelled(its_flags)
        if not label and folder.role is not Role.JUNK:
            waiting[place] = tracked
        if tracked.was_moved and place.recorded is None:
            moved.append(place)
        elif recorded != place.recorded:
            is_final = label and (label.is_firm or label.evidence is Evidence.FILED)
            task = None if is_final or (label and folder.role is Role.JUNK) else Task.RECORD
            news[place] = seen, place._replace(task=task, recorded=recorded)
    recorder.add_all(folder, news, friends_test if folder.role is Role.JUNK else None)
    if moved:
        _repeat_moves(session, folder, recorder, moved)
    return waiting


def _repeat_moves(
    session: AccountSession, folder: Folder, recorder: Recorder, places: Sequence[Place]
) -> None:
    """Records again the corrections that the samples have lost, unless the user took them back."""
    state, lost, kept = session.state, [], {}
    with recorder.samples() as store:
        unwanted = store.taken_back() | store.forgotten() if store else set()
        for place in places:
            tracked = state.tracked_at(place)
            sample = store and store.find(tracked.id)
            if sample and sample.origin == "correction":
                # The correction has said all, unless there is a folder to note.
                if folder.role is Role.OWN and sample.label == "ham":
                    seen = _observe(tracked, folder.role, frozenset(), PlacedBy.USER)
                    kept[place] = seen, place._replace(task=None)
                else:
                    state.assign(place, None)
            elif tracked.id in unwanted:
                state.track(tracked, was_moved=False, is_declined=True)
                state.assign(place, None)
            else:
                lost.append(place)
    recorder.add_all(folder, kept)
    record_moves(session, folder, lost)


def _record_deleted(session: AccountSession, recorder: Recorder) -> None:
    """Records the mail that has left a folder other than Junk, and turned up in no other."""
    state, trashes = session.state, session.layout.having(Role.TRASH)
    gone: dict[str, Tracked] = {}
    in_trash: dict[str, list[Place]] = {trash.wire: [] for trash in trashes}
    for tracked in state.vanished():
        alike = state.unread_like(tracked)
        if not any(it.task and it.folder not in in_trash for it in alike):  # it may be one of those
            gone[tracked.key] = tracked
            for place in alike:
                in_trash.get(place.folder, []).append(place)
    for trash in trashes:  # its flags there tell whether it was read or answered at the last moment
        flags = session.connection.flags(trash, [it.uid for it in in_trash[trash.wire]])
        opened = [it for it in set(in_trash[trash.wire]) if SEEN in flags.get(it.uid, ())]
        for batch in session.downloads.deliveries(trash, sorted(opened)):
            for place, delivery in batch:
                if delivery.key in gone:
                    tracked = gone.pop(delivery.key)
                    seen = _observe(tracked, Role.TRASH, flags[place.uid])
                    recorder.add_deleted(tracked, seen, trash, place._replace(key=tracked.key))
    for tracked in gone.values():
        recorder.add_deleted(tracked, _observe(tracked, Role.TRASH, frozenset()))


def _observe(
    tracked: Tracked, role: Role, flags: Flags, placed_by: PlacedBy = PlacedBy.UNKNOWN
) -> Observation:
    seen = Observation(role, placed_by, SEEN in flags, mark_in(flags), tracked.verdict)
    return seen._replace(score=tracked.score or 0, delivery=tracked.delivery)


def _placed_by(
    session: AccountSession, folder: Folder, place: Place, tracked: Tracked
) -> PlacedBy | None:
    """Returns None while this place says nothing of the message."""
    if tracked.is_declined or (tracked.role == Role.JUNK) != (folder.role is Role.JUNK):
        return None
    placed_by = PlacedBy(tracked.placed_by)
    is_label = folder.role is Role.OWN and placed_by is PlacedBy.UNKNOWN
    if is_label or folder.role is Role.ARCHIVE:
        elsewhere = {other.folder for other in others_of(session, place, tracked.key)}
        if elsewhere and not is_label:
            return None
        if session.layout.inbox.wire in elsewhere:  # whoever files a message takes it from there
            return PlacedBy.DELIVERY
    return placed_by


def _spelled(flags: Flags) -> str:
    return " ".join(flag for flag in (SEEN, ANSWERED, FLAGGED) if flag in flags)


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
