"""A message's links, for showing to a person."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from unicodedata import category, normalize

from spamsvm.features import _native
from spamsvm.mail.contents import contents_of
from spamsvm.mail.message import Message
from spamsvm.mail.sender import in_ascii

_MOST_LINKS = 200
_IN_TEXT = re.compile(rb"(?i)\b(?:https?://|www\.)[^\s\"<>)\]]{1,4000}")


class Link(NamedTuple):
    text: str | None  # None for a form
    target: str  # where it leads once the known wrappers are taken off
    host: str  # empty if it leads to no website


def links_in(message: Message) -> list[Link]:
    links = []
    for shown, written in islice(_written_links(message), _MOST_LINKS):
        text = None if shown is None else " ".join(_as_text(shown).split())
        target = _as_text(_native.known_target(written))
        links.append(Link(text, target, host_of(target)))
    return list(dict.fromkeys(links))


def host_of(link: str) -> str:
    """Returns the host as a browser asks the DNS for it, so that look-alike letters show."""
    host = normalize("NFKC", _as_text(_native.website_of(link.encode()))).replace("\u3002", ".")
    visible = "".join(char for char in host if category(char) != "Cf")
    return in_ascii(visible)


def _written_links(message: Message) -> Iterator[tuple[bytes | None, bytes]]:
    contents = contents_of(message)
    for is_html, text in contents.letter + contents.notices + contents.fallback + contents.attached:
        if is_html:
            yield from _native.links_of_page(text, _MOST_LINKS)
        else:
            yield from ((link[0].rstrip(b".,;"),) * 2 for link in _IN_TEXT.finditer(text))


def _as_text(utf8: bytes) -> str:
    return utf8.decode(errors="replace")
