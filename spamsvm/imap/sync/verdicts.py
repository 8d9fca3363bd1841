"""Tells the history, and the user, what was done with a message."""

from spamsvm.decision.verdict import judgement
from spamsvm.imap.sync.session import AccountSession
from spamsvm.imap.sync.state import Known
from spamsvm.store import history

_LONGEST_SHOWN = 80


def record_verdict(
    session: AccountSession, known: Known, raw: bytes, action: str, *, aloud: bool = False
) -> None:
    model, job = session.model(), session.job
    if model is None or known.verdict is None or known.score is None:
        return
    judged = judgement(model, known.score)._replace(verdict=known.verdict)
    entry = history.entry_for(model, raw, judged, action)
    if not job.dry_run:
        history.record(job.directory, [entry])
    if aloud:
        subject, sender = entry.subject[:_LONGEST_SHOWN], entry.sender[:_LONGEST_SHOWN]
        done = f"would be {action}" if job.dry_run else action
        job.report.say(f'{known.verdict}, {done}: "{subject}" from {sender}')
