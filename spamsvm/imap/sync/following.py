"""Keeps the account in step with other commands: their orders, and what they do to the samples."""

import os

from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.command_queue import queued_commands
from spamsvm.imap.state.database import State
from spamsvm.imap.state.rows import UNFINISHED_MOVES, Place, Task, Tracked
from spamsvm.imap.sync import confirmations
from spamsvm.imap.sync.session import AccountSession
from spamsvm.learning.evidence.rule import PlacedBy
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.samples import Evidence, Sample, reading

_SETTLED = (None, Task.WEIGH, Task.VOUCH)


def take_orders(session: AccountSession) -> None:
    state = session.state
    for path, order in queued_commands(session.job.state_path).items():
        if order.verb in ("confirm", "dismiss"):
            for hold in state.holds():
                if hold.id in order.ids:
                    confirmations.answer(state, hold, order.verb == "confirm")
        else:
            for tracked in (it for identity in order.ids for it in state.tracked_as(identity)):
                _put_right(session, tracked, order.verb)
        state.commit()
        if not session.job.dry_run:
            os.unlink(path)


def follow_samples(session: AccountSession) -> None:
    """Has mail taught again that `restore`, `undo` or `train --fresh` took from the samples."""
    state, before = session.state, session.state.fact("epoch")
    epoch, samples, unwanted = "", {}, set()
    try:
        with reading(session.job.directory) as store:
            if has_changed := (epoch := store.epoch()) != before:
                samples = {sample.id: sample for sample in store.samples()}
                unwanted = store.taken_back() | store.forgotten()
    except NotTrainedError:  # they may have been deleted
        has_changed = not session.job.dry_run and bool(state.all_taught())
    if has_changed:
        for tracked in state.all_taught():
            # Format 1 did not note which corrections were undone.
            is_unwanted = tracked.id in unwanted or before is None
            _teach_again(state, tracked, samples.get(tracked.id), is_unwanted)
        for sent in session.layout.having(Role.SENT):
            state.put_places(it._replace(task=Task.NOTE_SENT) for it in state.latest(sent.wire))
        state.set_fact("urgent", True)
    state.set_fact("epoch", epoch)
    state.commit()


def _teach_again(state: State, tracked: Tracked, sample: Sample | None, is_unwanted: bool) -> None:
    places = [it for it in state.places_of(tracked.key) if it.task in _SETTLED]
    if not tracked.is_corrected:
        if sample is None or sample.evidence < tracked.taught:
            state.track(tracked, taught=Evidence.NONE)
            state.put_places(place._replace(task=Task.WEIGH) for place in places)
    elif sample is None or sample.origin != "correction":
        state.track(tracked, taught=Evidence.NONE, is_corrected=False, is_declined=is_unwanted)
        for place in () if is_unwanted else places:
            if place.folder == tracked.folder or len(places) == 1:
                state.assign(place, Task.CONFIRMED)


def _put_right(session: AccountSession, tracked: Tracked, label: str) -> None:
    """Has a message moved to where its label belongs. Whoever asks has taught the filter."""
    state, folders = session.state, session.layout.folders
    places = [it for it in state.places_of(tracked.key) if it.task not in UNFINISHED_MOVES]
    shown = [it for it in places if folders[it.folder].role is not Role.ARCHIVE] or places
    state.track(
        tracked,
        placed_by=PlacedBy.USER.name,
        taught=Evidence.FIRM,
        is_corrected=True,
        is_declined=False,
    )
    state.set_rescued(tracked.id, label == "ham")
    for place in shown:
        if _is_misplaced(session, place, label):
            inbox = session.layout.inbox.wire
            state.assign(place, Task.MOVE, target=inbox if label == "ham" else None, since=None)
        elif place.task not in _SETTLED:
            state.assign(place, None, target=None)


def _is_misplaced(session: AccountSession, place: Place, label: str) -> bool:
    role = session.layout.folders[place.folder].role
    return role in (Role.JUNK, Role.UNSURE) if label == "ham" else role is not Role.JUNK
