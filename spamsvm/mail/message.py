"""A message as a mail program presents it."""

import re
from collections.abc import Iterator

from spamsvm.mail import limits
from spamsvm.mail.canonical import canonical
from spamsvm.mail.mime import ATTACHED_MESSAGES, Parser, Part

_TAG = r"(?:(?:possible|probable|probably|suspected|likely|maybe|high)[ _-])?(?:spam|junk)"
_TAG_SCORE = r"(?:[ :=]{0,2}\(?-?\d[\d./]{0,12}%?\)?)?\??"
_TAG_WORD = re.compile("spam|junk|unsure")  # a much quicker search
_SPAM_TAG = (  # compiled on first use
    rf"(?:\*{{1,9}} ?{_TAG}{_TAG_SCORE} ?\*{{1,9}}|[\[{{(<]\*{{0,9}} ?{_TAG}{_TAG_SCORE} ?\*{{0,9}}"
    rf"[\]}})>]|^{_TAG}{_TAG_SCORE}:|\?{{3}}unsure\?{{3}}):? ?"
)


class Message:
    """Any bytes make a message: nothing here raises on bad mail."""

    __slots__ = ("data", "defects", "header", "parts", "root", "subject", "untagged_subject")

    def __init__(self, raw: bytes) -> None:
        self._parse(canonical(raw))
        if len(self.data) > limits.TEXT_BYTES:
            self._parse(canonical(_with_text_cut(self.data, self.parts)))
        self.header = self.root.header
        self.subject = self.header.text(b"subject")
        self.untagged_subject = _untagged(self.subject)

    def _parse(self, data: bytes) -> None:
        parser = Parser(data)
        self.data = data
        self.root = parser.parse()
        self.parts = list(self.root.walk())
        self.defects = parser.defects

    def shown_parts(self) -> list[Part]:
        """The text that opens with the message; attached text only if there is no other."""
        if self.root.type.startswith("text/"):
            return [self.root]
        shown = list(_shown(self.root))
        inline = [
            part for part in shown if part.header.keyword(b"content-disposition") != "attachment"
        ]
        return list(_opened(inline if any(map(_has_content, inline)) else shown))

    def passed_over_parts(self) -> list[Part]:
        """The plain alternatives that a mail program does not show."""
        return [
            choice
            for part in self.parts
            if part.type == "multipart/alternative" and part.children
            for choice in _choices(part)[1:]
            if choice.type == "text/plain"
        ]


def _untagged(subject: str) -> str:
    """Without the tags that filters add, such as [SPAM]."""
    if not _TAG_WORD.search(subject.lower()):
        return subject
    return re.sub(_SPAM_TAG, "", subject, flags=re.IGNORECASE).strip()


def _shown(part: Part) -> Iterator[Part]:
    if part.is_text:
        yield part
    elif part.type == "multipart/alternative":
        yield from _shown(_choices(part)[0])
    elif part.type == "multipart/related":
        # The other parts are the first one's pictures and such, and are not shown themselves.
        start = part.header.parameter(b"content-type", b"start")
        ordered = sorted(part.children, key=lambda child: not _has_id(child, start))
        yield from next(filter(None, (list(_shown(child)) for child in ordered)), [])
    else:
        for child in part.children:
            yield from _shown(child)


def _has_id(part: Part, wanted: bytes) -> bool:
    return bool(wanted) and part.header.raw(b"content-id").strip() == wanted


def _opened(parts: list[Part]) -> Iterator[Part]:
    """With the text of the first few attached messages that were sent in base64."""
    left = limits.ENCODED_MESSAGES
    for part in parts:
        if left and part.encoding == "base64" and part.type in ATTACHED_MESSAGES:
            left -= 1
            yield from _shown(Message(part.content()).root)
        else:
            yield part


def _choices(alternative: Part) -> list[Part]:
    """The alternatives from best to worst: HTML before plain text, then the later one."""

    def rank(choice: Part) -> tuple[bool, bool]:
        types = {part.type for part in choice.walk() if _has_content(part)}
        return "text/html" in types, "text/plain" in types

    return sorted(alternative.children, key=rank)[::-1]


def _has_content(part: Part) -> bool:
    return part.end - part.start > 100 or bool(part.body.strip())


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
    """The largest cap under which the sizes add up to no more than the budget."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > budget:
            return budget // (len(sizes) - done)
        budget -= size
    return max(sizes, default=0)
