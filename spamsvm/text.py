"""Makes mail's text safe to show: it must stay text in a terminal, a log or a table."""

import re

# Control characters, line separators and direction marks.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Letters with a stroke have no accent to take off. The marks at the end are dropped.
_FOR_SEARCH = str.maketrans("øłđħı", "oldhi", "'\"`‘’‚‛ʼ′“”„«»‹›")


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


def for_search(text: str) -> str:
    """Returns the text without case, accents and quotation marks, so that none need be typed."""
    if not text.isascii():
        from unicodedata import combining, normalize

        text = "".join(
            char for char in normalize("NFKD", text.replace("\xb4", "")) if not combining(char)
        )
    return text.casefold().translate(_FOR_SEARCH)


def in_unicode(address: str) -> str:
    """Returns an address or a host with its xn-- labels decoded."""

    def decoded(label: re.Match[str]) -> str:
        try:
            return label[1].encode().decode("punycode")
        except UnicodeError:
            return label[0]

    if "xn--" not in address:
        return address
    local, at, host = address.rpartition("@")
    return local + at + re.sub(r"(?<![^.])xn--([a-z0-9-]{1,59})(?![^.])", decoded, host)
