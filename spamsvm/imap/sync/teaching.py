"""Teaches the filter: corrections and sent mail at once, and other mail by the evidence."""

from spamsvm.actions.learn import learn
from spamsvm.actions.senders import note_sent
from spamsvm.actions.train import train
from spamsvm.imap.errors import UnreachableError
from spamsvm.imap.state.rows import Task
from spamsvm.imap.sync import confirmations
from spamsvm.imap.sync.lessons import Lessons, found_at
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.weighing import read_backlog, weigh_waiting
from spamsvm.imap.wire.folders import LEARNED_ROLES, Folder
from spamsvm.learning.evidence.batch import Batch
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.sender import header_of
from spamsvm.store.samples import Evidence

_SENT_AT_ONCE = 2000


def learn_sent(session: AccountSession, folder: Folder) -> None:
    """Notes whom the user wrote to. A header that cannot be had keeps its task."""
    state, job = session.state, session.job
    due = state.due(folder.wire, Task.NOTE_SENT)
    for start in range(0, len(due), _SENT_AT_ONCE):
        places = due[start : start + _SENT_AT_ONCE]
        headers = session.connection.headers(folder, [place.uid for place in places])
        if headers and not job.dry_run:
            note_sent(job.directory, list(map(header_of, headers.values())), job.report)
        state.put_places(place._replace(task=None) for place in places if place.uid in headers)
        state.commit()


def correct(session: AccountSession, folder: Folder) -> None:
    """Teaches the user's moves into this folder that are corrections."""
    state, job, label = session.state, session.job, folder.label
    if not state.due(folder.wire, Task.CORRECT, Task.CONFIRMED):
        return
    confirmations.vet(session, folder)
    if confirmations.is_shut(state, folder):
        return
    confirmations.hold_if_sweeping(session, folder)
    due = state.due(folder.wire, Task.CORRECT, Task.CONFIRMED)
    for batch in session.downloads.letters(folder, due):
        mail = [found_at(session, folder, *pair) for pair in batch if pair[1].kept.strip()]
        if mail and not job.dry_run:
            done = learn(
                job.directory, label, mail, confirmed=True, jobs=job.jobs, progress=job.report
            )
            job.report.tell_of_rules(done.rules)
        for place, _ in batch:
            state.track(state.tracked_at(place), taught=Evidence.FIRM, is_corrected=True)
            state.assign(place, Task.WEIGH if folder.role is Role.OWN else None)
        state.count_today({"corrected": len(mail)})
        state.commit()
        job.report.counts[f"corrected {label}"] += len(mail)


def learn_folders(session: AccountSession, *, only_backlog: bool = False) -> None:
    """Learns all mail for which there is evidence by now, and fits the model if that is due."""
    lessons = Lessons(session)
    try:
        for folder in session.layout.having(*LEARNED_ROLES):
            with session.step():
                if _may_teach(session, folder, lessons):
                    read_backlog(session, folder, lessons)
                    if not only_backlog:
                        weigh_waiting(session, folder, lessons)
    except UnreachableError:  # a server that throttles must not make each pass start over
        lessons.store()
        raise
    lessons.store()
    if session.state.fact("unfitted"):
        refit(session)


def refit(session: AccountSession) -> None:
    job = session.job
    if not job.dry_run:
        # With a batch, even an empty one, only what is out of date is fitted.
        with job.report.stage("fitting the filter"):
            done = train(job.directory, [Batch("ham", [])], {}, jobs=job.jobs, progress=job.report)
        if done.outlook and session.state.fact("ready") != done.ready:
            job.report.outlook = done.outlook
            session.state.set_fact("ready", done.ready)
    session.state.set_fact("unfitted", False)
    session.state.commit()


def _may_teach(session: AccountSession, folder: Folder, lessons: Lessons) -> bool:
    """A folder of the user's is first looked at by what Junk and the other folders have taught."""
    if confirmations.needs_vetting(session, folder):
        if not (session.filter() and confirmations.can_judge_by(session.job.directory)):
            lessons.store()
            if session.state.fact("unfitted") and confirmations.can_judge_by(session.job.directory):
                refit(session)
        confirmations.vet(session, folder)
    return not confirmations.is_shut(session.state, folder)
