"""The rules for senders."""

from flask import Blueprint, abort, g, request
from werkzeug.wrappers import Response

from spamsvm.actions import senders as ruling
from spamsvm.mail.contacts import addresses_listed
from spamsvm.web.responding import back_with, page, whole_number

senders = Blueprint("senders", __name__)

_PAGE_SIZE = 100
_DONE = {"allow": "Allowed", "block": "Blocked", "remove": "Removed the rule for"}


@senders.get("/senders")
def rules() -> str:
    user, text = g.viewer.user, request.args.get("text", "").strip().lower()
    by_user = {user: ruling.rules(g.directory, user)} if user else ruling.rules_of_all(g.directory)
    rows = [(name, rule) for name, own in by_user.items() for rule in own if text in rule.sender]
    rows.sort(key=lambda row: row[1].since, reverse=True)
    start = request.args.get("skip", 0, whole_number)
    end = start + _PAGE_SIZE
    return page(
        "senders",
        rows=rows[start:end],
        text=text,
        total=len(rows),
        next_skip=end if rows[end:] else None,
    )


@senders.post("/senders")
def change() -> Response:
    if (verb := request.form.get("rule", "")) not in _DONE:
        abort(400)
    if not (given := addresses_listed(request.form.get("sender", "").encode())):
        return back_with("Type an address, or @ and a domain.", is_problem=True)
    user = g.viewer.user or request.form.get("user", "")
    done = ruling.set_rules(g.directory, None if verb == "remove" else verb, given, user=user)
    first, *others = done.changed or done.unchanged
    text = f"{_DONE[verb]} {first[:120]}{f' and {len(others):,} more' * bool(others)}."
    return back_with(text, step=done.step if done.changed and user == g.viewer.teaches else 0)
