"""Is it working?"""

from contextlib import suppress

from flask import Blueprint, g, request
from werkzeug.wrappers import Response

from spamsvm import checks
from spamsvm.actions import campaigns
from spamsvm.actions import health as figures
from spamsvm.errors import ModelError, SpamSVMError
from spamsvm.imap import progress
from spamsvm.imap.status import AccountStatus
from spamsvm.store import history_queries
from spamsvm.web.auth import require_owner
from spamsvm.web.responding import back_with, page, whole_number

health = Blueprint("health", __name__)


@health.get("/health")
def overview() -> str:
    is_owner = g.viewer.is_owner
    judging, *others = checks.all_checks(g.directory, g.config)
    judging = next(iter(checks.troubles_of(g.directory, g.viewer.account)), judging)
    accounts: list[AccountStatus] = []
    with suppress(SpamSVMError):  # a check names the cause
        accounts = checks.account_statuses(g.directory, g.config) if is_owner else []
    mail, last = [], None
    with suppress(ModelError):
        mail = figures.mail_by_day(g.directory, g.viewer)
        last = history_queries.last_time(g.directory, g.viewer.mail)
    corrections = []
    with suppress(ModelError):
        corrections = figures.corrections_by_day(g.directory, g.viewer)
    return page(
        "health",
        judging=judging,
        is_unknown=judging.finding == checks.UNKNOWN,
        failing=[it for it in others if not it.ok] if is_owner else [],
        passing=[it for it in others if it.ok] if is_owner else [],
        last=last,
        readiness=figures.readiness_of(g.directory),
        accounts=[
            (it, checks.account_check(it), progress.current(g.directory, it.account))
            for it in accounts
        ],
        is_temporary=not g.supervisor.watches_all and g.supervisor.is_running,
        campaigns=campaigns.campaigns(g.directory) if is_owner and corrections else [],
        mail=mail,
        corrections=corrections,
        cautions=figures.cautions(g.directory) if is_owner else [],
    )


@health.post("/caution")
def set_caution() -> Response:
    require_owner()
    figures.set_caution(g.directory, request.form.get("ham_loss", 0.0, float))
    return back_with("Saved. It holds for all new mail.")


@health.post("/campaigns")
def take_back() -> Response:
    require_owner()
    campaigns.take_back(g.directory, request.form.get("campaign", 0, whole_number))
    return back_with("Taken back. It is still spam for the users who junked it.")
