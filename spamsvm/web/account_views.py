"""Adding, renewing, starting and removing an IMAP account."""

from flask import Blueprint, abort, current_app, flash, g, redirect, request, url_for
from werkzeug.wrappers import Response

from spamsvm.imap.setup.accounts import chosen_accounts
from spamsvm.imap.status import removable, remove_account
from spamsvm.pages.words import sentence
from spamsvm.web.account_setup import PageSetup
from spamsvm.web.responding import back_with, page, whole_number

accounts = Blueprint("accounts", __name__, url_prefix="/accounts")

# Nothing that runs a command or names a file can be set from the page.
_SETTINGS = ("host", "user", "client_id", "issuer")
_WAIT_SECONDS = 2


@accounts.before_request
def require_lasting_link() -> None:
    if not g.viewer.manages_accounts:
        abort(403, "Only the link that 'spamsvm web --link' prints can change the accounts.")


@accounts.get("/setup")
def show_setup() -> Response | str:
    if setup := _setup():
        setup.wait(_WAIT_SECONDS)
        if setup.saved:
            _end_setup()
            flash([f"{setup.saved} is set up, and the filter has started."])  # type: ignore[arg-type]
            return redirect(url_for("health.overview"), 303)
    return page("setup", setup=setup)


@accounts.post("/setup")
def begin_setup() -> Response:
    """Given only the name of an account that exists, it asks for a new secret."""
    _end_setup()
    typed = {key: request.form.get(key, "").strip()[:500] for key in ("address", *_SETTINGS)}
    settings = {key: typed[key] for key in _SETTINGS if typed[key]}
    current_app.extensions["setup"] = PageSetup(g.supervisor, typed["address"], settings)
    return redirect(url_for(".show_setup"), 303)


@accounts.post("/answer")
def answer() -> Response:
    if setup := _setup():
        setup.answer(request.form.get("question", 0, whole_number), request.form.get("answer", ""))
    return redirect(url_for(".show_setup"), 303)


@accounts.post("/cancel")
def cancel() -> Response:
    _end_setup()
    return redirect(url_for("health.overview"), 303)


@accounts.post("/start")
def start() -> Response:
    (account,) = chosen_accounts([request.form.get("account", "")], g.config)
    g.supervisor.start(account.name)
    return back_with(f"Started the filter for {account.name}.")


@accounts.post("/remove")
def remove() -> Response | str:
    account = removable(g.directory, g.config, request.form.get("account", ""))
    if "confirmed" not in request.form:
        return page("remove_account", account=account)
    warnings: list[str] = []
    with g.supervisor.paused():
        remove_account(g.directory, g.config, account.name, warnings.append)
    text = f"Removed {account.name}. If it had an app password, revoke that at your provider."
    return back_with(" ".join([text, *map(sentence, warnings)]))


def _setup() -> PageSetup | None:
    return current_app.extensions.get("setup")


def _end_setup() -> None:
    if setup := current_app.extensions.pop("setup", None):
        setup.cancel()
