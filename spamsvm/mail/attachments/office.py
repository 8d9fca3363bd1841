"""The text and the links of a Word, Excel, PowerPoint or OpenDocument file."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from xml.parsers import expat

from spamsvm.mail import limits

_DIRECTORY_ENTRY = b"PK\x01\x02"
_READABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others cannot be unpacked in part
# The types of the members that hold text, in the order in which they are read.
_SHOWN_TYPES = (".main+", ".sharedstrings+", ".slide+", ".drawing+", ".header+", ".worksheet+")
_TEXT_ELEMENTS = ("t", "text:p", "text:h")
_BREAKS = ("p", "br", "cr", "tab", "si", "is", "text:p", "text:h", "text:s", "text:tab")
_FORMULAS = ("instrText", "f")
_ADDRESS = re.compile(r'https?://[^\s"]+')
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OverflowError),
    *(LookupError, RuntimeError, ValueError),
)

Attributes = dict[str, str]


def text_of(data: bytes, most_unpacked: int) -> bytes:
    """Returns in UTF-8 what was found before any damage or limit. An archive gives nothing."""
    page = _Page()
    if data.count(_DIRECTORY_ENTRY) <= limits.OFFICE_MEMBERS:
        with suppress(*_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as archive:
            _Package(archive, most_unpacked).read_into(page)
    half = limits.EXTRACTED_BYTES // 2
    found = ("".join(page.texts), "\n".join(page.links))
    return b"\n".join(each[:half].encode()[: half - 1] for each in found).strip()


class _Page:
    """Gathers what the elements of a member show."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.links: list[str] = []
        self.size = 0
        self._open_texts = 0
        self._is_hidden = False
        self._formula: list[str] | None = None

    def start(self, name: str, attributes: Attributes) -> None:
        name = _short(name)
        self._open_texts += name in _TEXT_ELEMENTS
        if name == "vanish":
            self._is_hidden = not {"0", "false", "off"}.intersection(attributes.values())
        elif name == "r":
            self._is_hidden = False
        elif name in _FORMULAS:
            self._formula = []
        elif name == "Relationship" and attributes.get("TargetMode") == "External":
            self.links += _ADDRESS.findall(attributes.get("Target", ""))
        elif name in ("text:a", "fldSimple"):
            self.links += _ADDRESS.findall(" ".join(attributes.values()))

    def end(self, name: str) -> None:
        name = _short(name)
        self._open_texts -= name in _TEXT_ELEMENTS
        if name in _BREAKS and self.texts and self.texts[-1] != "\n":
            self.texts.append("\n")
        elif name in _FORMULAS:
            self.links += _ADDRESS.findall("".join(self._formula or ()))
            self._formula = None

    def characters(self, text: str) -> None:
        if self._formula is not None:
            self._formula.append(text)
        elif self._open_texts and not self._is_hidden:
            self.texts.append(text)
            self.size += len(text)


class _Package:
    def __init__(self, archive: zipfile.ZipFile, most_unpacked: int) -> None:
        self._archive = archive
        self._members = {
            member.filename.lower(): member
            for member in archive.infolist()
            if member.compress_type in _READABLE
        }
        self._bytes_left = most_unpacked

    def read_into(self, page: _Page) -> None:
        shown = self._shown_members()
        for name in shown:  # the links come first, since the text can use up the limit
            folder, slash, file = name.rpartition("/")
            self._parse(f"{folder}{slash}_rels/{file}.rels", page.start)
        for name in shown:
            if page.size < limits.EXTRACTED_BYTES:
                self._parse(name, page.start, page.end, page.characters)

    def _shown_members(self) -> list[str]:
        if "mimetype" in self._members and "content.xml" in self._members:
            return ["content.xml"]
        types: dict[str, str] = {}  # by a member's name, or by its extension

        def note(_name: str, attributes: Attributes) -> None:
            key = attributes.get("PartName") or attributes.get("Extension", "")
            types[key.lstrip("/").lower()] = attributes.get("ContentType", "").lower()

        self._parse("[content_types].xml", note)
        return [
            name
            for wanted in _SHOWN_TYPES
            for name in self._members
            if wanted in (types.get(name) or types.get(name.rpartition(".")[2], ""))
        ]

    def _parse(
        self,
        name: str,
        start: Callable[[str, Attributes], None],
        end: Callable[[str], None] | None = None,
        characters: Callable[[str], None] | None = None,
    ) -> None:
        if name not in self._members or self._bytes_left <= 0:
            return
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = _refuse
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = characters
        allowed, self._bytes_left = self._bytes_left, 0  # a damaged member uses up the rest
        with self._archive.open(self._members[name]) as member:
            xml = member.read(allowed)
        self._bytes_left = allowed - len(xml)
        with suppress(expat.ExpatError):
            parser.Parse(xml, True)


def _short(name: str) -> str:
    """Returns an element's name without its prefix, unless that is OpenDocument's for text."""
    return name if name.startswith("text:") else name.rpartition(":")[2]


def _refuse(*_declaration: object) -> None:
    raise ValueError("no office file declares entities, and they can expand without end")
