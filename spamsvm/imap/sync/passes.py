"""One pass over an account: look, learn from the user's moves, judge, move, and learn the rest."""

from collections.abc import Callable, Iterable
from functools import partial
from threading import Lock

from spamsvm.imap.setup.passwords import password_of
from spamsvm.imap.sync import judging, moving, state, teaching
from spamsvm.imap.sync.changes import follow_settings, note_sent, survey
from spamsvm.imap.sync.session import AccountSession, Job
from spamsvm.imap.sync.who_moved import trace
from spamsvm.imap.wire.connection import Connection
from spamsvm.imap.wire.folders import Folder, Role

_URGENT = (Role.SENT, Role.JUNK, Role.INBOX)
_OTHERS = (Role.UNSURE, Role.OWN, Role.TRASH)


def sync(job: Job) -> None:
    """Makes one whole pass."""
    with state.opened(job.directory, job.account, dry_run=job.dry_run) as known, connect(job) as it:
        whole_pass(AccountSession(job, known, it, Lock()), judge_inbox=job.judge_inbox)


def connect(job: Job) -> Connection:
    return Connection(job.account, partial(password_of, job.account))


def whole_pass(session: AccountSession, *, judge_inbox: bool = False) -> None:
    session.unreadable.clear()
    _begin(session)
    _survey_all(session)
    teaching.learn_folders(session, only_backlog=True)
    if judge_inbox:
        judging.ask_for_old_mail(session)
    _act(session, session.layout.having(*teaching.LEARNED_ROLES))
    teaching.learn_folders(session)
    session.state.set_fact("urgent", False)
    session.state.expire()
    session.state.commit()
    session.report.sum_up(session.job.dry_run)
    if session.model() is None:
        session.report.say_once(
            "Nothing is judged until the filter has learned both good mail and spam. "
            "It learns from the spam in Junk, and from the good mail that you read or file."
        )


def quick_pass(session: AccountSession, *, everywhere: bool) -> None:
    """Deals with new mail and corrections. It looks beyond the inbox and Junk only on need."""
    _begin(session)
    has_any_left = _survey(session, session.layout.having(*_URGENT))
    _act(session, session.layout.having(Role.JUNK, Role.INBOX))
    if everywhere or has_any_left:
        session.layout = session.connection.layout()
        _begin(session)
        _survey(session, session.layout.having(*_URGENT, *_OTHERS))
        _act(session, session.layout.having(*teaching.LEARNED_ROLES))
    session.report.sum_up(session.job.dry_run)


def _begin(session: AccountSession) -> None:
    session.begin_pass()
    for problem in session.layout.problems:
        session.report.problem(problem)
    follow_settings(session)
    with session.step():
        moving.finish_moves(session)


def _survey_all(session: AccountSession) -> None:
    # Without CONDSTORE, a folder's counts do not show that a message was marked deleted.
    _survey(
        session, session.layout.having(*_URGENT), closely=not session.connection.can("CONDSTORE")
    )
    _survey(session, session.layout.having(*_OTHERS))
    session.state.set_fact("surveyed", True)
    session.state.commit()


def _survey(session: AccountSession, folders: Iterable[Folder], *, closely: bool = False) -> bool:
    """Returns whether any message has left one of the folders."""
    has_any_left = False
    for folder in folders:
        with session.step():
            has_any_left |= survey(session, folder, closely=closely)
            note_sent(session, folder)
    return has_any_left


def _act(session: AccountSession, folders: list[Folder]) -> None:
    _in_each(session, folders, trace)
    _in_each(session, folders, teaching.correct)
    with session.step():
        judging.judge_all(session)
    targets = moving.targets(session)
    with session.step():
        moving.move_all(session)
    _survey(session, targets)  # the filter's own moves arrive, and are known as such
    _in_each(session, targets, trace)


def _in_each(
    session: AccountSession, folders: list[Folder], work: Callable[[AccountSession, Folder], None]
) -> None:
    for folder in folders:
        with session.step():
            work(session, folder)
