"""The tree of a message's parts, each a range of its bytes."""

import re
from collections.abc import Iterator

from spamsvm.mail import limits
from spamsvm.mail.canonical import ENVELOPE_LINES
from spamsvm.mail.decoding import header_text, to_utf8, undo_transfer_encoding
from spamsvm.mail.header import Header, read_header

ATTACHED_MESSAGES = ("message/rfc822", "message/global")
_ENVELOPE = re.compile(ENVELOPE_LINES)
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+(?:\n|\Z)")
_MOST_FALSE_DELIMITERS = 100_000


class Part:
    """A header, and the body `data[start:end]`: either content, or the parts in `children`."""

    __slots__ = ("children", "data", "encoding", "end", "header", "start", "type")

    def __init__(self, data: bytes, header: Header, start: int, end: int, default: str) -> None:
        self.data = data
        self.header = header
        self.start = start
        self.end = end
        declared = header.keyword(b"content-type")
        self.type = declared if "/" in declared else default
        self.encoding = header.keyword(b"content-transfer-encoding")
        self.children: list[Part] = []

    @property
    def body(self) -> bytes:
        return self.data[self.start : self.end]

    @property
    def charset(self) -> str:
        label = self.header.parameter(b"content-type", b"charset")
        return label.strip(b"' ").partition(b" ")[0].lower().decode("latin-1")

    @property
    def filename(self) -> str:
        name = self.header.parameter(b"content-disposition", b"filename")
        name = name or self.header.parameter(b"content-type", b"name")
        return header_text(name) if name else ""

    @property
    def is_text(self) -> bool:
        """Also true of a container whose parts could not be found: it is read as it stands."""
        return not self.children and self.type.startswith(("text/", "multipart/", "message/"))

    def content(self) -> bytes:
        return undo_transfer_encoding(self.body, self.encoding)

    def utf8(self) -> bytes:
        """The text, with any bytes of an unknown charset left as they are."""
        text = to_utf8(self.content(), self.charset)
        if self.header.parameter(b"content-type", b"delsp").lower() == b"yes":
            return text.replace(b" \n", b"")  # RFC 3676: such a line break can fall inside a word
        return text

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Parser:
    """Reads one canonical message into its tree, noting in `defects` what was broken."""

    def __init__(self, data: bytes) -> None:
        self.defects: set[str] = set()
        self._data = data
        self._parts_left = limits.PARTS
        self._false_delimiters_left = _MOST_FALSE_DELIMITERS

    def parse(self) -> Part:
        return self._part(0, len(self._data), 0, "text/plain")

    def _part(self, start: int, end: int, depth: int, default_type: str) -> Part:
        most = limits.PART_HEADER_BYTES if depth else limits.HEADER_BYTES
        header, body = read_header(self._data, start, end, most)
        part = Part(self._data, header, body, end, default_type)
        is_multipart = part.type.startswith("multipart/")
        is_message = part.type in ATTACHED_MESSAGES and part.encoding != "base64"
        if (is_multipart or is_message) and depth >= limits.NESTING:
            self.defects.add("nested too deep")
        elif is_multipart:
            part.children = self._children(part, depth + 1)
        elif is_message and body < end:
            envelope = _ENVELOPE.match(self._data, body, end)
            first_field = envelope.end() if envelope else body
            part.children = [self._part(first_field, end, depth + 1, "text/plain")]
        return part

    def _children(self, parent: Part, depth: int) -> list[Part]:
        default_type = "message/rfc822" if parent.type == "multipart/digest" else "text/plain"
        children = []
        for start, end in self._sections(parent):
            if not self._parts_left:
                # The rest is read as text, so that a run of parts hides nothing behind it.
                self.defects.add("too many parts")
                children.append(Part(self._data, Header(), start, parent.end, "text/plain"))
                break
            self._parts_left -= 1
            children.append(self._part(start, end, depth, default_type))
        if not children:
            self.defects.add("boundary missing")
        return children

    def _sections(self, parent: Part) -> Iterator[tuple[int, int]]:
        """The ranges between the boundary lines of a multipart body."""
        boundary = parent.header.parameter(b"content-type", b"boundary").rstrip()
        if not boundary:
            return
        data, delimiter = self._data, b"\n--" + boundary
        section = None
        position = parent.start - 1
        while self._false_delimiters_left:
            found = data.find(delimiter, position, parent.end)
            if found < 0:
                break
            position = found + len(delimiter)
            line_end = _DELIMITER_END.match(data, position, parent.end)
            if not line_end:
                self._false_delimiters_left -= 1
                continue
            if section is not None:
                yield section, max(section, found)
            if line_end[1]:
                return
            section = line_end.end()
        if section is not None:
            self.defects.add("never closed")
            yield section, parent.end
