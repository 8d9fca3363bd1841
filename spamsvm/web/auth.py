"""Lets in only the holder of a link, and only a form of our own changes anything."""

import hmac
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, current_app, g, redirect, request
from werkzeug.wrappers import Response as BaseResponse

from spamsvm.actions import links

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
def let_in() -> BaseResponse | None:
    g.viewer = None
    g.directory, address = current_app.config["DIRECTORY"], urlsplit(current_app.config["ADDRESS"])
    # Any port, as behind SSH; but no other name, which a hostile site could point at this machine.
    if urlsplit(f"//{request.host}").hostname not in (*_LOOPBACK, address.hostname):
        abort(400, "This page is not served under that name. Behind a proxy, use --public-url.")
    if request.endpoint == "static":
        return None
    cookie = f"spamsvm-{address.port or 0}"  # cookies know no ports
    token = request.args.get("key") or request.cookies.get(cookie, "")
    if not (viewer := links.viewer_with(g.directory, token)):
        abort(403, _NO_KEY)
    if "key" in request.args:
        response = redirect(f"{request.script_root}/", 303)
        is_secure = address.scheme == "https"
        response.set_cookie(
            cookie,
            token,
            _YEAR,
            path=f"{request.script_root}/",
            secure=is_secure,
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
def guard(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def require_owner() -> None:
    if g.viewer.user:
        abort(403, "Only the administrator can change that.")
