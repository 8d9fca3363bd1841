"""Judges the mail in the inbox, and decides where each message is to go."""

from spamsvm.decision.verdict import judge
from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.imap.sync.moving import HANDLED
from spamsvm.imap.sync.session import AccountSession, message_ids_in
from spamsvm.imap.sync.state import Known, Place, Task
from spamsvm.imap.sync.verdicts import record_verdict
from spamsvm.imap.wire.folders import Folder
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.model import Model
from spamsvm.model.sorter import Sorter, read_sorter

UNSURE_KEYWORD = "$Unsure"


def ask_for_old_mail(session: AccountSession) -> None:
    """Has the mail judged that is already in the inbox."""
    state = session.state
    for place in state.latest(session.layout.inbox.wire, session.job.account.limit):
        if place.key and place.task in (None, Task.WEIGH, Task.VOUCH):
            state.assign(place, Task.JUDGE_OLD)
    state.commit()


def judge_all(session: AccountSession) -> None:
    inbox, state, model = session.layout.inbox, session.state, session.model()
    due = state.due(inbox.wire, Task.JUDGE, Task.JUDGE_OLD)
    if not due:
        return
    sorter = _sorter(session)
    for batch in session.mail(inbox, due):
        flags = session.connection.flags(inbox, [place.uid for place, _ in batch])
        for place, raw in batch:
            is_handled = bool(flags.get(place.uid, HANDLED) & HANDLED)
            if model:
                _judge(session, model, sorter, place, raw, is_handled)
            else:
                state.assign(place, Task.WEIGH)
            state.commit()


def _sorter(session: AccountSession) -> Sorter | None:
    try:
        return read_sorter(session.job.directory) if session.layout.sortable else None
    except NotTrainedError:
        session.report.say_once("Sorting starts once two of your own folders hold mail.")
    except ModelError as error:
        session.report.problem(str(error))
    return None


def _judge(
    session: AccountSession,
    model: Model,
    sorter: Sorter | None,
    place: Place,
    raw: bytes,
    is_handled: bool,
) -> None:
    state, layout, message = session.state, session.layout, unwrapped(raw)
    verdict, score, *_ = judge(model, raw)
    known = state.known_at(place)._replace(verdict=verdict, score=score)
    state.put_known(known)
    reason = "you had dealt with it" if is_handled else _reason_to_stay(session, known, message)
    if reason:
        _leave(session, place, raw, f"left in the inbox: {reason}", aloud=verdict == "spam")
    elif verdict == "spam":
        state.assign(place, Task.MOVE, target=None, since=None)
    elif (
        target := layout.unsure if verdict == "unsure" else _sorted(session, sorter, place, message)
    ):
        state.assign(place, Task.MOVE, target=target.wire, since=None)
    elif verdict == "unsure":
        _leave(session, place, raw, _mark_unsure(session, place), aloud=True)
    else:
        _leave(session, place, raw, "left in the inbox", aloud=False)


def _reason_to_stay(session: AccountSession, known: Known, message: Message) -> str | None:
    if known.placed_by_user or session.state.is_rescued(known.id):
        return "you had put it there"
    fields = map(message.header.raw, (b"in-reply-to", b"references"))
    if session.state.has_sent(each for field in fields for each in message_ids_in(field)):
        return "it answers mail that you sent"
    return None


def _sorted(
    session: AccountSession, sorter: Sorter | None, place: Place, message: Message
) -> Folder | None:
    if sorter is None or place.task != Task.JUDGE:
        return None
    guess = sorter.guess(message)
    return session.layout.sortable.get(guess.folder) if guess.sure else None


def _mark_unsure(session: AccountSession, place: Place) -> str:
    """Returns the action for the history."""
    with session.step():
        if not session.job.dry_run:
            session.connection.add_keyword(session.layout.inbox, place.uid, UNSURE_KEYWORD)
        return f"marked {UNSURE_KEYWORD}"
    return "left in the inbox"


def _leave(session: AccountSession, place: Place, raw: bytes, action: str, *, aloud: bool) -> None:
    record_verdict(session, session.state.known_at(place), raw, action, aloud=aloud)
    session.state.assign(place, Task.WEIGH)
