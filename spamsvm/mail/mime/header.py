"""The header of a message or of one of its parts.

Identities rest on how fields and parameters are found here, so new rules go into mending.py.
"""

import binascii
import re
from collections.abc import Iterator
from functools import lru_cache

from spamsvm.mail import limits
from spamsvm.mail.mime.canonical import FIELD_START
from spamsvm.mail.mime.charsets import as_browsers_read
from spamsvm.mail.mime.decoding import Decode, header_text

_VALUE = rb"[ \t]*+:(.*+(?:\n[ \t].*+)*+)"
_FIELD = re.compile(rb"\n([!-9;-~]++)" + _VALUE)
_ESSENTIAL = b"content-type content-transfer-encoding content-disposition subject from".split()
_STARTS_FIELD = re.compile(FIELD_START)
_UP_TO_LAST_FIELD = re.compile(rb"(?s:.*\n)?" + FIELD_START + rb".*+(?:\n[ \t].*+)*+\n?")

_COMMENT = re.compile(rb"\([^()]*+\)")
_QUOTED = rb'"((?:[^"\\]|\\.)*+)"?'
_BARE = rb"([^;\s]*+(?: ++[^;\s=(]++(?!=))*+)"  # senders leave file names with spaces unquoted
_PARAMETER = re.compile(
    rb"[;\s]([\w-]++)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+(?:%s|%s)" % (_QUOTED, _BARE)
)
_PERCENT_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")


class Header:
    """Fields in order, by lower-case name, with their values as they were written."""

    __slots__ = ("_first", "_names", "_values")

    def __init__(self, names: list[bytes], values: list[bytes]) -> None:
        self._names, self._values = names, values
        self._first = dict(zip(reversed(names), reversed(values), strict=True))

    def __contains__(self, name: bytes) -> bool:
        return name in self._first

    def with_first(self, name: bytes, value: bytes) -> "Header":
        """Returns a copy in which this field comes before any others of its name."""
        return Header([name, *self._names], [value, *self._values])

    def fields(self) -> Iterator[tuple[bytes, bytes]]:
        return zip(self._names, self._values, strict=True)

    def columns(self) -> tuple[list[bytes], list[bytes]]:
        """Returns the names, and the values in the same order."""
        return self._names, self._values

    def raw(self, name: bytes) -> bytes:
        return self._first.get(name, b"")

    def text(self, name: bytes) -> str:
        return header_text(self.raw(name))

    def keyword(self, name: bytes) -> str:
        """Returns the leading word of a field such as Content-Type, in lower case."""
        value = self._first.get(name)
        return _keyword(value) if value else ""

    def parameter(self, name: bytes, key: bytes, decode: Decode = as_browsers_read) -> bytes:
        """Returns a parameter's value, joined from its sections (RFC 2231) if it has several."""
        value = self._first.get(name)
        return _parameter(value, key, decode) if value else b""


# Most mail repeats the same few Content-Type values, so these two remember their answers.
@lru_cache(256)
def _keyword(value: bytes) -> str:
    words = _COMMENT.sub(b" ", value.partition(b";")[0]).split()
    return words[0].strip(b"\"'").lower().decode("latin-1") if words else ""


@lru_cache(256)
def _parameter(value: bytes, key: bytes, decode: Decode) -> bytes:
    if key not in value.lower():
        return b""
    sections: dict[int, bytes] = {}
    charset = b""
    for found, number, escaped, quoted, bare in _PARAMETER.findall(value):
        if found.lower() != key:
            continue
        section = quoted.replace(b"\n", b"") or bare
        if escaped:
            if section.count(b"'") >= 2 and not int(number or 0):
                charset, _language, section = section.split(b"'", 2)
            section = _PERCENT_ESCAPE.sub(lambda match: binascii.unhexlify(match[1]), section)
        sections.setdefault(int(number or 0), section)
    joined = b"".join(sections[number] for number in sorted(sections))
    if charset:
        return decode(joined, charset.decode("latin-1")).encode("utf-8", "replace")
    return joined


def read_header(data: bytes, start: int, end: int, most: int) -> tuple[Header, int]:
    """Returns the header that begins `data[start:end]`, and where the body begins.

    Beyond `most` bytes only the fields that decide what is shown are still looked for.
    """
    if not _STARTS_FIELD.match(data, start, end):
        return Header([], []), start + data.startswith(b"\n", start, end)
    stop, body = _bounds(data, start, end, most)
    if stop > start + most:
        cut = max(start, data.rfind(b"\n", start, start + most))
        block = data[start:cut] + b"".join(_essential_fields(data, cut, stop))
    else:
        block = data[start:stop]
    pieces = _FIELD.split(b"\n" + block)
    names, values = b" ".join(pieces[1::3]).lower().split(), pieces[2::3]
    if stop - start > limits.FIELD_BYTES:
        values = list(map(_shortened, values))
    return Header(names, values), body


def _essential_fields(data: bytes, start: int, stop: int) -> Iterator[bytes]:
    """Yields the first field of each essential name, in one pass however often one is repeated."""
    wanted = list(_ESSENTIAL)
    while wanted:
        field = re.compile(rb"\n((?i:%s))%s" % (b"|".join(wanted), _VALUE)).search(
            data, start, stop
        )
        if not field:
            return
        yield field[0]
        wanted.remove(field[1].lower())
        start = field.end()


def _bounds(data: bytes, start: int, end: int, most: int) -> tuple[int, int]:
    """Returns where the fields stop and where the body begins."""
    blank = data.find(b"\n\n", start, end)
    stop = blank if blank >= 0 else end - data.endswith(b"\n", start, end)
    last_line = max(start, data.rfind(b"\n", start, stop) + 1)
    if data[last_line] in b" \t" or _STARTS_FIELD.match(data, last_line, stop):
        return stop, min(stop + 2, end)
    # The blank line is missing, and text follows the fields at once.
    fields = _UP_TO_LAST_FIELD.match(data, start, min(stop, start + most))
    stop = fields.end() if fields else start
    return stop, stop


def _shortened(value: bytes) -> bytes:
    """White space goes first, so that padding pushes nothing past the limit."""
    if len(value) <= limits.FIELD_BYTES:
        return value
    return b" ".join(value.split(None, limits.FIELD_BYTES))[: limits.FIELD_BYTES]
