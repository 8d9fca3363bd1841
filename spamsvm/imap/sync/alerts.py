"""Tells the user when an account has not been served for some hours, and when it is again.

The account's `alert_command` is run, and each inbox that still works gets a mail.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import NamedTuple

from spamsvm.decision.exemptions import sealed
from spamsvm.errors import SpamSVMError
from spamsvm.imap.setup.accounts import write_file
from spamsvm.imap.state.files import state_paths
from spamsvm.imap.sync.session import AccountSession, Job
from spamsvm.text import printable

_HOUR = 3600
_COMMAND_SECONDS = 60


class Outage(NamedTuple):
    """An account's latest run of failures."""

    account: str
    since: float
    latest: float  # failure
    seconds: float = 0  # of trying in vain, which leaves out most of the time that it was asleep
    problem: str = ""
    is_announced: bool = False
    ended: float = 0

    def text(self) -> tuple[str, str]:
        """Returns a subject and a body."""
        since = time.strftime("%d %B, %H:%M", time.localtime(self.since)).lstrip("0")
        if self.ended:
            subject = f"Your spam filter works again for {self.account}"
            body = f"It could not serve the account from {since} until now. It has caught up."
        else:
            subject = f"Your spam filter has stopped working for {self.account}"
            body = (
                f"Since {since}, spam has stayed in that account's inbox. No mail is lost, and "
                f"the filter keeps trying. The cause: {self.problem}."
            )
        return printable(subject), printable(body)


_unsaved: dict[str, Outage] = {}  # by the state's path; a full disk is an outage too


def seconds_failing(job: Job) -> float:
    outage = _outage_at(job.state_path)
    return outage.seconds if outage and not outage.ended else 0


def note_failure(job: Job, problem: str) -> None:
    now, outage = time.time(), _outage_at(job.state_path)
    if not outage or outage.ended:
        outage = Outage(job.account.name, now, now)
    seconds = outage.seconds + min(max(now - outage.latest, 0), _HOUR)
    outage = outage._replace(latest=now, seconds=seconds, problem=problem)
    is_due = seconds >= job.account.alert_hours * _HOUR and not outage.is_announced
    _keep(job, outage := outage._replace(is_announced=outage.is_announced or is_due))
    if is_due:
        _run_command(job, outage)


def note_success(job: Job) -> None:
    if not job.dry_run and (outage := _outage_at(job.state_path)) and not outage.ended:
        _keep(job, outage := outage._replace(ended=time.time()))
        if outage.is_announced:
            _run_command(job, outage)


def deliver_news(session: AccountSession) -> None:
    """Puts the news of any account's outage in this inbox."""
    job = session.job
    if job.dry_run:
        return
    told: dict[str, list[float]] = json.loads(session.state.fact("alerts") or "{}")
    for outage in filter(None, map(_outage_at, state_paths(job.directory))):
        news, earlier = [outage.since, outage.ended], told.get(outage.account, [])
        was_told_of_start = earlier[:1] == news[:1] or outage.account == job.account.name
        if outage.is_announced and news != earlier and (was_told_of_start or not outage.ended):
            with session.step():
                session.connection.append(session.layout.inbox, _as_mail(job, outage))
                told[outage.account] = news
                session.state.set_fact("alerts", json.dumps(told))


def _outage_at(state_path: str) -> Outage | None:
    if state_path in _unsaved:
        return _unsaved[state_path]
    with suppress(OSError, ValueError, TypeError), open(f"{state_path}.outage", "rb") as file:
        return Outage(**json.load(file))
    return None


def _keep(job: Job, outage: Outage) -> None:
    """It has a file of its own, since the state may be what is broken."""
    _unsaved[job.state_path] = outage
    if not job.dry_run:
        with suppress(SpamSVMError):
            write_file(f"{job.state_path}.outage", json.dumps(outage._asdict()).encode())
            del _unsaved[job.state_path]


def _run_command(job: Job, outage: Outage) -> None:
    """The text may quote the server, so it never becomes a part of the command."""
    if job.dry_run or not job.account.alert_command:
        return
    subject, body = outage.text()
    variables = {"SPAMSVM_SUBJECT": subject, "SPAMSVM_TEXT": body}
    try:
        subprocess.run(
            job.account.alert_command,
            shell=True,
            input=f"{subject}. {body}\n".encode(),
            env=os.environ | variables,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        job.report.warn("the alert_command failed; run it by hand to see why")


def _as_mail(job: Job, outage: Outage) -> bytes:
    """It is sealed as the digest is, so the filter neither judges nor learns it."""
    mail = EmailMessage()
    mail["From"] = "Spam filter <spamsvm@localhost>"
    mail["Subject"], body = outage.text()
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain="spamsvm.invalid")
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(f"{body}\n\n'spamsvm doctor' tells how it is now.\n", cte="quoted-printable")
    return sealed(mail.as_bytes(), job.directory)
