"""Judges the mail that is delivered past the inbox: into Junk by the provider, or by a rule.

The verdict says what the message may teach, and finds the good mail that the provider lost.
"""

import os
from collections.abc import Callable
from contextlib import suppress

from spamsvm.decision.decide import Decision
from spamsvm.decision.senders import is_vouched_for
from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import Place, Task, Tracked
from spamsvm.imap.sync.letters import Letter
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.verdicts import record_verdict
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.rule import PlacedBy
from spamsvm.mail.mailboxes.marks import SEEN
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.model.directory import SENDERS
from spamsvm.model.senders import read_book
from spamsvm.store.history import PROBABLY_WANTED
from spamsvm.store.samples import reading

# Spam that the model misses is what it most needs to learn, and seldom scores so little.
_PLAINLY_HAM = -0.7
_VOUCHING = ("allowed", "correspondent", "reply")


def screen(session: AccountSession, folder: Folder) -> None:
    state = session.state
    due = state.due(folder.wire, Task.SCREEN)
    if not due or not (spam_filter := session.filter()):
        return
    for batch in session.downloads.letters(folder, due):
        for place, letter in batch:
            decision = letter.decision(spam_filter)
            tracked = state.track(
                state.tracked_at(place), verdict=decision.verdict, score=decision.score
            )
            if folder.role is Role.JUNK and _is_wanted(decision):
                _rescue(session, folder, place, tracked, letter)
            else:
                state.assign(place, Task.WEIGH)
        state.commit()


def friends_test(directory: str) -> Callable[[Letter], bool]:
    """Returns whether a message's sender vouches for it. That needs no model."""
    with suppress(NotTrainedError), reading(directory) as store:
        if book := read_book(os.path.join(directory, SENDERS)):
            settings = store.settings()
            return lambda letter: is_vouched_for(letter.header, [book], settings)
    return lambda _: False


def _is_wanted(decision: Decision) -> bool:
    if decision.cause != "model":
        return decision.verdict == "ham" or decision.cause in _VOUCHING
    return decision.verdict == "ham" and decision.score <= _PLAINLY_HAM


def _rescue(
    session: AccountSession, junk: Folder, place: Place, tracked: Tracked, letter: Letter
) -> None:
    """What the user has read is not lost, and they may have put it there between two passes."""
    state = session.state
    is_read = SEEN in session.connection.flags(junk, [place.uid]).get(place.uid, [SEEN])
    is_new = tracked.placed_by == PlacedBy.DELIVERY.name
    state.count_today({"probably_wanted": not is_read})
    if session.job.account.rescue and is_new and not is_read:
        state.assign(place, Task.MOVE, target=session.layout.inbox.wire, since=None)
        return
    if not is_read:
        record_verdict(session, tracked, letter, PROBABLY_WANTED, aloud=True)
    state.track(tracked, is_declined=True)
    state.assign(place, None)
