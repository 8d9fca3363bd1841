"""Makes mail's text safe to show: it must stay text in a terminal, a log or a table."""

import re

# Control characters, line separators and direction marks.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def readable(text: str) -> str:
    """Returns the text with U+FFFD for each byte that was not UTF-8."""
    return (
        text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="replace")
    )


def without_controls(text: str, mark: str = "?") -> str:
    """Returns the text with `mark` for each character that could steer a terminal or end a line."""
    return _CONTROLS.sub(mark, text)


def printable(text: str) -> str:
    """Returns the text as it can be shown on one line of any output."""
    return without_controls(readable(text), "\ufffd")
