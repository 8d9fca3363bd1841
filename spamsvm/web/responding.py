"""What the views share: reading a request, showing a page, and going back with a note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from flask import flash, g, get_flashed_messages, redirect, request, url_for
from markupsafe import Markup
from werkzeug.wrappers import Response

from spamsvm.actions import corrections
from spamsvm.checks import with_paths
from spamsvm.errors import ModelError
from spamsvm.pages.templating import environment
from spamsvm.text import printable

PAGE_SIZE = 40
_TEMPLATES = environment(__package__)
_OWN_PATH = re.compile(r"/(?:\w[\w/]*)?(?:\?[!-~]*)?")
_LARGEST = 10**12


class Offer(NamedTuple):
    """A button in a note, which changes the rule for a sender."""

    label: str
    verb: str
    sender: str
    user: str


class Note(NamedTuple):
    text: str
    is_problem: bool = False
    change: int = 0  # that its Undo takes back
    offers: Sequence[Offer] = ()


def page(name: str, *, note: Note | None = None, **facts: Any) -> str:
    here = back_path() if request.method == "POST" else request.full_path.rstrip("?")
    notes, recent = [note] if note else [], []
    if g.viewer:
        flashed: list[Any] = get_flashed_messages()
        notes = notes or [Note(*fields) for fields in flashed[-1:]]
        with suppress(ModelError):  # Status says what is wrong
            recent = corrections.recent(g.directory, g.viewer)
    shared = {"url_for": url_for, "g": g, "request": request, "advice": _advice}
    shared |= {"here": here, "notes": notes, "recent": recent}
    return _TEMPLATES.get_template(f"{name}.html").render(shared | facts)


def back_with(
    text: str,
    *,
    is_problem: bool = False,
    change: int = 0,
    offers: Sequence[Offer] = (),
    place: int = 0,
) -> Response:
    """Returns to the page that the form was on, at the row with this `place` in its list."""
    flash([text, is_problem, change, [list(it) for it in offers]])  # type: ignore[arg-type]
    place = place or request.form.get("place", 0, whole_number)
    return redirect(request.script_root + back_path() + (f"#at-{place}" if place else ""), 303)


def back_path() -> str:
    path = request.form.get("back", "")
    return path if _OWN_PATH.fullmatch(path) else "/"


def whole_number(text: str) -> int:
    if not 0 <= (number := int(text)) <= _LARGEST:
        raise ValueError(text)
    return number


def _advice(text: str) -> Markup:
    """Sets the commands in a text as code. For the owner they name the model directory."""
    if g.viewer and g.viewer.is_owner:
        text = with_paths(text, g.directory, g.config)
    pieces = enumerate(printable(text).split("`"))
    return Markup().join(Markup("<code>%s</code>") % it if at % 2 else it for at, it in pieces)
