"""The mbox format in its variants, read as a stream and written as mboxrd."""

import re
import time
from collections.abc import Callable, Iterator

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail._native import find
from spamsvm.mail.mime.canonical import FIELD_START, without_byte_order_mark, without_lead_in

_CHUNK = 64 * limits.KB  # the allocator would get a larger one anew from the system each time
_LOOKAHEAD = 2 * limits.KB

_DATED = rb"[^\n]{0,300}?(?:\d:\d\d[^\n]{0,40}?\d{4}|\d{4} +\d\d?:\d\d)[^\n]{0,80}"
_UNDATED = rb"(?:-|MAILER-DAEMON|[^\s@]{1,200}@\S{1,200})?[ \t\r]*"
_THEN_A_FIELD = rb"\n(?=(?:>++From [^\n]{0,300}\n){0,3}(?:\xef\xbb\xbf)?" + FIELD_START + rb")"
_AFTER_FROM = rb"(?:%s|%s)%s" % (_DATED, _UNDATED, _THEN_A_FIELD)
_SEPARATOR = re.compile(rb"From " + _AFTER_FROM)
_NEXT_SEPARATOR = re.compile(rb"\n" + _SEPARATOR.pattern)
# Git starts each patch with a line of this date. People paste patches into their messages, so such
# a line separates only where the entry before it is a patch too.
_PATCH = rb"[0-9a-z]{1,64} Mon Sep 17 00:00:00 2001\s"
_PATCH_LINE = re.compile(rb"From " + _PATCH)
_NEXT_OUTSIDE_PATCHES = re.compile(rb"\nFrom (?!%s)%s" % (_PATCH, _AFTER_FROM))
_FIRST_SEPARATOR = re.compile(rb"From (?![ \t]*:)[^\n]*" + _THEN_A_FIELD)
_FIELD_FIRST = re.compile(FIELD_START)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\nContent-Length:[ \t]*(\d{1,9})[ \t]*\r?\n", re.IGNORECASE)
_LINE_ENDS = re.compile(rb"(?:\r?\n){0,2}")
_QUOTED_FROM = re.compile(rb"\n>(>*+From )")
_QUOTABLE_FROM = re.compile(rb"^(?=>*+From )", re.MULTILINE)


def starts_mbox(head: bytes) -> bool:
    return bool(_FIRST_SEPARATOR.match(head.lstrip()))


def holds_several(data: bytes) -> bool:
    data = data.lstrip()
    return starts_mbox(data) and bool(_separator_after(data).search(data))


def entry(raw: bytes, envelope: bytes = b"") -> bytes:
    """Returns a message as it is appended to an mbox."""
    raw = without_byte_order_mark(raw)
    if not envelope and starts_mbox(raw):
        envelope = raw.lstrip().partition(b"\n")[0] + b"\n"
    raw = without_lead_in(raw)
    if not _FIELD_FIRST.match(raw):
        raw = b"Status: O\n\n" + raw  # with no field after it, the separator would be none
    if not _SEPARATOR.match(envelope + b"A:") or _PATCH_LINE.match(envelope):
        envelope = f"From MAILER-DAEMON {time.asctime(time.gmtime())}\n".encode()
    line_end = b"" if raw.endswith(b"\n") else b"\n"
    return b"".join([envelope, _QUOTABLE_FROM.sub(b">", raw), line_end, b"\n"])


class Splitter:
    """Yields (`From ` line, message) pairs, holding one message and one chunk at a time."""

    def __init__(self, head: bytes, read: Callable[[int], bytes]) -> None:
        self._buffer = bytearray(head.lstrip())
        self._read = read
        self._exhausted = False

    def __iter__(self) -> Iterator[tuple[bytes, bytes]]:
        for envelope, raw, is_counted in self._entries():
            # An mbox that counts its bytes (mboxcl2) quotes nothing.
            if not is_counted and find(raw, b">From ", 0, len(raw)) >= 0:
                raw = _QUOTED_FROM.sub(rb"\n\1", raw)
            yield envelope, _without_closing_blank_line(raw)

    @property
    def is_spent(self) -> bool:
        """Whether the entry that was last yielded is the last one."""
        return not self._buffer

    def verbatim(self) -> Iterator[bytes]:
        """Yields each entry byte for byte, from its `From ` line to the next."""
        return (envelope + raw for envelope, raw, _ in self._entries())

    def _entries(self) -> Iterator[tuple[bytes, bytes, bool]]:
        while self._buffer:
            start = self._buffer.find(b"\n") + 1
            end = self._next_separator(start)
            counted = self._end_by_content_length(start, end)
            yield self._take(start), self._take((counted or end) - start), bool(counted)

    def _take(self, count: int) -> bytes:
        with memoryview(self._buffer) as view:
            taken = bytes(view[:count])
        del self._buffer[:count]
        return taken

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size and not self._exhausted:
            chunk = self._read(_CHUNK)
            self._exhausted = not chunk
            self._buffer += chunk

    def _next_separator(self, position: int) -> int:
        separator = _separator_after(self._buffer)
        while not (found := self._search(separator, position)):
            if self._exhausted:
                return len(self._buffer)
            if len(self._buffer) > limits.MAILBOX_MESSAGE_BYTES:
                raise too_large()
            position = max(position, len(self._buffer) - _LOOKAHEAD)
            self._fill(len(self._buffer) + 1)
        return found.start() + 1

    def _search(self, separator: re.Pattern[bytes], position: int) -> re.Match[bytes] | None:
        likely = find(self._buffer, b"\nFrom ", position, len(self._buffer))
        return separator.search(self._buffer, likely) if likely >= 0 else None

    def _end_by_content_length(self, start: int, separator: int) -> int | None:
        """Returns the end that Content-Length gives, if that is where the next message begins."""
        if (
            find(self._buffer, b"gth:", start, separator) < 0
            and find(self._buffer, b"GTH:", start, separator) < 0
        ):
            return None  # far quicker than the patterns
        blank = _BLANK_LINE.search(self._buffer, start, separator)
        field = blank and _CONTENT_LENGTH.search(self._buffer, start - 1, blank.end())
        if not blank or not field or int(field[1]) > limits.MESSAGE_BYTES:
            return None
        end = blank.end() + int(field[1])
        self._fill(end + _LOOKAHEAD)
        gap = _LINE_ENDS.match(self._buffer, end)
        if not gap or end > len(self._buffer):
            return None
        lands = gap.end() == len(self._buffer) or _NEXT_SEPARATOR.match(self._buffer, gap.end() - 1)
        return gap.end() if lands else None


def too_large() -> MailError:
    most = limits.MAILBOX_MESSAGE_BYTES // limits.MB
    return MailError(f"holds a message of more than {most} MB; take that message out")


def _separator_after(first_entry: bytes | bytearray) -> re.Pattern[bytes]:
    return _NEXT_SEPARATOR if _PATCH_LINE.match(first_entry) else _NEXT_OUTSIDE_PATCHES


def _without_closing_blank_line(raw: bytes) -> bytes:
    if raw.endswith(b"\n\r\n"):
        return raw[:-2]
    return raw[:-1] if raw.endswith(b"\n\n") else raw
