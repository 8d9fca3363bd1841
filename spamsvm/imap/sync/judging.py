"""Judges the mail in the inbox, and decides where each message is to go."""

from spamsvm.decision.decide import Decision
from spamsvm.decision.filter import Filter
from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import Place, Task, Tracked
from spamsvm.imap.sync.letters import Letter
from spamsvm.imap.sync.moving import HANDLED
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.verdicts import record_verdict
from spamsvm.imap.wire.folders import Folder
from spamsvm.learning.evidence.rule import PlacedBy
from spamsvm.mail.sender import message_ids_in

UNSURE_KEYWORD = "$Unsure"

_LEFT = "left in the inbox"
_FRIENDS = {"reply": "it answers mail that you sent", "correspondent": "you wrote to its sender"}


def ask_for_old_mail(session: AccountSession) -> None:
    """Has the mail judged that is already in the inbox."""
    state = session.state
    for place in state.latest(session.layout.inbox.wire, session.job.account.limit):
        if place.key and place.task in (None, Task.WEIGH, Task.VOUCH):
            state.assign(place, Task.JUDGE_OLD)
    state.commit()


def judge_all(session: AccountSession) -> None:
    inbox, state = session.layout.inbox, session.state
    if not (due := state.due(inbox.wire, Task.JUDGE, Task.JUDGE_OLD)):
        return
    if not (spam_filter := session.filter()):
        state.put_places(place._replace(task=Task.WEIGH) for place in due)
        return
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
    session: AccountSession, spam_filter: Filter, place: Place, letter: Letter, is_handled: bool
) -> None:
    state, decision = session.state, letter.decision(spam_filter)
    verdict = decision.verdict
    if decision.cause == "digest":
        state.assign(place, None)
        return
    tracked = state.track(state.tracked_at(place), verdict=verdict, score=decision.score)
    state.count_today({verdict: 1})
    reason = "you had dealt with it" if is_handled else _reason_to_stay(session, tracked, decision)
    if reason:
        action = f"{_LEFT}: {reason}"
    elif (target := _target(session, place, decision)) or verdict == "spam":
        state.assign(place, Task.MOVE, target=target and target.wire, since=None)
        return
    else:
        action = _mark_unsure(session, place) if verdict == "unsure" else _LEFT
    record_verdict(session, tracked, letter, action, aloud=verdict != "ham")
    state.assign(place, Task.WEIGH)


def _reason_to_stay(session: AccountSession, tracked: Tracked, decision: Decision) -> str | None:
    if tracked.placed_by == PlacedBy.USER.name or session.state.is_rescued(tracked.id):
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
    return session.layout.sortable.get(decision.folder or "") if place.task == Task.JUDGE else None


def _mark_unsure(session: AccountSession, place: Place) -> str:
    """Returns the action for the history."""
    inbox = session.layout.inbox
    if session.job.dry_run or session.connection.add_keyword(inbox, place.uid, UNSURE_KEYWORD):
        return f"marked {UNSURE_KEYWORD}"
    return _LEFT
