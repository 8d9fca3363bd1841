"""The server's log. The logging module would take a tenth of the time of a request."""

import os
import re
import select
import time
from contextlib import suppress

from spamsvm.decision.decide import Decision
from spamsvm.mail.stamp import header_end
from spamsvm.text import without_controls

_STDERR = 2
_LONGEST_LINE = 900  # a pipe with any room takes this much without waiting
_SEARCHED_BYTES = 64 << 10
_MESSAGE_ID = re.compile(rb"\n(?i:Message-ID):\s{0,9}(<[!-;=?-~]{1,200}>)")


class _Log:
    """Drops the lines that nobody is reading: a full pipe or disk must stop no mail."""

    def __init__(self) -> None:
        self._dropped = 0

    def __call__(self, text: str) -> None:
        lines = [f"dropped {self._dropped} lines that nobody read"] if self._dropped else []
        lines.append(without_controls(text[:_LONGEST_LINE]))
        dated = "".join(f"{time.strftime('%F %T')} {line}\n" for line in lines)
        self._dropped += 1
        with suppress(OSError):
            if select.select([], [_STDERR], [], 0)[1]:
                os.write(_STDERR, dated.encode("ascii", "replace"))
                self._dropped = 0


log = _Log()


def outcome_of(decision: Decision) -> str:
    cause = "" if decision.cause == "model" else f" cause={decision.cause}"
    return f"{decision.verdict} score={decision.score:.4f}{cause}"


def log_message(outcome: str, raw: bytes, user: str, seconds: float) -> None:
    """Of the message itself, only its size and its Message-ID are told."""
    start = raw[:_SEARCHED_BYTES]
    found = _MESSAGE_ID.search(b"\n" + start[: header_end(start)])
    message_id = found[1].decode() if found else "-"
    user = user[:64].replace(" ", "?") or "-"
    log(f"{outcome} bytes={len(raw)} ms={seconds * 1000:.1f} user={user} id={message_id}")
