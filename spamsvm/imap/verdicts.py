"""Tells the history, and the user, what was done with a message."""

from spamsvm.imap.state import Known
from spamsvm.imap.visit import Visit
from spamsvm.model.verdict import judgement
from spamsvm.store import history

_LONGEST_SHOWN = 80


def record_verdict(
    visit: Visit, known: Known, raw: bytes, action: str, *, aloud: bool = False
) -> None:
    model, job = visit.model(), visit.job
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
