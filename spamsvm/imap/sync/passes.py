"""One pass over an account. Its three parts meet only in the account's state.

`changes` and `arrivals` find what has changed, and who changed it. `recording` tells the samples.
`judging` and `rejudging` say where mail is to go, and `moving` takes it there.
"""

import os
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from threading import Lock

from spamsvm.errors import SpamSVMError
from spamsvm.imap.errors import BusyError, UnclearLoginError
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.setup.secrets import read_secret
from spamsvm.imap.state import database
from spamsvm.imap.state.command_queue import queued_commands
from spamsvm.imap.state.database import State
from spamsvm.imap.state.rows import TAKEN_BACK, Task
from spamsvm.imap.sync import alerts, confirmations, judging, moving, recording
from spamsvm.imap.sync.arrivals import identify_arrivals
from spamsvm.imap.sync.changes import follow_settings, scan, with_news
from spamsvm.imap.sync.digesting import deliver_digest
from spamsvm.imap.sync.recorder import refit
from spamsvm.imap.sync.rejudging import rejudge
from spamsvm.imap.sync.session import AccountSession, Job
from spamsvm.imap.wire.connection import Connection
from spamsvm.imap.wire.folders import LEARNED_ROLES, Folder
from spamsvm.imap.wire.refusals import NOT_CONNECTED, is_not_connected
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.model.readiness import NO_SPAM

_URGENT = (Role.SENT, Role.JUNK, Role.INBOX)
_SHORT_PAUSE = 30  # `sync` sits it out
_PASSING_SECONDS = 1800


def sync(job: Job) -> None:
    """Makes one whole pass."""
    lock = nullcontext() if job.dry_run else database.locked(job.directory, job.account)
    with lock, connected(job, Lock(), _SHORT_PAUSE) as session:
        whole_pass(session, judge_inbox=job.judge_inbox)


@contextmanager
def connected(job: Job, moving: Lock, patience: float) -> Iterator[AccountSession]:
    """Keeps a pause that the server asked for, from run to run, and notes what goes wrong."""
    try:
        with database.opened(job.state_path, as_copy=job.dry_run) as state:
            state.set_fact("name", job.account.name)
            state.commit()
            if (left := (state.fact("paused until") or 0) - time.time()) > patience:
                raise BusyError(f"for {left / 60:.0f} min more", left)
            time.sleep(max(left, 0))
            with (
                _noting_problems(job, state),
                Connection(job.account, partial(_secret_of, job.account)) as connection,
            ):
                yield AccountSession(job, state, connection, moving)
    except Exception as error:
        alerts.note_failure(job, problem_in_words(error))
        raise


def problem_in_words(error: Exception) -> str:
    if isinstance(error, SpamSVMError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}; check the free space and the permissions"
    # The error's own text might quote mail or a secret.
    place = traceback.extract_tb(error.__traceback__)[-1]
    fault = f"{type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}"
    return f"spamsvm met a fault of its own ({fault}); no mail is lost, and please report it"


@contextmanager
def _noting_problems(job: Job, state: State) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        has_lasted = is_not_connected(error) and alerts.seconds_failing(job) > _PASSING_SECONDS
        problem = UnclearLoginError(NOT_CONNECTED) if has_lasted else error
        state.rollback()
        state.set_fact("problem", problem_in_words(problem))
        if isinstance(problem, BusyError):
            state.set_fact("paused until", time.time() + problem.seconds)
        state.commit()
        if has_lasted:
            raise problem from None
        raise


def whole_pass(session: AccountSession, *, judge_inbox: bool = False) -> None:
    session.downloads.unreadable.clear()
    if (spam_filter := session.filter()) and spam_filter.model.is_old:
        refit(session)  # an upgrade brings the address book, without which there are no warnings
    _begin(session)
    # Without CONDSTORE, a folder's counts do not show that a message was marked deleted.
    is_complete = _scan_all(session, closely=not session.connection.can("CONDSTORE"))
    session.state.set_fact("surveyed", True)
    recording.record_folders(session, only_backlog=True)
    if judge_inbox:
        judging.ask_for_old_mail(session)
    _act(session, session.layout.having(*LEARNED_ROLES))
    recording.record_folders(session)
    with session.step():
        deliver_digest(session)
    session.state.set_fact("urgent", False)
    session.state.expire()
    has_outlook = bool(session.report.outlook)
    _end(session, has_seen_all=is_complete)
    if (spam_filter := session.filter()) is None:
        session.report.say_once(
            "Nothing is judged until the filter has learned some good mail. It learns from the "
            "good mail that you read or file, and from the spam in Junk."
        )
    elif not spam_filter.model.summary.spam and not has_outlook:
        session.report.say_once(NO_SPAM)


def quick_pass(session: AccountSession, *, everywhere: bool) -> bool:
    """Deals with new mail and corrections. It looks beyond the inbox and Junk only on need.

    Returns whether mail has come that other folders may have a copy of.
    """
    _begin(session)
    has_any_come, has_any_left = _scan(session, session.layout.having(*_URGENT))
    # A command needs a look at all folders, and overrules a move that the user made before it.
    if not (everywhere and queued_commands(session.job.state_path)):
        _act(session, session.layout.having(Role.JUNK, Role.INBOX), takes_commands=False)
    is_complete = False
    if everywhere or has_any_left:
        earlier, session.layout = session.layout, session.connection.layout(session.job.account)
        session.report.withdraw(set(earlier.problems) - set(session.layout.problems))
        _settle_in(session)
        is_complete = _scan_all(session)
        _act(session, session.layout.having(*LEARNED_ROLES))
    _end(session, has_seen_all=is_complete)
    return (has_any_come or has_any_left or everywhere) and not is_complete


def _secret_of(account: Account) -> str:
    if not account.client_id:
        return read_secret(account)
    from spamsvm.imap.setup.oauth import access_token

    return access_token(account)


def _begin(session: AccountSession) -> None:
    session.begin_pass()
    _settle_in(session)
    recording.record_anew_if_lost(session)


def _take_commands(session: AccountSession) -> None:
    state = session.state
    for path, command in queued_commands(session.job.state_path).items():
        if command.verb in ("confirm", "dismiss"):
            for hold in state.holds():
                if hold.id in command.ids:
                    confirmations.answer(state, hold, command.verb == "confirm")
        else:
            for tracked in (it for identity in command.ids for it in state.tracked_as(identity)):
                if command.verb.startswith("back"):
                    moving.request_return(session, tracked, command.verb.partition(" ")[2])
                else:
                    moving.request_move(session, tracked, command.verb)
        state.commit()
        if not session.job.dry_run:
            os.unlink(path)


def _settle_in(session: AccountSession) -> None:
    for problem in session.layout.problems:
        session.report.problem(problem)
    follow_settings(session)
    moving.finish_moves(session)


def _end(session: AccountSession, *, has_seen_all: bool) -> None:
    state, report = session.state, session.report
    confirmations.remind(session)
    if has_seen_all:
        state.set_fact("looked", session.began)
    state.set_fact("last pass", time.time())
    state.set_fact("problem", next(iter(report.problems), None))
    state.commit()
    is_stuck = report.problems and (not session.layout.junk or state.due_anywhere(Task.MOVE))
    if is_stuck:
        alerts.note_failure(session.job, report.problems[0])
    else:
        alerts.note_success(session.job)
    alerts.deliver_news(session)
    report.sum_up(session.job.dry_run)


def _scan_all(session: AccountSession, *, closely: bool = False) -> bool:
    """Returns False if mail came meanwhile, of which some folders may have shown only a label."""
    listed = session.layout.listed()
    _scan(session, (it for it in listed if it.role in _URGENT), closely=closely)
    others = with_news(session, [it for it in listed if it.role not in _URGENT])
    has_any_come, _ = _scan(session, others)
    return not (has_any_come and _scan(session, [session.layout.inbox])[0])


def _scan(
    session: AccountSession, folders: Iterable[Folder], *, closely: bool = False
) -> tuple[bool, bool]:
    """Returns whether mail has come to one of the folders, and whether any has left one."""
    changes = []
    for folder in folders:
        with session.step():
            changes.append(scan(session, folder, closely=closely))
            recording.record_sent(session, folder)
    return any(come for come, _ in changes), any(left for _, left in changes)


def _act(session: AccountSession, folders: list[Folder], *, takes_commands: bool = True) -> None:
    _in_each(session, folders, identify_arrivals)
    if takes_commands:  # only now is it known where their mail lies
        _take_commands(session)
    _in_each(session, folders, recording.record_corrections)
    if any(it.reason == TAKEN_BACK for it in session.state.due_anywhere(Task.MOVE)):
        _move(session)  # so that it is judged again where it belongs
    with session.step():
        rejudge(session)
    _in_each(session, folders, judging.judge)
    _move(session)


def _move(session: AccountSession) -> None:
    targets = moving.targets(session)
    moving.move_all(session)
    _scan(session, targets)  # the filter's own moves arrive, and are known as such
    _in_each(session, targets, identify_arrivals)


def _in_each(
    session: AccountSession, folders: list[Folder], work: Callable[[AccountSession, Folder], None]
) -> None:
    for folder in folders:
        with session.step():
            work(session, folder)
