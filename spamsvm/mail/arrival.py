"""When a message arrived. The sender's Date is no clock, so it plays no part."""

import time
from email.utils import mktime_tz, parsedate_tz

from spamsvm.mail.message import Message


def arrival_time(message: Message, filed: float | None) -> int:
    """Returns the time in the topmost Received field, or else the mailbox's, or else now."""
    now = time.time()
    received = parse_time(message.header.raw(b"received").rpartition(b";")[2])
    return int(next(moment for moment in (received, filed, now) if moment and 0 < moment <= now))


def parse_time(date: bytes) -> float | None:
    try:
        fields = parsedate_tz(date.decode("latin-1"))
        return mktime_tz(fields) if fields else None
    except (ValueError, OverflowError, IndexError):
        return None
