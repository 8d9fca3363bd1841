"""Puts the digest of what was junked or unsure in the inbox, as often as the account asks."""

import time

from spamsvm.imap.setup.accounts import DIGEST_DAYS
from spamsvm.imap.sync.session import AccountSession

_DAY = 86_400


def deliver_digest(session: AccountSession) -> None:
    """It carries a seal, by which the next pass knows it and leaves it alone."""
    job, now = session.job, time.time()
    period = DIGEST_DAYS[job.account.digest] * _DAY
    last = session.state.fact("digested")
    since = last if last and last <= now else now - period  # the clock may have been ahead
    if job.dry_run or not period or now - since < period:
        return
    from spamsvm.actions.links import Viewer
    from spamsvm.pages.digest import digest  # few passes need its templates

    user, viewer = job.account.user, Viewer("", account=job.account.name)
    if raw := digest(job.directory, viewer, since, to=user if "@" in user else ""):
        session.connection.append(session.layout.inbox, raw)
        session.state.set_fact("digested", now)
        session.report.say("Put the digest in the inbox.")
