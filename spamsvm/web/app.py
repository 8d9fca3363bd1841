"""Puts the page together, and serves it."""

import logging
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from flask import Flask, request
from waitress import create_server
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from spamsvm.actions import links
from spamsvm.errors import SpamSVMError
from spamsvm.imap.supervisor import Supervisor
from spamsvm.pages.words import sentence
from spamsvm.web.account_views import accounts
from spamsvm.web.auth import auth
from spamsvm.web.health_views import health
from spamsvm.web.mail_views import mail
from spamsvm.web.responding import back_with, page
from spamsvm.web.sender_views import senders

LOOPBACK = "127.0.0.1"
_LARGEST_FORM = 4 << 20  # a list's form names each of its messages
_RETRY_SECONDS = 10


class Options(NamedTuple):
    config: str
    host: str
    port: int
    public_url: str | None
    watch: bool  # whether to filter all the accounts too


def make_app(supervisor: Supervisor, address: str) -> Flask:
    """`address` is the one that people open, such as https://mail.example.org/spam."""
    app = Flask(__package__)
    app.config.update(
        SUPERVISOR=supervisor,
        ADDRESS=address,
        MAX_CONTENT_LENGTH=_LARGEST_FORM,
        MAX_FORM_MEMORY_SIZE=_LARGEST_FORM,
        # Flask's own cookie only carries a sentence from one page to the next.
        SECRET_KEY=os.urandom(32),
        SESSION_COOKIE_NAME="spamsvm-note",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=address.startswith("https:"),
    )
    for part in (auth, mail, senders, health, accounts):
        app.register_blueprint(part)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(SpamSVMError, _failure)
    return app


def serve(
    directory: str, options: Options, on_ready: Callable[[str], None], warn: Callable[[str], None]
) -> None:
    """Calls `on_ready` with the link, and then serves until the process is stopped."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    public = (options.public_url or "").rstrip("/")
    with Supervisor(directory, options.config, options.watch, warn) as supervisor:
        app = make_app(supervisor, public)
        server = _listening(app, options, urlsplit(public).path, warn)
        address = app.config["ADDRESS"] = public or f"http://{LOOPBACK}:{server.effective_port}"
        with links.serving_at(directory, address):
            on_ready(links.link(directory, address=address) or "")
            server.run()


def _listening(app: Flask, options: Options, prefix: str, warn: Callable[[str], None]) -> Any:
    """With --watch, a port that is taken must not stop the filtering."""
    has_warned = False
    while True:
        try:
            return create_server(
                app,
                host=options.host,
                port=options.port,
                ident="spamsvm",
                url_prefix=prefix,
                max_request_body_size=_LARGEST_FORM,
                inbuf_overflow=_LARGEST_FORM,  # so that no password goes to a temporary file
            )
        except OSError as error:
            problem = (
                f"cannot listen on port {options.port} ({error.strerror}); if the page is running "
                "already, 'spamsvm web --link' prints its link, and otherwise choose another --port"
            )
            if not options.watch:
                raise SpamSVMError(problem) from error
            if not has_warned:
                warn(problem)
            has_warned = True
            time.sleep(_RETRY_SECONDS)


def _refusal(error: HTTPException) -> tuple[str, int]:
    return page("refusal", text=error.description), error.code or 500


def _failure(error: SpamSVMError) -> Response | tuple[str, int]:
    text = sentence(str(error)[:600])
    if request.method == "POST":
        return back_with(text, is_problem=True)
    return page("refusal", text=text), 503
