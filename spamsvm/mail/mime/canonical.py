"""Undoes what mailboxes and editors do to a message, so that every copy reads the same."""

import codecs
import re

from spamsvm.mail import _native, limits

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

FIELD_START = rb"[!-9;-~]++[ \t]*+:"
# A message that went through several mailboxes can have an envelope line from each.
ENVELOPE_LINES = rb"(?:>*+From (?![ \t]*+:)[^\n]*+\n)++(?:\xef\xbb\xbf)?(?=%s)" % FIELD_START

_LEAD_IN = re.compile(rb"\s*+(?:\xef\xbb\xbf\s*+)*+(?:%s)?" % ENVELOPE_LINES)


def without_byte_order_mark(data: bytes) -> bytes:
    if data.startswith(UTF16_MARKS):
        return data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def without_lead_in(data: bytes) -> bytes:
    """Removes the blank lines and envelope lines that come before the first field."""
    lead_in = _LEAD_IN.match(data)
    return data[lead_in.end() :] if lead_in else data


def canonical(raw: bytes) -> bytes:
    """Makes line ends LF, and removes envelope lines, `>From` quoting and outer blank lines."""
    data = without_byte_order_mark(raw[: limits.MESSAGE_BYTES])
    data = _native.with_plain_lines(data, limits.REPAIRS)
    return without_lead_in(data).rstrip() + b"\n"
