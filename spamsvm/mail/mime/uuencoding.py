"""Uuencoded files: as a transfer encoding, or pasted into plain text."""

import binascii
import re

from spamsvm.mail import limits

_BEGIN = rb"begin [0-7]{3,4} ([^\n]{1,255})\n"
_FIRST_LINE = re.compile(rb"^" + _BEGIN, re.MULTILINE)
# Only full lines may come before the last, so that text in capitals is not taken for a file.
_PASTED = re.compile(
    rb"^%s((?:M[ -`]{60}[ -z]?\r?\n)*+(?:[!-L][ -`]{0,61}\r?\n)?)(?:[ `]?\r?\n)?end\b" % _BEGIN,
    re.MULTILINE,
)
_BYTES_IN_A_LINE = 45


def decoded(body: bytes) -> bytes:
    """Decodes the lines after `begin`. A body with no such line is shown as it is."""
    begin = _FIRST_LINE.search(body)
    return _decoded_lines(body[begin.end() :]) if begin else body


def taken_out(text: bytes) -> tuple[bytes, list[tuple[bytes, bytes]]]:
    """Returns the text without the files that were pasted into it, and their names and contents."""
    pieces = _PASTED.split(text, limits.PASTED_FILES)
    names, contents = pieces[1::3], map(_decoded_lines, pieces[2::3])
    return b"".join(pieces[::3]), list(zip(names, contents, strict=True))


def _decoded_lines(lines: bytes) -> bytes:
    pieces = []
    for line in lines.split(b"\n", len(lines) // _BYTES_IN_A_LINE + 100):
        if line.rstrip() == b"end":
            break
        if line:
            size = (line[0] - 32) % 64
            try:
                pieces.append(binascii.a2b_uu(line[: 1 + (4 * size + 2) // 3]))
            except binascii.Error:
                continue
    return b"".join(pieces)
