"""The text that a calendar shows of an invitation."""

import re

from icalendar.parser import Contentline

from spamsvm.mail import limits
from spamsvm.mail.mime.charsets import to_bytes, to_text
from spamsvm.mail.mime.tree import Part

_SHOWN_LINE = re.compile(
    r"^(?:SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL|CONFERENCE|X-ALT-DESC|ATTACH(?!.{0,200}BASE64))"
    r"[;:].*",
    re.IGNORECASE | re.MULTILINE,
)


def texts_of(part: Part) -> list[tuple[bool, bytes]]:
    """Returns each text in UTF-8, with whether it is HTML.

    Lines are parsed one by one, since a whole calendar is refused for one flaw in any of them.
    """
    # A fold can fall inside a character, so it is undone before the bytes are decoded.
    data = part.first(limits.ATTACHED_TEXT_BYTES).content().replace(b"\r\n", b"\n")
    unfolded = to_text(data.replace(b"\n ", b"").replace(b"\n\t", b""), part.charset)
    texts, room = [], limits.CALENDAR_CHARACTERS
    for match in _SHOWN_LINE.finditer(unfolded):
        if room <= 0:
            break
        line = match[0][:room]
        room -= max(len(line), 100)
        try:
            name, _parameters, value = Contentline(line).parts()  # type: ignore[no-untyped-call]
        except ValueError:
            name, _, value = line.partition(":")
        text = value.replace("\\n", "\n").replace("\\N", "\n")  # older releases leave these
        texts.append((name.upper() == "X-ALT-DESC", to_bytes(text)))
    return texts
