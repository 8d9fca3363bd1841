"""Holds back what would teach too much at once, until the user says whether they meant it."""

import json
import os
import time
from contextlib import suppress

from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.database import State
from spamsvm.imap.state.rows import UNRECORDED_CORRECTIONS, Hold, Place, Task
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.bulk_change_guard import Change, looks_like_junk
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.samples import read_samples

_SAMPLED = 50  # of a folder's latest messages
_FEWEST_TO_JUDGE_BY = 20  # samples of each class
_MOST_OF_JUNK = 20  # is a bulk move from so many on, however much other spam is learned
_ONE_MOVE_SECONDS = 600  # a mail program moves much mail in pieces


def is_shut(state: State, folder: Folder) -> bool:
    """Whether the folder teaches nothing, for now or for good."""
    return any(
        it.folder == folder.wire and not (it.is_bulk_move or it.answer) for it in state.holds()
    )


def needs_vetting(session: AccountSession, folder: Folder) -> bool:
    """A folder of the user's is looked at again each time that it has doubled."""
    state, surveyed = session.state, session.state.folder_state(folder.wire)
    if folder.role is not Role.OWN or not surveyed:
        return False
    is_asked = any(it.folder == folder.wire and not it.is_bulk_move for it in state.holds())
    return not is_asked and state.count(folder.wire) > 2 * surveyed.vetted


def can_judge_by(directory: str) -> bool:
    with suppress(NotTrainedError), read_samples(directory) as store:
        return min(store.counts()) >= _FEWEST_TO_JUDGE_BY
    return False


def vet(session: AccountSession, folder: Folder) -> None:
    """Holds a folder that looks like Junk."""
    state, surveyed = session.state, session.state.folder_state(folder.wire)
    if not (surveyed and needs_vetting(session, folder)):
        return
    count = state.count(folder.wire)
    if looks_like_junk(_verdicts_in(session, folder)):
        question = f"Most of the mail in {folder.name} looks like spam. Is it good mail?"
        _ask(session, Hold(os.urandom(4).hex(), folder.wire, False, question, count))
    else:
        state.put_folder(surveyed._replace(vetted=count))


def released(session: AccountSession, folder: Folder) -> list[Place]:
    """Returns the folder's corrections that need no answer, or have had a yes."""
    state = session.state
    vet(session, folder)
    if is_shut(state, folder):
        return []
    is_asking = any(it.folder == folder.wire and it.is_bulk_move for it in state.holds())
    confirmed = [] if is_asking else state.due(folder.wire, Task.HELD)
    _hold_if_bulk(session, folder)
    return sorted([*confirmed, *state.due(folder.wire, Task.CORRECTION)])


def _hold_if_bulk(session: AccountSession, folder: Folder) -> None:
    state, name = session.state, f"moves to {folder.label}"
    if not (due := state.due(folder.wire, Task.CORRECTION)):
        return
    changed, had = _overturned(session, folder, due)
    began, earlier, had_then = json.loads(state.fact(name) or "[0, 0, 0]")
    if time.time() - began > _ONE_MOVE_SECONDS:
        began, earlier, had_then = time.time(), 0, had
    change = Change({folder.label: earlier + changed}, {folder.label: max(had, had_then)})
    # A single move is always meant.
    if len(due) > 1 and (change.is_bulk or _is_most_of_junk(session, folder, due)):
        state.put_places(place._replace(task=Task.HELD) for place in due)
        if not any(it.folder == folder.wire and it.is_bulk_move for it in state.holds()):
            way, kind = ("into", "spam") if folder.label == "spam" else ("out of Junk into", "good")
            question = f"A lot of mail was moved {way} {folder.name} at once. Is all of it {kind}?"
            _ask(session, Hold(os.urandom(4).hex(), folder.wire, True, question, len(due)))
    else:
        state.set_fact(name, json.dumps([began, earlier + changed, had_then]))


def answer(state: State, hold: Hold, is_confirmed: bool) -> None:
    for place in state.due(
        hold.folder, *[Task.HELD] if hold.is_bulk_move else UNRECORDED_CORRECTIONS
    ):
        state.assign(place, Task.HELD if is_confirmed else None)
        state.track(state.tracked_at(place), is_declined=not is_confirmed)
    if hold.is_bulk_move:
        state.drop_hold(hold)
    else:
        state.put_hold(hold._replace(answer=is_confirmed))
        state.set_fact("urgent", True)


def remind(session: AccountSession) -> None:
    """Names what is still held, and drops a question whose mail has been moved away."""
    state = session.state
    for hold in (it for it in state.holds() if it.answer is None):
        held = state.due(hold.folder, Task.HELD)
        if count := len(held) if hold.is_bulk_move else state.count(hold.folder):
            if count != hold.messages:
                state.put_hold(hold := hold._replace(messages=count))
            session.report.say_once(hold.request)
        else:
            state.drop_hold(hold)


def _ask(session: AccountSession, hold: Hold) -> None:
    session.state.put_hold(hold)
    session.report.ask(hold.request)


def _verdicts_in(session: AccountSession, folder: Folder) -> list[str]:
    spam_filter, verdicts = session.filter(), []
    if spam_filter and can_judge_by(session.job.directory):
        latest = session.state.latest(folder.wire, _SAMPLED)
        places = [place for place in latest if place.key]
        for batch in session.downloads.deliveries(folder, [it for it in latest if not it.key]):
            places += [place._replace(key=delivery.key) for place, delivery in batch]
        for letters in session.downloads.letters(folder, places):
            verdicts += [letter.decision(spam_filter).verdict for _, letter in letters]
    return verdicts


def _overturned(session: AccountSession, folder: Folder, due: list[Place]) -> tuple[int, int]:
    """Returns how many messages would leave the other class, and how many that has."""
    with suppress(NotTrainedError), read_samples(session.job.directory) as store:
        samples = [store.find(session.state.tracked_at(place).id) for place in due]
        changed = sum(bool(it and it.label != folder.label) for it in samples)
        return changed, store.counts()[folder.label == "ham"]
    return 0, 0


def _is_most_of_junk(session: AccountSession, folder: Folder, due: list[Place]) -> bool:
    left = sum(session.state.count(junk.wire) for junk in session.layout.having(Role.JUNK))
    return folder.label == "ham" and len(due) >= _MOST_OF_JUNK and len(due) > left
