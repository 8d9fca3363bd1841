"""Undoes what mailboxes and editors do to a message, so that every copy reads the same."""

import codecs
import re

from spamsvm.mail import limits

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_ENVELOPE = re.compile(rb"\s*+(?:From (?![ \t]*+:)[^\n]*+\n(?=[!-9;-~]++[ \t]*+:))?")
_QUOTED_FROM = re.compile(rb"\n>++From ")


def without_byte_order_mark(data: bytes) -> bytes:
    if data.startswith(UTF16_MARKS):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def canonical(raw: bytes) -> bytes:
    """The message with LF line ends, and no envelope line, `>From` quoting or outer blank lines."""
    data = without_byte_order_mark(raw[: limits.MESSAGE_BYTES])
    if b"\r" in data:
        # The second pass is for line ends that were converted to CRLF twice.
        data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b">From " in data:
        data = _QUOTED_FROM.sub(b"\nFrom ", data)
    envelope = _ENVELOPE.match(data)
    assert envelope  # every piece of the pattern is optional
    return data[envelope.end() :].rstrip() + b"\n"
