"""The requests and replies of the spamd protocol, as bytes. Knows no sockets and no model."""

import os
import re
from typing import NamedTuple

from spamsvm.decision.headers import REQUIRED_POINTS
from spamsvm.text import without_controls

VERBS_WITH_MESSAGE = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL")
PONG = b"SPAMD/1.5 0 PONG\r\n"

_REQUEST_LINE = re.compile(rb"([A-Z_]+) SPAMC/1\.(\d{1,3})")
_LENGTH = re.compile(r"[0-9]{1,30}")
_LONGEST_REASON = 900
_CODE_NAMES = {
    os.EX_DATAERR: "EX_DATAERR",
    os.EX_UNAVAILABLE: "EX_UNAVAILABLE",
    os.EX_SOFTWARE: "EX_SOFTWARE",
    os.EX_TEMPFAIL: "EX_TEMPFAIL",
    os.EX_PROTOCOL: "EX_PROTOCOL",
    os.EX_NOPERM: "EX_NOPERM",
}


class Refusal(Exception):
    """Ends a request with a status line alone, which no client can take for a message."""

    def __init__(self, code: int, reason: str) -> None:
        self.name = _CODE_NAMES[code]
        super().__init__(f"{code} {self.name} {without_controls(reason[:_LONGEST_REASON])}")

    def reply(self) -> bytes:
        return f"SPAMD/1.1 {self}\r\n".encode("ascii", "replace")


class Request(NamedTuple):
    verb: str
    minor_version: int
    headers: dict[str, str]  # by lower-case name

    @property
    def has_headers(self) -> bool:
        """In version 1.0 the message follows the request line at once."""
        return self.verb == "TELL" or (self.verb in VERBS_WITH_MESSAGE and self.minor_version > 0)

    @property
    def user(self) -> bytes:
        return self.headers.get("user", "").encode("latin-1")

    @property
    def length(self) -> int | None:
        """The length, or None if the message runs until the client closes its side."""
        value = self.headers.get("content-length")
        if value is not None and not _LENGTH.fullmatch(value):
            raise Refusal(os.EX_PROTOCOL, "Content-length is not a number")
        return None if value is None else int(value)

    @property
    def is_compressed(self) -> bool:
        method = self.headers.get("compress", "").lower()
        if method not in ("", "zlib"):
            raise Refusal(os.EX_PROTOCOL, "the only compression is zlib")
        return bool(method)

    @property
    def lesson(self) -> str | None:
        """What a TELL asks of the local database: spam, ham, forget, or nothing."""
        sets, removes = ("local" in self.headers.get(key, "").lower() for key in ("set", "remove"))
        label = self.headers.get("message-class", "").lower()
        if sets and removes:
            raise Refusal(os.EX_PROTOCOL, "TELL cannot both set and remove")
        if sets and label not in ("spam", "ham"):
            raise Refusal(os.EX_PROTOCOL, "TELL needs a Message-class of spam or ham")
        return label if sets else "forget" if removes else None


def parse_request_line(line: bytes) -> Request:
    match = _REQUEST_LINE.fullmatch(line)
    if not match or match[1].decode() not in (*VERBS_WITH_MESSAGE, "PING", "SKIP"):
        raise Refusal(os.EX_PROTOCOL, "not a request of the spamd protocol")
    return Request(match[1].decode(), int(match[2]), {})


def add_header(request: Request, line: bytes) -> None:
    name, colon, value = (piece.strip().decode("latin-1") for piece in line.partition(b":"))
    if not colon:
        raise Refusal(os.EX_PROTOCOL, "a header has no colon")
    if (
        request.headers.setdefault(name.lower(), value) != value
        and name.lower() == "content-length"
    ):
        raise Refusal(os.EX_PROTOCOL, "Content-length is given twice")


def verdict_reply(request: Request, is_spam: bool, points: float, body: bytes | None) -> bytes:
    """Gives spamd's headers in spamd's order, since some clients read them by position."""
    no, yes = ("No", "Yes") if request.verb == "REPORT_IFSPAM" else ("False", "True")
    verdict = [f"Spam: {yes if is_spam else no} ; {points:.1f} / {REQUIRED_POINTS}"]
    if body is None:
        return _success(verdict, b"")
    length = [f"Content-length: {len(body)}"]
    if request.minor_version >= 3:
        return _success(length + verdict, body)
    if request.verb not in ("PROCESS", "HEADERS"):
        return _success(verdict, body + b"\r\n" if request.verb == "SYMBOLS" else body)
    if request.minor_version == 2:
        return _success(length, body)
    return b"SPAMD/1.0 0 EX_OK\r\n" + body


def tell_reply(lesson: str | None, changed: bool) -> bytes:
    done = "DidRemove: local" if lesson == "forget" else "DidSet: local"
    return _success([done] if changed else [], b"\r\n")


def header_of(raw: bytes) -> bytes:
    """Returns the start of a message, up to where spamc joins the body to a HEADERS reply."""
    lf = raw.find(b"\n\n")
    end = len(raw) if lf < 0 else lf + 2
    crlf = raw.find(b"\r\n\r\n", 0, end)
    return raw[: end if crlf < 0 else crlf + 4]


def _success(headers: list[str], body: bytes) -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + body
