"""The server's log. The logging module would take a tenth of the time of a request."""

import os
import re
import time
from contextlib import suppress

from spamsvm.server.protocol import Request, header_of, printable

_STDERR = 2
_SEARCHED_BYTES = 64 << 10
_MESSAGE_ID = re.compile(rb"\n(?i:Message-ID):\s{0,9}(<[!-;=?-~]{1,200}>)")


def log(text: str) -> None:
    with suppress(OSError):  # a full disk stops no mail
        os.write(_STDERR, f"{time.strftime('%F %T')} {printable(text)}\n".encode())


def log_message(request: Request, raw: bytes, outcome: str, seconds: float) -> None:
    """Of the message itself, only its size and its Message-ID are told."""
    found = _MESSAGE_ID.search(b"\n" + header_of(raw[:_SEARCHED_BYTES]))
    message_id = found[1].decode() if found else "-"
    user = request.headers.get("user", "-")[:64].replace(" ", "?")
    measures = f"bytes={len(raw)} ms={seconds * 1000:.1f}"
    log(f"{request.verb} {outcome} {measures} user={user} id={message_id}")
