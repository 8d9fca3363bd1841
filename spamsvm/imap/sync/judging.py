"""Judges new mail, and decides where each message is to go.

Mail that the provider or a rule delivers past the inbox is judged too. Its verdict says what it may
teach, and finds the good mail that the provider junked.
"""

import os
from collections.abc import Callable
from contextlib import suppress

from spamsvm.decision.decide import Decision
from spamsvm.decision.filter import Filter
from spamsvm.decision.senders import is_vouched_for
from spamsvm.decision.warnings import is_fraud
from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import FROM_FRIEND, OLD, Place, Task, Tracked
from spamsvm.imap.sync.downloads import Download
from spamsvm.imap.sync.moving import HANDLED, record_verdict
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.wire.folders import Folder
from spamsvm.mail.mailboxes.marks import SEEN
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.sender import message_ids_in
from spamsvm.model.directory import SENDERS
from spamsvm.model.senders import read_book
from spamsvm.store.history import PROBABLY_WANTED
from spamsvm.store.observations import PlacedBy
from spamsvm.store.samples import read_samples

UNSURE_KEYWORD, PHISHING_KEYWORD = "$Unsure", "$Phishing"

_LEFT = "left in the inbox"
# Spam that the model misses is what it most needs to learn, and seldom scores so little.
_PLAINLY_HAM = -0.7
_VOUCHING = ("allowed", "correspondent", "reply")
_FRIENDS = {"reply": "it answers mail that you sent", "correspondent": "you wrote to its sender"}


def ask_for_old_mail(session: AccountSession) -> None:
    """Has the mail judged that is already in the inbox, except what the user rescued."""
    state = session.state
    for place in state.latest(session.layout.inbox.wire, session.job.account.limit):
        tracked = state.tracked(place.key)
        if tracked and not tracked.was_moved and place.task in (None, Task.RECORD):
            state.assign(place, Task.JUDGE, reason=OLD)
    state.commit()


def judge(session: AccountSession, folder: Folder) -> None:
    state = session.state
    if not (due := state.due(folder.wire, Task.JUDGE)):
        return
    if not (spam_filter := session.filter()):
        # What is known to be from a friend waits for the filter, since Junk would make it spam.
        unsuspected = (it for it in due if it.reason != FROM_FRIEND)
        state.put_places(place._replace(task=Task.RECORD) for place in unsuspected)
    elif folder.role is Role.INBOX:
        _judge_inbox(session, spam_filter, due)
    else:
        _judge_elsewhere(session, spam_filter, folder, due)


def friends_test(directory: str) -> Callable[[Download], bool]:
    """Returns whether a message's sender vouches for it. That needs no model."""
    with suppress(NotTrainedError), read_samples(directory) as store:
        if book := read_book(os.path.join(directory, SENDERS)):
            settings = store.settings()
            return lambda letter: is_vouched_for(letter.header, [book], settings)
    return lambda _: False


def _judge_inbox(session: AccountSession, spam_filter: Filter, due: list[Place]) -> None:
    inbox, state = session.layout.inbox, session.state
    if isinstance(spam_filter.sorter_problem, NotTrainedError):
        session.report.say_once("Sorting starts once two of your own folders hold mail.")
    elif spam_filter.sorter_problem:
        session.report.problem(str(spam_filter.sorter_problem))
    for batch in session.downloads.letters(inbox, due):
        flags = session.connection.flags(inbox, [place.uid for place, _ in batch])
        for place, letter in batch:
            is_handled = bool(flags.get(place.uid, HANDLED) & HANDLED)
            _judge(session, spam_filter, place, letter, is_handled)
            state.commit()


def _judge(
    session: AccountSession, spam_filter: Filter, place: Place, letter: Download, is_handled: bool
) -> None:
    state, decision = session.state, letter.decision(spam_filter)
    verdict = decision.verdict
    if decision.cause == "digest":
        state.assign(place, None)
        return
    tracked = state.track(state.tracked_at(place), verdict=verdict, score=decision.score)
    state.count_today({verdict: 1})
    _mark_if_fraud(session, session.layout.inbox, place, decision)
    reason = "you had dealt with it" if is_handled else _reason_to_stay(session, tracked, decision)
    if reason:
        action = f"{_LEFT}: {reason}"
    elif (target := _target(session, place, decision)) or verdict == "spam":
        state.assign(place, Task.MOVE, target=target and target.wire, since=None)
        return
    else:
        action = _mark_unsure(session, place) if verdict == "unsure" else _LEFT
    record_verdict(session, tracked, letter, action, aloud=verdict != "ham")
    state.assign(place, Task.RECORD, recorded=None)


def _reason_to_stay(session: AccountSession, tracked: Tracked, decision: Decision) -> str | None:
    if tracked.placed_by == PlacedBy.USER or session.state.is_rescued(tracked.id):
        return "you had put it there"
    if decision.verdict == "ham":
        return None
    answered = message_ids_in(decision.message.header, b"in-reply-to", b"references")
    is_old_reply = decision.cause == "model" and session.state.was_sent_long_ago(answered)
    return _FRIENDS.get("reply" if is_old_reply else decision.cause)


def _target(session: AccountSession, place: Place, decision: Decision) -> Folder | None:
    """Old mail is not sorted: the user has left it in the inbox."""
    if decision.verdict == "unsure":
        return session.layout.unsure
    return session.layout.sortable.get(decision.folder or "") if place.reason != OLD else None


def _mark_if_fraud(
    session: AccountSession, folder: Folder, place: Place, decision: Decision
) -> None:
    """Mail programs then show a warning. The keyword goes along when the message is moved."""
    if is_fraud(decision.warnings) and not session.job.dry_run:
        session.connection.add_keyword(folder, place.uid, PHISHING_KEYWORD)


def _mark_unsure(session: AccountSession, place: Place) -> str:
    """Returns the action for the history."""
    inbox = session.layout.inbox
    if session.job.dry_run or session.connection.add_keyword(inbox, place.uid, UNSURE_KEYWORD):
        return f"marked {UNSURE_KEYWORD}"
    return _LEFT


def _judge_elsewhere(
    session: AccountSession, spam_filter: Filter, folder: Folder, due: list[Place]
) -> None:
    state = session.state
    for batch in session.downloads.letters(folder, due):
        for place, letter in batch:
            decision = letter.decision(spam_filter)
            tracked = state.tracked_at(place)
            tracked = state.track(tracked, verdict=decision.verdict, score=decision.score)
            _mark_if_fraud(session, folder, place, decision)
            if folder.role is Role.JUNK and _is_wanted(decision):
                _rescue(session, folder, place, tracked, letter)
            else:
                state.assign(place, Task.RECORD, recorded=None)
        state.commit()


def _is_wanted(decision: Decision) -> bool:
    if decision.cause != "model":
        return decision.verdict == "ham" or decision.cause in _VOUCHING
    return decision.verdict == "ham" and decision.score <= _PLAINLY_HAM


def _rescue(
    session: AccountSession, junk: Folder, place: Place, tracked: Tracked, letter: Download
) -> None:
    """What the user has read is not lost, and they may have put it there between two passes."""
    state = session.state
    is_read = SEEN in session.connection.flags(junk, [place.uid]).get(place.uid, [SEEN])
    is_new = tracked.placed_by == PlacedBy.DELIVERY
    state.count_today({"probably_wanted": not is_read})
    if session.job.account.rescue and is_new and not is_read:
        state.assign(place, Task.MOVE, target=session.layout.inbox.wire, since=None)
        return
    if not is_read:
        record_verdict(session, tracked, letter, PROBABLY_WANTED, aloud=True)
    state.track(tracked, is_declined=True)
    state.assign(place, None)
