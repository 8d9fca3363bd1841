"""Is it working?"""

from flask import Blueprint, g, request
from werkzeug.wrappers import Response

from spamsvm.actions import campaigns
from spamsvm.actions import health as checking
from spamsvm.imap import status
from spamsvm.web.auth import require_owner
from spamsvm.web.responding import back_with, page, whole_number

health = Blueprint("health", __name__)


@health.get("/health")
def overview() -> str:
    is_owner = not g.viewer.user
    return page(
        "health",
        readiness=checking.readiness_of(g.directory),
        accounts=status.statuses(g.directory) if is_owner else [],
        campaigns=campaigns.campaigns(g.directory) if is_owner else [],
        mail=checking.mail_by_day(g.directory, g.viewer),
        corrections=checking.corrections_by_day(g.directory, g.viewer),
        cautions=checking.cautions(g.directory) if is_owner else [],
    )


@health.post("/caution")
def set_caution() -> Response:
    require_owner()
    checking.set_caution(g.directory, request.form.get("ham_loss", 0.0, float))
    return back_with("Saved. It holds for all new mail.")


@health.post("/campaigns")
def take_back() -> Response:
    require_owner()
    campaigns.take_back(g.directory, request.form.get("campaign", 0, whole_number))
    return back_with("Taken back. It is still spam for the users who junked it.")
