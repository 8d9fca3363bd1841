"""A message's links, for showing to a person."""

import re
from collections.abc import Iterator
from itertools import islice

from spamsvm.features import _native
from spamsvm.mail.contents import contents_of
from spamsvm.mail.message import Message

_MOST_LINKS = 200
_IN_TEXT = re.compile(rb"(?i)\b(?:https?://|www\.)[^\s\"<>)\]]{1,4000}")


def links_in(message: Message) -> list[tuple[str, str]]:
    """Returns each link's text, and where it leads once the known wrappers are taken off."""
    return [
        (" ".join(_as_text(shown).split()), _as_text(_native.known_target(target)))
        for shown, target in dict.fromkeys(islice(_written_links(message), _MOST_LINKS))
    ]


def _written_links(message: Message) -> Iterator[tuple[bytes, bytes]]:
    contents = contents_of(message)
    for is_html, text in contents.letter + contents.notices + contents.fallback + contents.attached:
        if is_html:
            yield from _native.links_of_page(text, _MOST_LINKS)
        else:
            yield from ((link[0].rstrip(b".,;"),) * 2 for link in _IN_TEXT.finditer(text))


def _as_text(utf8: bytes) -> str:
    return utf8.decode(errors="replace")
