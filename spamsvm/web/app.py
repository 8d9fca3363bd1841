"""Puts the page together, and serves it."""

import logging
import os
from collections.abc import Callable
from urllib.parse import urlsplit

from flask import Flask, request
from waitress import create_server
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from spamsvm.actions import links
from spamsvm.errors import SpamSVMError
from spamsvm.web.auth import auth
from spamsvm.web.health_views import health
from spamsvm.web.mail_views import mail
from spamsvm.web.responding import back_with, page
from spamsvm.web.sender_views import senders

_LOOPBACK = "127.0.0.1"
_LARGEST_FORM = 256 << 10


def make_app(directory: str, address: str) -> Flask:
    """`address` is the one that people open, such as https://mail.example.org/spam."""
    app = Flask(__package__)
    app.config.update(
        DIRECTORY=directory,
        ADDRESS=address,
        MAX_CONTENT_LENGTH=_LARGEST_FORM,
        # Flask's own cookie only carries a sentence from one page to the next.
        SECRET_KEY=os.urandom(32),
        SESSION_COOKIE_NAME="spamsvm-note",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=address.startswith("https:"),
    )
    for part in (auth, mail, senders, health):
        app.register_blueprint(part)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(SpamSVMError, _failure)
    return app


def serve(
    directory: str, port: int, public_url: str | None, on_ready: Callable[[str], None]
) -> None:
    """Calls `on_ready` with the link, and then serves until the process is stopped."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    public = (public_url or "").rstrip("/")
    app, parts = make_app(directory, public), urlsplit(public)
    try:
        server = create_server(
            app,
            host=_LOOPBACK,
            port=port,
            ident="spamsvm",
            url_prefix=parts.path,
            max_request_body_size=_LARGEST_FORM,
        )
    except OSError as error:
        raise SpamSVMError(
            f"cannot listen on port {port} ({error.strerror}); if the page is running already, "
            "'spamsvm web --link' prints its link, and otherwise choose another --port"
        ) from error
    app.config["ADDRESS"] = public or f"http://{_LOOPBACK}:{server.effective_port}"
    links.note_served_at(directory, app.config["ADDRESS"])
    on_ready(links.link(directory) or "")
    server.run()


def _refusal(error: HTTPException) -> tuple[str, int]:
    return page("refusal", text=error.description), error.code or 500


def _failure(error: SpamSVMError) -> Response | tuple[str, int]:
    text = f"{str(error)[:1].upper()}{str(error)[1:600]}."
    return (
        back_with(text, is_problem=True)
        if request.method == "POST"
        else (page("refusal", text=text), 503)
    )
