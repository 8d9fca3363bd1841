"""Reads back what `filter` once wrote on a message."""

import re
from typing import NamedTuple

from spamsvm.decision.headers import FOLDER, VERDICT
from spamsvm.mail._native import find
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.stamp import header_end

_SEARCHED_BYTES = 16 << 10  # the stamp goes on top, and later servers add little
_VALUE = re.compile(r"(spam|ham|unsure)(?:; score=(-?\d{1,9}(?:\.\d*)?))?")


class Stamped(NamedTuple):
    verdict: str | None = None
    score: float | None = None


_UNSTAMPED = Stamped()


def stamp_on(raw: bytes) -> Stamped:
    found = (value := _value_of(raw, VERDICT)) and _VALUE.match(value)
    return Stamped(found[1], float(found[2]) if found[2] else None) if found else _UNSTAMPED


def stamped_folder(raw: bytes) -> str:
    """Returns the folder that `filter --sort` gave this message, or no text."""
    return header_text(_value_of(raw, FOLDER).encode())


def _value_of(raw: bytes, name: str) -> str:
    start = f"{name}: ".encode()
    if find(raw, start, 0, _SEARCHED_BYTES) < 0:
        return ""
    header = raw[:_SEARCHED_BYTES]
    _, _, rest = (b"\n" + header[: header_end(header)]).partition(b"\n" + start)
    return rest.partition(b"\n")[0].strip().decode(errors="replace")
