"""Transfer encodings and encoded words, as forgiving as a mail program."""

import binascii
import re
from collections.abc import Callable

from spamsvm.mail import limits
from spamsvm.mail.mime.charsets import to_text

Decode = Callable[[bytes, str], str]

_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(set(range(256)) - set(_BASE64))
_MOST_BASE64_RUNS = 1000
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++\n")
_ENCODED_WORD = re.compile(rb"=\?([^?\s*]++)[^?\s]*+\?([bq])\?([^?]*+)\?=", re.IGNORECASE)


def undo_transfer_encoding(body: bytes, encoding: str) -> bytes:
    if encoding == "base64":
        return _from_base64(body)
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=\n", body, count=limits.REPAIRS))
    return body


def _from_base64(data: bytes) -> bytes:
    """Skips stray bytes, supplies missing padding, and reads on after padding in the middle."""
    runs = data.translate(None, _NOT_BASE64).split(b"=", _MOST_BASE64_RUNS)
    runs[-1] = runs[-1].replace(b"=", b"")
    whole = (run[:-1] if len(run) % 4 == 1 else run for run in runs)
    return b"".join(binascii.a2b_base64(run + b"==") for run in whole)


def header_text(value: bytes, decode: Decode = to_text, raw_charset: str = "") -> str:
    """Returns a field's value on one line, with its encoded words (RFC 2047) decoded.

    `raw_charset` is that of the bytes outside encoded words.
    """
    if value.find(b"=?") < 0:
        return decode(b" ".join(value.split()), raw_charset)
    # Senders split characters between words, so neighbours of one charset are decoded together.
    runs: list[tuple[str, bytearray]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        gap = value[position : word.start()]
        if gap.strip():
            runs.append((raw_charset, bytearray(gap)))
        charset = word[1].decode("latin-1").lower()
        data = _from_base64(word[3]) if word[2] in b"bB" else binascii.a2b_qp(word[3], header=True)
        if runs and runs[-1][0] == charset:
            runs[-1][1].extend(data)
        else:
            runs.append((charset, bytearray(data)))
        position = word.end()
    runs.append((raw_charset, bytearray(value[position:])))
    return " ".join("".join(decode(bytes(data), charset) for charset, data in runs).split())
