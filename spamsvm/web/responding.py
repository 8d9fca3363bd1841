"""What the views share: reading a request, showing a page, and going back with a word."""

import re
from typing import Any

from flask import flash, g, get_flashed_messages, redirect, request, url_for
from werkzeug.wrappers import Response

from spamsvm.pages.templating import environment

PAGE_SIZE = 40
_TEMPLATES = environment(__package__)
_OWN_PATH = re.compile(r"/(?:\w[\w/]*)?(?:\?[!-~]*)?")
_LARGEST = 10**12


def page(name: str, **facts: Any) -> str:
    here = request.full_path.rstrip("?")
    notes = get_flashed_messages() if g.viewer else []
    shared = {"url_for": url_for, "g": g, "request": request, "here": here, "notes": notes}
    return _TEMPLATES.get_template(f"{name}.html").render(shared | facts)


def back_with(text: str, *, step: int = 0, is_problem: bool = False) -> Response:
    """Returns to the page that the form was on. With a `step`, that offers to take it back."""
    flash({"text": text, "step": step, "is_problem": is_problem})  # type: ignore[arg-type]
    path = request.form.get("back", "")
    return redirect(request.script_root + (path if _OWN_PATH.fullmatch(path) else "/"), 303)


def whole_number(text: str) -> int:
    if not 0 <= (number := int(text)) <= _LARGEST:
        raise ValueError(text)
    return number
