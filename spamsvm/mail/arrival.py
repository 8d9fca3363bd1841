"""When a message arrived. The sender's Date is no clock, so it plays no part."""

import re
import time
import zlib
from email.utils import mktime_tz, parsedate_tz

from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mime.header import Header

_WRITTEN_AT_DELIVERY = (b"delivered-to", b"x-original-to", b"x-spamsvm")
_FETCHED = re.compile(rb"\swith\s++(?:IMAP|POP3)")
_LOCAL_HOP = re.compile(rb"\s*+(?:by\s|\(|from\s[^;]{0,120}?(?:localhost|127\.0\.0\.1|::1\]))")


def arrival_time(header: Header, filed: float | None) -> int:
    """Returns the time at which the user's server took it in, or else the mailbox's, or now."""
    now = time.time()
    received = parse_time(_last_delivery(header).rpartition(b";")[2])
    return int(next(moment for moment in (received, filed, now) if moment and 0 < moment <= now))


def filing_time(found: Found) -> float | None:
    """Returns the time that a message's mailbox has for it."""
    envelope_date = b"".join(found.envelope.split(None, 2)[2:])
    return (envelope_date and parse_time(envelope_date)) or found.modified


def route_of(header: Header) -> bytes:
    """Returns the Received fields, which tell a second delivery from a copy of the first."""
    return b" ".join(b" ".join(header.all(b"received")).split())


def delivery_of(header: Header) -> int:
    """Returns a checksum that a message keeps as it is moved, and a second delivery of it lacks."""
    written = b" ".join([*header.all(b"received"), *map(header.raw, _WRITTEN_AT_DELIVERY)])
    return zlib.crc32(written.translate(None, b" \t\r\n"))


def _last_delivery(header: Header) -> bytes:
    """Returns the topmost Received field, unless a program such as fetchmail came after it."""
    fields = iter(header.all(b"received"))
    for field in fields:
        if (b"IMAP" in field or b"POP3" in field) and _FETCHED.search(field):
            return next(fields, b"") or header.raw(b"received")
        if not _LOCAL_HOP.match(field):
            break
    return header.raw(b"received")


def parse_time(date: bytes) -> float | None:
    try:
        fields = parsedate_tz(date.decode("latin-1"))
        return mktime_tz(fields) if fields else None
    except (ValueError, OverflowError, IndexError):
        return None
