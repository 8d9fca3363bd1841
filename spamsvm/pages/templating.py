"""Sets Jinja up so that whatever a template prints stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from spamsvm.pages import words
from spamsvm.text import in_unicode, printable


def environment(package: str) -> Environment:
    """Takes the package that has the `templates`."""
    made = Environment(
        loader=PackageLoader(package),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals["words"] = words
    made.filters |= {"in_unicode": in_unicode, "thousands": "{:,}".format}
    return made


def _harmless(value: Any) -> Any:
    """Direction marks could turn the page's own words around."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(map(printable, value.expandtabs().replace("\r", "").split("\n")))
