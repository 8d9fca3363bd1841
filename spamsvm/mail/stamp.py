"""Puts verdict headers on a message, and changes no other byte.

This runs when everything else has failed, so it imports nothing of spamsvm's.
"""

import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

Fields = Sequence[tuple[str, str]]

_ENVELOPE = re.compile(rb"(?:From [^\n]*+\n)?")
# A stamp above these lines would swallow them, or move a byte order mark from the start.
_LEADING_LINES = re.compile(rb"(?:\xef\xbb\xbf[^\n]*+\n)?(?:[ \t][^\n]*+\n)*+")
_ANY_BLANK_LINE = re.compile(rb"\n\r*+\n")
_BLANK_LINE = re.compile(rb"\n(?:\n|(?<=\r\n)\r++\n)")
# The message has no header, or its lines end in CR alone, so that all of it is one line here.
_BODY_ON_FIRST_LINE = re.compile(rb"\r*+\n|(?:[^\r\n]++\r)++\r++[^\n]")
_NOT_PRINTABLE = re.compile(r"[^ -~]+")
_LONGEST_VALUE = 900


def stamped(raw: bytes, fields: Fields, replacing: Iterable[str]) -> bytes:
    """Returns the message with `fields` on top, and without its own that `replacing` names."""
    start = _end_of(_ENVELOPE, raw, 0)
    newline = _line_end(raw, start)
    top = _end_of(_LEADING_LINES, raw, start)
    end = max(top, header_end(raw))
    output, source = io.BytesIO(), memoryview(raw)
    output.write(source[:top])
    output.writelines(_line(name, value) + newline for name, value in fields)
    kept_from = 0
    pattern, names = _fields_named(tuple(replacing))
    header = raw[top:end].lower()
    for forged in pattern.finditer(source[top:end]) if any(it in header for it in names) else ():
        output.write(source[top + kept_from : top + forged.start()])
        kept_from = forged.end()
    output.write(source[top + kept_from :])
    return output.getvalue()


def header_end(raw: bytes) -> int:
    """Returns where the blank line after the header begins, or the length if there is none.

    A line that holds only CR is blank after a CRLF line, and in a message that starts with one.
    Among LF lines it is not, since procmail reads on past it and would obey a verdict forged there.
    """
    start = _end_of(_ENVELOPE, raw, 0)
    if _BODY_ON_FIRST_LINE.match(raw, start):
        return start
    blank = _ANY_BLANK_LINE if _line_end(raw, start) == b"\r\n" else _BLANK_LINE
    found = blank.search(raw, start)
    return found.start() + 1 if found else len(raw)


def field_value(text: str) -> str:
    """Returns the text as one short line of printable ASCII."""
    return _NOT_PRINTABLE.sub(" ", text)[:_LONGEST_VALUE]


def _end_of(optional: re.Pattern[bytes], raw: bytes, start: int) -> int:
    match = optional.match(raw, start)
    return match.end() if match else start


def _line_end(raw: bytes, start: int) -> bytes:
    first = raw.find(b"\n", start)
    return b"\r\n" if first > 0 and raw[first - 1 : first] == b"\r" else b"\n"


def _line(name: str, value: str) -> bytes:
    return f"{name}: {field_value(value)}".rstrip().encode()


@lru_cache(8)
def _fields_named(names: tuple[str, ...]) -> tuple[re.Pattern[bytes], set[bytes]]:
    """Also returns how the names begin, since looking for that spares most mail the pattern."""
    choices = "|".join(map(re.escape, names)).encode() or b"(?!)"
    field = rb"^(?:%s)(?:[ \t]|\r?\n[ \t])*+:[^\n]*+(?:\n[ \t][^\n]*+)*+\n?" % choices
    starts = {name[:6].lower().encode() for name in names}
    return re.compile(rb"(?:%s)++" % field, re.IGNORECASE | re.MULTILINE), starts
