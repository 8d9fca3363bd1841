"""The tree of a message's parts, each a range of its bytes.

Stored identities depend on `Parser`, so it is frozen: new rules go into lenient_parser.py.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from spamsvm.mail import limits
from spamsvm.mail._native import find
from spamsvm.mail.mime import charsets
from spamsvm.mail.mime.canonical import ENVELOPE_LINES
from spamsvm.mail.mime.decoding import header_text, undo_transfer_encoding
from spamsvm.mail.mime.header import Header, read_header

ATTACHED_MESSAGES = ("message/rfc822", "message/global")
UUENCODINGS = frozenset(("x-uuencode", "uuencode", "x-uue", "uue", "x-uuencoded"))
KNOWN_TYPE = rb"(?:text|multipart|message|application|image|audio|video|font|model)/[\w.+-]++"
_ENVELOPE = re.compile(ENVELOPE_LINES)
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+(?:\n|\Z)")
_MOST_FALSE_DELIMITERS = 100_000


class Part:
    """A header, and the body `data[start:end]`: either content, or the parts in `children`."""

    __slots__ = (
        *("charset", "children", "cut", "data", "deletes_spaces", "encoding", "end", "filename"),
        *("header", "is_attachment", "most_converted", "start", "type"),
    )

    def __init__(self, data: bytes, header: Header, start: int, end: int, default: str) -> None:
        self.data = data
        self.header = header
        self.start = start
        self.end = end
        declared, self.charset, self.deletes_spaces, self.filename = _read_type(
            header.raw(b"content-type")
        )
        self.type = declared if "/" in declared else default
        self.encoding = header.keyword(b"content-transfer-encoding")
        self.is_attachment = False
        if b"content-disposition" in header:
            self.is_attachment = header.keyword(b"content-disposition") == "attachment"
            self.filename = _name_in(header, b"content-disposition", b"filename") or self.filename
        self.children: list[Part] = []
        self.most_converted = limits.CONVERTED_BYTES  # its share, if the message has more text
        self.cut: bytes | None = None  # its stored form, once cuts.py has made that

    @property
    def body(self) -> bytes:
        return self.data[self.start : self.end]

    @property
    def is_text(self) -> bool:
        """This is also true of a container whose parts were not found, which is read as text."""
        return not self.children and self.type.startswith(("text/", "multipart/", "message/"))

    def content(self) -> bytes:
        return undo_transfer_encoding(self.body, self.encoding)

    def first(self, size: int) -> "Part":
        """Returns the part as it would be with only so many bytes in its body."""
        end = min(self.end, self.start + size)
        return type(self)(self.data, self.header, self.start, end, self.type)

    def declared_charset(self, content: bytes, *, is_markup: bool = False) -> str:
        """Returns the charset that the header names, or else the one that the content does."""
        if self.charset and charsets.is_known(self.charset):
            return self.charset
        return charsets.declared_within(content, is_markup=is_markup or self.type == "text/html")

    def utf8(self, *, is_markup: bool = False) -> bytes:
        """Returns the text, with any bytes of an unknown charset left as they are."""
        content = self.content()
        charset = self.declared_charset(content, is_markup=is_markup)
        text = charsets.to_utf8(content, charset, self.most_converted)
        if self.deletes_spaces:
            return text.replace(b" \n", b"")  # RFC 3676: such a line break can fall inside a word
        return text

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()


@lru_cache(256)  # most mail repeats the same few values
def _read_type(value: bytes) -> tuple[str, str, bool, str]:
    """Returns the type, the charset, whether DelSp is set, and the file's name."""
    name = b"content-type"
    header = Header.of((name, value))
    charset = header.parameter(name, b"charset").strip(b"' ").partition(b" ")[0]
    return (
        header.keyword(name),
        charset.lower().decode("latin-1"),
        header.parameter(name, b"delsp").lower() == b"yes",
        _name_in(header, name, b"name"),
    )


def _name_in(header: Header, field: bytes, key: bytes) -> str:
    name = header.parameter(field, key, charsets.to_text)
    return header_text(name) if name else ""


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
        part = self._new_part(header, body, end, default_type)
        is_multipart = part.type.startswith("multipart/")
        is_message = self._holds_a_message(part)
        if (is_multipart or is_message) and depth >= limits.NESTING:
            self.defects.add("nested too deep")
        elif is_multipart:
            part.children = self._children(part, depth + 1)
        elif is_message and body < end:
            envelope = _ENVELOPE.match(self._data, body, end)
            first_field = envelope.end() if envelope else body
            part.children = [self._part(first_field, end, depth + 1, "text/plain")]
        return part

    def _new_part(self, header: Header, start: int, end: int, default_type: str) -> Part:
        return Part(self._data, header, start, end, default_type)

    def _holds_a_message(self, part: Part) -> bool:
        return part.type in ATTACHED_MESSAGES and part.encoding != "base64"

    def _boundary(self, parent: Part) -> bytes:
        return parent.header.parameter(b"content-type", b"boundary").rstrip()

    def _children(self, parent: Part, depth: int) -> list[Part]:
        default_type = "message/rfc822" if parent.type == "multipart/digest" else "text/plain"
        children = []
        for start, end in self._sections(parent):
            if not self._parts_left:
                # The rest is read as text, so that a run of parts hides nothing behind it.
                self.defects.add("too many parts")
                children.append(Part(self._data, Header.of(), start, parent.end, "text/plain"))
                break
            self._parts_left -= 1
            children.append(self._part(start, end, depth, default_type))
        if not children:
            self.defects.add("boundary missing")
        return children

    def _sections(self, parent: Part) -> Iterator[tuple[int, int]]:
        """Yields the ranges between the boundary lines of a multipart body."""
        boundary = self._boundary(parent)
        if not boundary:
            return
        delimiter = b"\n--" + boundary
        section = None
        position = parent.start - 1
        while line_end := self._delimiter_line(delimiter, position, parent.end):
            position = line_end.start()
            if section is not None:
                yield section, max(section, position - len(delimiter))
            if line_end[1]:
                return
            section = line_end.end()
        if section is not None:
            self.defects.add("never closed")
            yield section, parent.end

    def _delimiter_line(self, delimiter: bytes, position: int, end: int) -> re.Match[bytes] | None:
        """Finds the next boundary line, and returns what follows the delimiter on it."""
        while self._false_delimiters_left:
            found = find(self._data, delimiter, position, end)
            if found < 0:
                break
            position = found + len(delimiter)
            if line_end := _DELIMITER_END.match(self._data, position, end):
                return line_end
            self._false_delimiters_left -= 1
        return None


def is_encoded(part: Part) -> bool:
    return part.encoding in ("base64", "quoted-printable") or part.encoding in UUENCODINGS
