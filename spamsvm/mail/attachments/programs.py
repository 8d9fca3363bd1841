"""Attachments that run when they are opened: programs, scripts and shortcuts, also inside a ZIP."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from spamsvm.mail import limits
from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import Part

_PROGRAMS = "exe scr pif cpl msi msix msc appx hta lnk scf vbe jse wsf wsh chm xll application apk"
_SOURCES = "bat cmd vbs js ps1 jar reg command"  # which programmers also send in earnest
_AMBIGUOUS = "com url iso img vhd vhdx sh app"  # these count only under a document's name
_DOCUMENTS = "pdf doc docx xls xlsx ppt pptx odt ods rtf txt csv jpg jpeg png gif mp3 mp4 wav zip"
_RUNNING = frozenset(f"{_PROGRAMS} {_SOURCES} {_AMBIGUOUS}".split())
_REVERSING = "\u202e"  # shows "invoice\u202efdp.exe" as "invoiceexe.pdf"
_PADDING = r"(?:\s|[\u2800_]{5})\Z"  # pushes the real extension out of sight
_MOST_ZIP_MEMBERS = 5  # a larger archive is someone's project, and not a wrapping
_MOST_ZIPS = 4


class Program(NamedTuple):
    name: str
    is_disguised: bool  # as a document
    is_source: bool


def programs_in(message: Message) -> Iterator[Program]:
    files = [part for part in message.parts if part.filename and not part.children]
    names = [part.filename for part in files]
    archives = [part for part in files if part.filename.lower().endswith(".zip")]
    names += [name for part in archives[:_MOST_ZIPS] for name in _members(part)]
    return filter(None, map(_as_program, names))


def _as_program(name: str) -> Program | None:
    # Windows drops dots and spaces from the end of a name.
    stem, dot, extension = name.lower().rstrip(". \t").rpartition(".")
    if not dot or extension not in _RUNNING:
        return None
    shown_extension = stem.rstrip(". \t_").rpartition(".")[2] if "." in stem else ""
    is_disguised = (
        shown_extension in _DOCUMENTS.split()
        or _REVERSING in name
        or bool(re.search(_PADDING, stem[-5:]))
    )
    if not is_disguised and extension in _AMBIGUOUS.split():
        return None
    return Program(name, is_disguised, extension in _SOURCES.split())


def _members(archive: Part) -> list[str]:
    """Reads only the archive's directory, which even a password does not hide."""
    if archive.end - archive.start > limits.DOCUMENT_BYTES:
        return []
    data = archive.content()
    if data.count(b"PK\x01\x02") > _MOST_ZIP_MEMBERS:  # one for each entry of the directory
        return []
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as opened:
            return opened.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        return []
