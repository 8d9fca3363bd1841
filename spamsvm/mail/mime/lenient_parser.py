"""Parses malformed MIME a second time, as forgivingly as a mail program does.

Stored identities depend on the strict parser in tree.py, so that one can never change.
"""

import re
from collections.abc import Iterator

from spamsvm.mail.mime import uuencoding
from spamsvm.mail.mime.header import Header
from spamsvm.mail.mime.tree import KNOWN_TYPE, UUENCODINGS, Parser, Part, is_encoded

_CONTENT_TYPE = b"content-type"
_HAS_TYPE = re.compile(rb"[\s\"']*+" + KNOWN_TYPE, re.IGNORECASE)
_TOKEN = re.compile(rb'\\.|["()]|[^\\"()]++|\\', re.DOTALL)
_SPACED_SLASH = re.compile(rb"\A([^;/\s]*+)\s*+/\s*+")
_QUOTED_PAIR = re.compile(rb"\\(.)", re.DOTALL)
_MOST_TYPES = 3
_MOST_TOKENS = 60
_BYTES_SEARCHED = 128 << 20


class LenientPart(Part):
    """A part that also knows uuencoding."""

    __slots__ = ()

    def content(self) -> bytes:
        if self.encoding in UUENCODINGS:
            return uuencoding.decoded(self.body)
        return super().content()


class LenientParser(Parser):
    """Takes the first Content-Type, and the first spelling of its boundary, that leads anywhere."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._search_left = _BYTES_SEARCHED
        self._boundaries: dict[Part, bytes] = {}

    def _new_part(self, header: Header, start: int, end: int, default_type: str) -> Part:
        written = header.all(_CONTENT_TYPE)
        for value in written[:_MOST_TYPES]:
            clean = _without_comments(value)
            if not _HAS_TYPE.match(clean):
                continue
            repaired = Header.of((_CONTENT_TYPE, clean), *header.fields())
            part = LenientPart(self._data, repaired, start, end, default_type)
            if not part.type.startswith("multipart/"):
                return part
            for boundary in dict.fromkeys(_spellings_of_boundary(clean, value)):
                if self._opens_a_part(boundary, part):
                    self._boundaries[part] = boundary
                    return part
        return LenientPart(self._data, header, start, end, default_type)

    def _boundary(self, parent: Part) -> bytes:
        return self._boundaries.get(parent) or super()._boundary(parent)

    def _holds_a_message(self, part: Part) -> bool:
        return super()._holds_a_message(part) and not is_encoded(part)

    def _opens_a_part(self, boundary: bytes, parent: Part) -> bool:
        if not boundary or self._search_left <= 0:
            return False
        line = self._delimiter_line(b"\n--" + boundary, parent.start - 1, parent.end)
        self._search_left -= (line.start() if line else parent.end) - parent.start
        return line is not None and not line[1]


def _without_comments(value: bytes) -> bytes:
    """Also removes the spaces around the slash of the type."""
    kept, depth, in_quotes = [], 0, False
    for count, match in enumerate(_TOKEN.finditer(value)):
        token = match[0]
        if count == _MOST_TOKENS:
            kept.append(value[match.start() :])
            break
        if token == b"(" and not in_quotes:
            depth += 1
        elif depth:
            depth -= token == b")"
            kept.append(b"" if depth else b" ")
        else:
            in_quotes ^= token == b'"'
            kept.append(token)
    return _SPACED_SLASH.sub(rb"\1/", b"".join(kept).lstrip())


def _spellings_of_boundary(*values: bytes) -> Iterator[bytes]:
    """Yields the boundary as the standard reads it, and then as careless senders mean it."""
    for value in values:
        boundary = Header.of((_CONTENT_TYPE, value)).parameter(_CONTENT_TYPE, b"boundary").rstrip()
        yield _QUOTED_PAIR.sub(rb"\1", boundary)
        yield boundary
        yield boundary.strip(b" \t'")
