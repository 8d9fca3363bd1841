"""After a correction or a rule, judges again the recent mail that nobody has touched.

Junking one copy of a campaign so clears the others, and a rescue brings back its like.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from spamsvm.decision.decide import Decision
from spamsvm.decision.filter import Filter
from spamsvm.errors import NotTrainedError
from spamsvm.features.minhash import first_near_copy, sketch_of
from spamsvm.imap.state.rows import REJUDGED, Place, Task, Tracked
from spamsvm.imap.sync.downloads import Download
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.message import Message
from spamsvm.mail.sender import read_sender
from spamsvm.store.observations import Evidence, PlacedBy
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.undo_log import DECISIONS

_RECENT_SECONDS = 14 * 86_400
_MOST_MESSAGES = 500  # of each folder, the latest
_MOST_CORRECTIONS = 100
_UNTOUCHED = ("UNSEEN", "UNANSWERED", "UNFLAGGED", "UNDELETED")


class _Change(NamedTuple):
    """What the user has told the filter since the last time."""

    corrected: dict[str, list[Message]]  # by label
    has_rules: bool  # it may have made or removed one
    is_undo: bool

    def bears_on(self, letter: Download, label: str) -> bool:
        """Whether a message with this new label is from the same sender, or is a near-copy."""
        corrected, sender = self.corrected[label], read_sender(letter.header).mailbox
        if sender and any(read_sender(it.header).mailbox == sender for it in corrected):
            return True
        sketches = enumerate(map(sketch_of, corrected))
        return first_near_copy(sketch_of(letter.layers[0]), sketches) is not None


def rejudge(session: AccountSession) -> None:
    """Makes the moves due. Each message goes to Junk so at most once, and comes back once."""
    state, change = session.state, None
    if not (spam_filter := session.filter()):
        return
    with suppress(NotTrainedError), read_samples(session.job.directory) as store:
        step = max((it.step for it in store.undo_log.steps() if it.command in DECISIONS), default=0)
        before, epoch = state.fact("rejudged step"), store.epoch()
        is_undo = state.fact("rejudged epoch") not in (None, epoch) and store.is_epoch_of_undo()
        if before is not None and (step > before or is_undo):
            change = _change_since(store, before, is_undo)
        state.set_fact("rejudged step", step)
        state.set_fact("rejudged epoch", epoch)
    if not change:
        return
    for folder in session.layout.having(Role.INBOX, Role.UNSURE, Role.JUNK):
        for place, tracked, letter in _candidates(session, folder, change):
            _rejudge(session, spam_filter, change, folder, place, tracked, letter)


def _change_since(store: Store, step: int, is_undo: bool) -> _Change:
    steps = [it for it in store.undo_log.steps() if it.step > step and it.command in DECISIONS]
    corrected: dict[str, list[Message]] = {"ham": [], "spam": []}
    samples = store.learned_since(min(it.time for it in steps)) if steps else []
    for sample in [it for it in samples if it.origin == "correction"][-_MOST_CORRECTIONS:]:
        if raw := store.message(sample.number):
            corrected[sample.label].append(Message(raw))
    return _Change(corrected, any(it.command == "senders" for it in steps), is_undo)


def _candidates(
    session: AccountSession, folder: Folder, change: _Change
) -> Iterator[tuple[Place, Tracked, Download]]:
    state, is_junk = session.state, folder.role is Role.JUNK
    is_news = change.has_rules or bool(change.corrected["ham" if is_junk else "spam"])
    is_news |= change.is_undo and is_junk  # what was taken back may have junked later mail too
    oldest, found = time.time() - _RECENT_SECONDS, {}
    for place in state.latest(folder.wire, _MOST_MESSAGES) if is_news or change.is_undo else ():
        tracked = state.tracked(place.key)
        if not tracked or place.task not in (None, Task.RECORD) or tracked.folder != folder.wire:
            continue
        # In Junk, only what the filter put there is its to take back.
        may_move = (PlacedBy.FILTER,) if is_junk else set(PlacedBy) - {PlacedBy.USER}
        if tracked.placed_by not in may_move or state.is_rescued(tracked.id):
            continue
        is_recent = max(place.arrived, tracked.first_seen if tracked.verdict else 0) > oldest
        if (change.is_undo and tracked.rejudged_from) or (is_news and is_recent):
            found[place.uid] = place
    if found:
        untouched = session.connection.search(folder, *_UNTOUCHED, "UID", f"{min(found)}:*")
        places = [found[uid] for uid in sorted(found.keys() & untouched)]
        for batch in session.downloads.letters(folder, places):
            yield from ((place, state.tracked_at(place), letter) for place, letter in batch)


def _rejudge(
    session: AccountSession,
    spam_filter: Filter,
    change: _Change,
    folder: Folder,
    place: Place,
    tracked: Tracked,
    letter: Download,
) -> None:
    decision, layout = letter.decision(spam_filter), session.layout
    is_junk = folder.role is Role.JUNK
    if (decision.verdict == "spam") == is_junk:
        return
    origin: str | None = folder.wire
    if change.is_undo and tracked.rejudged_from:
        target = layout.folders.get(tracked.rejudged_from)
        if is_junk:  # what goes back to Junk may come out again with the next `undo`
            origin = None
    elif is_junk:
        is_wanted = decision.verdict == "ham" or change.has_rules or change.bears_on(letter, "ham")
        is_unsure = decision.verdict == "unsure"
        target = (is_unsure and layout.unsure or layout.inbox) if is_wanted else None
    else:
        has_been_junked = _is_junk(session, tracked.rejudged_from)
        is_unwanted = not has_been_junked and _follows(change, decision, tracked, letter)
        target = layout.junk if is_unwanted and not _was_read(session, tracked) else None
    if target:
        changes = {"verdict": decision.verdict, "score": decision.score, "rejudged_from": origin}
        session.state.track(tracked, **changes)
        session.state.assign(place, Task.MOVE, target=target.wire, since=None, reason=REJUDGED)


def _follows(change: _Change, decision: Decision, tracked: Tracked, letter: Download) -> bool:
    """Mail from before the first pass has no earlier verdict to tell that the change matters."""
    if tracked.verdict in ("ham", "unsure") or (change.has_rules and decision.cause == "blocked"):
        return True
    return change.bears_on(letter, "spam")


def _was_read(session: AccountSession, tracked: Tracked) -> bool:
    """People mark mail unread again, to come back to it."""
    with read_samples(session.job.directory) as store:
        sample = store.find(tracked.id)
    return bool(sample and sample.label == "ham" and sample.evidence != Evidence.REGULAR)


def _is_junk(session: AccountSession, wire: str | None) -> bool:
    folder = session.layout.folders.get(wire or "")
    return bool(folder and folder.role is Role.JUNK)
