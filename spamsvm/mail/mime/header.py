"""The header of a message or of one of its parts.

Identities rest on how parameters are found here, so new rules go into lenient_parser.py.
"""

import binascii
import re
from functools import lru_cache

from spamsvm.mail import _native, limits
from spamsvm.mail.mime.charsets import as_browsers_read, to_text
from spamsvm.mail.mime.decoding import Decode, header_text

_QUESTION_MARK = ord("?")  # of an encoded word; a byte is far quicker to find than a string
_COMMENT = re.compile(rb"\([^()]*+\)")
_QUOTED = rb'"((?:[^"\\]|\\.)*+)"?'
_BARE = rb"([^;\s]*+(?: ++[^;\s=(]++(?!=))*+)"  # senders leave file names with spaces unquoted
_PARAMETER = re.compile(
    rb"[;\s]([\w-]++)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+(?:%s|%s)" % (_QUOTED, _BARE)
)
_PERCENT_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")


class Header(_native.Fields):
    """Fields in order, by lower-case name.

    `raw` gives the first value of a name as it was written, or no bytes, and `line` gives that with
    single spaces. `all` gives every value of a name.
    """

    __slots__ = ()

    @staticmethod
    def of(*fields: tuple[bytes, bytes]) -> "Header":
        header = Header(b"", 0, 0, 0, 0)
        for name, value in fields:
            header.add(name, value)
        return header

    def text(self, name: bytes) -> str:
        line = self.line(name)
        return header_text(self.raw(name)) if _QUESTION_MARK in line else to_text(line)

    def keyword(self, name: bytes) -> str:
        """Returns the leading word of a field such as Content-Type, in lower case."""
        value = self.raw(name)
        return _keyword(value) if value else ""

    def parameter(self, name: bytes, key: bytes, decode: Decode = as_browsers_read) -> bytes:
        """Returns a parameter's value, joined from its sections (RFC 2231) if it has several."""
        value = self.raw(name)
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
    header = Header(data, start, end, most, limits.FIELD_BYTES)
    return header, start + header.body_start()
