"""One pass over an account: look, learn from the user's moves, judge, move, and learn the rest."""

from collections.abc import Callable, Iterable
from functools import partial
from threading import Lock

from spamsvm.imap import judging, moving, state, teaching
from spamsvm.imap.connection import Connection
from spamsvm.imap.folders import Folder, Role
from spamsvm.imap.passwords import password_of
from spamsvm.imap.survey import follow_settings, note_sent, survey
from spamsvm.imap.tracing import trace
from spamsvm.imap.visit import Job, Visit

_URGENT = (Role.SENT, Role.JUNK, Role.INBOX)
_OTHERS = (Role.UNSURE, Role.OWN, Role.TRASH)


def sync(job: Job) -> None:
    """Makes one whole pass."""
    with state.opened(job.directory, job.account, dry_run=job.dry_run) as known, connect(job) as it:
        whole_pass(Visit(job, known, it, Lock()), judge_inbox=job.judge_inbox)


def connect(job: Job) -> Connection:
    return Connection(job.account, partial(password_of, job.account))


def whole_pass(visit: Visit, *, judge_inbox: bool = False) -> None:
    visit.unreadable.clear()
    _begin(visit)
    _survey_all(visit)
    teaching.learn_folders(visit, only_backlog=True)
    if judge_inbox:
        judging.ask_for_old_mail(visit)
    _act(visit, visit.layout.having(*teaching.LEARNED_ROLES))
    teaching.learn_folders(visit)
    visit.state.set_fact("urgent", False)
    visit.state.expire()
    visit.state.commit()
    visit.report.sum_up(visit.job.dry_run)
    if visit.model() is None:
        visit.report.say_once(
            "Nothing is judged until the filter has learned both good mail and spam. "
            "It learns from the spam in Junk, and from the good mail that you read or file."
        )


def quick_pass(visit: Visit, *, everywhere: bool) -> None:
    """Deals with new mail and corrections. It looks beyond the inbox and Junk only on need."""
    _begin(visit)
    has_any_left = _survey(visit, visit.layout.having(*_URGENT))
    _act(visit, visit.layout.having(Role.JUNK, Role.INBOX))
    if everywhere or has_any_left:
        visit.layout = visit.connection.layout()
        _begin(visit)
        _survey(visit, visit.layout.having(*_URGENT, *_OTHERS))
        _act(visit, visit.layout.having(*teaching.LEARNED_ROLES))
    visit.report.sum_up(visit.job.dry_run)


def _begin(visit: Visit) -> None:
    visit.begin_pass()
    for problem in visit.layout.problems:
        visit.report.problem(problem)
    follow_settings(visit)
    with visit.step():
        moving.finish_moves(visit)


def _survey_all(visit: Visit) -> None:
    # Without CONDSTORE, a folder's counts do not show that a message was marked deleted.
    _survey(visit, visit.layout.having(*_URGENT), closely=not visit.connection.can("CONDSTORE"))
    _survey(visit, visit.layout.having(*_OTHERS))
    visit.state.set_fact("surveyed", True)
    visit.state.commit()


def _survey(visit: Visit, folders: Iterable[Folder], *, closely: bool = False) -> bool:
    """Returns whether any message has left one of the folders."""
    has_any_left = False
    for folder in folders:
        with visit.step():
            has_any_left |= survey(visit, folder, closely=closely)
            note_sent(visit, folder)
    return has_any_left


def _act(visit: Visit, folders: list[Folder]) -> None:
    _in_each(visit, folders, trace)
    _in_each(visit, folders, teaching.correct)
    with visit.step():
        judging.judge_all(visit)
    targets = moving.targets(visit)
    with visit.step():
        moving.move_all(visit)
    _survey(visit, targets)  # the filter's own moves arrive, and are known as such
    _in_each(visit, targets, trace)


def _in_each(visit: Visit, folders: list[Folder], work: Callable[[Visit, Folder], None]) -> None:
    for folder in folders:
        with visit.step():
            work(visit, folder)
