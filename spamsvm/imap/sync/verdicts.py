"""Tells the history, and the user, what was done with a message."""

from contextlib import suppress

from spamsvm.errors import NotTrainedError
from spamsvm.imap.state.rows import Tracked
from spamsvm.imap.sync.letters import Letter
from spamsvm.imap.sync.session import AccountSession
from spamsvm.store import history
from spamsvm.store.samples import reading

_LONGEST_SHOWN = 80


def record_verdict(
    session: AccountSession, tracked: Tracked, letter: Letter, action: str, *, aloud: bool = False
) -> None:
    spam_filter, job = session.filter(), session.job
    if spam_filter is None or tracked.verdict is None or tracked.score is None:
        return
    # A move that had to wait was decided by the filter as it was then.
    decision = letter.decision(spam_filter)._replace(verdict=tracked.verdict, score=tracked.score)
    entry = history.entry_for(decision, action, model=spam_filter.model)
    if not job.dry_run and not _is_forgotten(job.directory, entry.id):
        history.record(job.directory, [entry], history.READER_SECONDS)
    if aloud:
        subject, sender = entry.subject[:_LONGEST_SHOWN], entry.sender[:_LONGEST_SHOWN]
        done = f"would be {action}" if job.dry_run else action
        job.report.say(f'{tracked.verdict}, {done}: "{subject}" from {sender}')


def _is_forgotten(directory: str, identity: str) -> bool:
    with suppress(NotTrainedError), reading(directory) as store:
        return identity in store.forgotten()
    return False
