"""Authentication by the secret in a link, and the defence against forged requests."""

import hmac
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, current_app, g, redirect, request
from werkzeug.wrappers import Response as BaseResponse

from spamsvm.actions import links
from spamsvm.web.responding import page

auth = Blueprint("auth", __name__)

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_YEAR = 365 * 86_400
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_NO_KEY = (
    "This page opens only with its link, and a link can expire. Use the one in your latest digest, "
    "or the one that 'spamsvm web --link' prints."
)


@auth.before_app_request
def authenticate() -> BaseResponse | None:
    g.viewer = None
    g.supervisor, address = (
        current_app.config["SUPERVISOR"],
        urlsplit(current_app.config["ADDRESS"]),
    )
    g.directory, g.config = g.supervisor.directory, g.supervisor.config
    # Any port, as behind SSH; but no other name, which a hostile site could point at this machine.
    if urlsplit(f"//{request.host}").hostname not in (*_LOOPBACK, address.hostname):
        abort(400, "This page is not served under that name. Behind a proxy, use --public-url.")
    if request.endpoint == "static":
        return None
    g.cookie = f"spamsvm-{address.port or 0}"  # a browser sends a host's cookies to all its ports
    held = request.cookies.get(g.cookie, "")
    token = request.args.get("key") or held
    if not (viewer := links.viewer_with(g.directory, token)):
        abort(403, _NO_KEY)
    if "key" in request.args:
        response = redirect(f"{request.script_root}/", 303)
        # The owner who opens the link in their own digest stays the owner.
        if viewer.user or links.viewer_with(g.directory, held) != links.OWNER:
            response.set_cookie(
                g.cookie,
                token,
                _YEAR,
                path=f"{request.script_root}/",
                secure=address.scheme == "https",
                httponly=True,
                samesite="Lax",
            )
        return response
    g.viewer, g.form_token = viewer, links.form_token(token)
    given = request.form.get("token", "").encode()
    if request.method == "POST" and not hmac.compare_digest(given, g.form_token.encode()):
        abort(403, "That form was not from this page, or is out of date. Nothing was changed.")
    return None


@auth.after_app_request
def add_security_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


@auth.post("/sign-out")
def sign_out() -> Response:
    g.viewer = None
    text = "This browser has forgotten the link. Open the link again to come back."
    response = Response(page("refusal", title="Signed out", text=text))
    response.delete_cookie(g.cookie, path=f"{request.script_root}/")
    return response


def require_owner() -> None:
    if not g.viewer.is_owner:
        abort(403, "Only the administrator can change that.")
