"""The rules for senders."""

from flask import Blueprint, abort, g, request
from werkzeug.wrappers import Response

from spamsvm.actions import corrections, rule_list
from spamsvm.actions.senders import checked
from spamsvm.errors import SpamSVMError
from spamsvm.mail.contacts import addresses_listed
from spamsvm.pages.words import sentence
from spamsvm.web.responding import Note, back_with, page, whole_number

senders = Blueprint("senders", __name__)

_PAGE_SIZE = 100
_DONE = {"allow": "Allowed", "block": "Blocked", "remove": "Removed the rule for"}


@senders.get("/senders")
def rules(typed: str = "", note: Note | None = None) -> str:
    text = request.args.get("text", "")[:200].strip()
    rows = rule_list.listed(g.directory, g.viewer, text)
    last_page = max(0, len(rows) - 1) // _PAGE_SIZE * _PAGE_SIZE
    start = min(request.args.get("skip", 0, whole_number), last_page)
    end = start + _PAGE_SIZE
    return page(
        "senders",
        note=note,
        rows=rows[start:end],
        text=text,
        typed=typed,
        next_skip=end if rows[end:] else None,
    )


@senders.post("/senders")
def change() -> Response | str:
    """`typed` comes from the form in which a person writes, and `sender` from a button."""
    if (verb := request.form.get("rule", "")) not in _DONE:
        abort(400)
    typed = request.form.get("typed")
    try:
        if typed is None:
            return _change(verb, request.form.getlist("sender"))
        return _change(verb, addresses_listed(typed.encode()))
    except SpamSVMError as error:
        if typed is None:
            raise
        return rules(typed, Note(sentence(str(error)), is_problem=True))


def _change(verb: str, given: list[str]) -> Response | str:
    if not given:
        raise SpamSVMError("type an address, or @ and a domain")
    user = request.form.get("user", "")
    if verb == "block" and "confirmed" not in request.form:
        rule_list.require_in_reach(g.directory, g.viewer, given)
        if domains := [it for it in map(checked, given) if it.startswith("@")]:
            known = rule_list.people_known_at(g.directory, g.viewer, domains)
            return page("block_domain", domains=domains, known=known, given=given, user=user)
    (first, *others), number = corrections.change_rules(g.directory, g.viewer, verb, given, user)
    more = f" and {len(others):,} more" if others else ""
    if verb == "remove" and not number:
        return back_with(f"There is no rule for {first[:120]}{more}.")
    return back_with(f"{_DONE[verb]} {first[:120]}{more}.", change=number)
