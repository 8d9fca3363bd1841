"""Judges the mail in the inbox, and decides where each message is to go."""

from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.imap.folders import Folder
from spamsvm.imap.moving import HANDLED
from spamsvm.imap.state import Known, Place, Task
from spamsvm.imap.verdicts import record_verdict
from spamsvm.imap.visit import Visit, message_ids_in
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.model import Model
from spamsvm.model.sorter import Sorter, read_sorter
from spamsvm.model.verdict import judge

UNSURE_KEYWORD = "$Unsure"


def ask_for_old_mail(visit: Visit) -> None:
    """Has the mail judged that is already in the inbox."""
    state = visit.state
    for place in state.latest(visit.layout.inbox.wire, visit.job.account.limit):
        if place.key and place.task in (None, Task.WEIGH, Task.VOUCH):
            state.assign(place, Task.JUDGE_OLD)
    state.commit()


def judge_all(visit: Visit) -> None:
    inbox, state, model = visit.layout.inbox, visit.state, visit.model()
    due = state.due(inbox.wire, Task.JUDGE, Task.JUDGE_OLD)
    if not due:
        return
    sorter = _sorter(visit)
    for batch in visit.mail(inbox, due):
        flags = visit.connection.flags(inbox, [place.uid for place, _ in batch])
        for place, raw in batch:
            is_handled = bool(flags.get(place.uid, HANDLED) & HANDLED)
            if model:
                _judge(visit, model, sorter, place, raw, is_handled)
            else:
                state.assign(place, Task.WEIGH)
            state.commit()


def _sorter(visit: Visit) -> Sorter | None:
    try:
        return read_sorter(visit.job.directory) if visit.layout.sortable else None
    except NotTrainedError:
        visit.report.say_once("Sorting starts once two of your own folders hold mail.")
    except ModelError as error:
        visit.report.problem(str(error))
    return None


def _judge(
    visit: Visit, model: Model, sorter: Sorter | None, place: Place, raw: bytes, is_handled: bool
) -> None:
    state, layout, message = visit.state, visit.layout, unwrapped(raw)
    verdict, score, *_ = judge(model, raw)
    known = state.known_at(place)._replace(verdict=verdict, score=score)
    state.put_known(known)
    reason = "you had dealt with it" if is_handled else _reason_to_stay(visit, known, message)
    if reason:
        _leave(visit, place, raw, f"left in the inbox: {reason}", aloud=verdict == "spam")
    elif verdict == "spam":
        state.assign(place, Task.MOVE, target=None, since=None)
    elif target := layout.unsure if verdict == "unsure" else _sorted(visit, sorter, place, message):
        state.assign(place, Task.MOVE, target=target.wire, since=None)
    elif verdict == "unsure":
        _leave(visit, place, raw, _mark_unsure(visit, place), aloud=True)
    else:
        _leave(visit, place, raw, "left in the inbox", aloud=False)


def _reason_to_stay(visit: Visit, known: Known, message: Message) -> str | None:
    if known.placed_by_user or visit.state.is_rescued(known.id):
        return "you had put it there"
    fields = map(message.header.raw, (b"in-reply-to", b"references"))
    if visit.state.has_sent(each for field in fields for each in message_ids_in(field)):
        return "it answers mail that you sent"
    return None


def _sorted(visit: Visit, sorter: Sorter | None, place: Place, message: Message) -> Folder | None:
    if sorter is None or place.task != Task.JUDGE:
        return None
    guess = sorter.guess(message)
    return visit.layout.sortable.get(guess.folder) if guess.sure else None


def _mark_unsure(visit: Visit, place: Place) -> str:
    """Returns the action for the history."""
    with visit.step():
        if not visit.job.dry_run:
            visit.connection.add_keyword(visit.layout.inbox, place.uid, UNSURE_KEYWORD)
        return f"marked {UNSURE_KEYWORD}"
    return "left in the inbox"


def _leave(visit: Visit, place: Place, raw: bytes, action: str, *, aloud: bool) -> None:
    record_verdict(visit, visit.state.known_at(place), raw, action, aloud=aloud)
    visit.state.assign(place, Task.WEIGH)
