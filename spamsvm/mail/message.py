"""A message as a mail program presents it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spamsvm.mail import limits
from spamsvm.mail.mime import charsets
from spamsvm.mail.mime.alternatives import best_first, has_content, root_first
from spamsvm.mail.mime.canonical import canonical
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.mime.tree import (
    ATTACHED_MESSAGES,
    KNOWN_TYPE,
    UUENCODINGS,
    Parser,
    Part,
    is_encoded,
)

_TAG = r"(?:(?:possible|probable|probably|suspected|likely|maybe|high)[ _-])?(?:spam|junk)"
_TAG_SCORE = r"(?:[ :=]{0,2}\(?-?\d[\d./]{0,12}%?\)?)?\??"
_TAG_WORD = re.compile("spam|junk|unsure")  # a much quicker search
_SPAM_TAG = (  # compiled on first use
    rf"(?:\*{{1,9}} ?{_TAG}{_TAG_SCORE} ?\*{{1,9}}|[\[{{(<]\*{{0,9}} ?{_TAG}{_TAG_SCORE} ?\*{{0,9}}"
    rf"[\]}})>]|^{_TAG}{_TAG_SCORE}:|\?{{3}}unsure\?{{3}}):? ?"
)
_REGULAR_TYPE = re.compile(rb"\s*+%s\s*+(?:;[^(\\]*+)?" % KNOWN_TYPE)
_ESCAPE = 0x1B  # ISO 2022 changes its character set with it


class Message:
    """Any bytes make a message: nothing here raises on bad mail."""

    __slots__ = (
        *("contents", "data", "defects", "header", "parts", "root", "skips_attachments"),
        *("strict_parts", "subject", "untagged_subject", "views"),
    )

    def __init__(self, raw: bytes, *, skips_attachments: bool = False) -> None:
        """`skips_attachments` leaves them unopened, as for a report around a message."""
        self.data = canonical(raw)
        self._parse(Parser(self.data))
        if len(self.data) > limits.TEXT_BYTES:
            self.data = canonical(_with_text_cut(self.data, self.parts))
            self._parse(Parser(self.data))
        self.strict_parts = self.parts  # the identity is computed from these
        if any(map(_is_malformed, self.parts)):
            from spamsvm.mail.mime.lenient_parser import LenientParser

            self._parse(LenientParser(self.data))
        if len(self.data) > limits.CONVERTED_BYTES:
            _share_limits(self.parts, is_lenient=self.parts is not self.strict_parts)
        self.header = self.root.header
        self.subject = self._subject()
        self.untagged_subject = untagged(self.subject)
        self.skips_attachments = skips_attachments
        self.contents: object = None  # contents.py keeps its result here
        self.views: object = None  # and features/extraction.py its latest

    def _parse(self, parser: Parser) -> None:
        self.root = parser.parse()
        self.parts = list(self.root.walk()) if self.root.children else [self.root]
        self.defects = parser.defects

    def _subject(self) -> str:
        """Decodes the subject. Raw bytes are UTF-8 (RFC 6532), or else in the text's charset."""
        value = self.header.raw(b"subject")
        is_utf8 = value.isascii() or value.decode(errors="ignore").encode() == value
        if is_utf8 and _ESCAPE not in value:
            return header_text(value)
        starts = (part.first(limits.HEADER_BYTES) for part in self.parts if part.is_text)
        declared = (part.declared_charset(part.content()) for part in starts)
        charset = self.root.charset or next(filter(None, declared), "")
        if charset.startswith("iso-2022"):
            can_hold_it = value.isascii()
        else:
            can_hold_it = charsets.extends_ascii(charset) and charset not in ("us-ascii", "ascii")
        return header_text(value, raw_charset=charset if can_hold_it else "")

    def shown_parts(self) -> list[Part]:
        """Returns the text that opens with the message, or if there is none, the attached text."""
        if self.root.type.startswith("text/"):
            return [self.root]
        shown = list(_shown(self.root))
        inline = [part for part in shown if not part.is_attachment]
        return list(_opened(inline if any(map(has_content, inline)) else shown))

    def passed_over_parts(self) -> list[Part]:
        """Returns the plain alternatives that a mail program does not show."""
        return [
            choice
            for part in self.parts
            if part.type == "multipart/alternative" and part.children
            for choice in best_first(part)[1:]
            if choice.type == "text/plain"
        ]


def untagged(subject: str) -> str:
    """Removes the tags that filters add, such as [SPAM]. Identities rest on what it removes."""
    if not _TAG_WORD.search(subject.lower()):
        return subject
    return re.sub(_SPAM_TAG, "", subject, flags=re.IGNORECASE).strip()


def _shown(part: Part) -> Iterator[Part]:
    if part.is_text:
        yield part
    elif part.type == "multipart/alternative":
        yield from _shown(best_first(part)[0])
    elif part.type == "multipart/related":
        yield from _shown(root_first(part)[0])
    else:
        for child in part.children:
            yield from _shown(child)


def _opened(parts: list[Part]) -> Iterator[Part]:
    """Replaces the first few attached messages that were sent encoded by their text."""
    left = limits.ENCODED_MESSAGES
    for part in parts:
        if left and is_encoded(part) and part.type in ATTACHED_MESSAGES:
            left -= 1
            yield from _shown(Message(part.content()).root)
        else:
            yield part


def _share_limits(parts: list[Part], *, is_lenient: bool) -> None:
    texts = [part for part in parts if part.is_text]
    sizes = [part.end - part.start for part in texts]
    converted = _fair_share(sizes, limits.CONVERTED_BYTES)
    read = _fair_share(sizes, limits.TEXT_BYTES + limits.MB)
    for part in texts:
        part.most_converted = converted
        if is_lenient:  # text that only the lenient parser found has not been cut
            part.end = min(part.end, part.start + read)


def _with_text_cut(data: bytes, parts: list[Part]) -> bytes:
    """Takes the middle out of the longest text parts, so that padding hides neither end."""
    texts = [part for part in parts if part.is_text]
    share = _fair_share([part.end - part.start for part in texts], limits.TEXT_BYTES)
    pieces, position = [], 0
    for part in texts:
        if part.end - part.start > share:
            head, tail = part.start + share // 2, part.end - share // 2
            # Whole lines keep base64 aligned.
            head = data.rfind(b"\n", max(part.start, head - limits.KB), head) + 1 or head
            tail = data.find(b"\n", tail, min(part.end, tail + limits.KB)) + 1 or tail
            pieces.append(data[position:head])
            position = tail
    return b"".join([*pieces, data[position:]])


def _fair_share(sizes: list[int], budget: int) -> int:
    """Returns the largest cap under which the sizes add up to no more than the budget."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > budget:
            return budget // (len(sizes) - done)
        budget -= size
    return max(sizes, default=0)


def _is_malformed(part: Part) -> bool:
    """Whether a mail program might read the part differently from the strict parser."""
    if part.encoding in UUENCODINGS:
        return True
    if part.children:
        if part.encoding == "quoted-printable" and part.type in ATTACHED_MESSAGES:
            return True
    elif part.type.startswith("multipart/"):
        return True
    return b"content-type" in part.header and not _is_regular(part.header.raw(b"content-type"))


@lru_cache(256)
def _is_regular(content_type: bytes) -> bool:
    return bool(_REGULAR_TYPE.fullmatch(content_type.lower()))
