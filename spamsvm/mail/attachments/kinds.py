"""What a part holds, going by its first bytes, its type or its file's name."""

from enum import Enum, auto

from spamsvm.mail import limits
from spamsvm.mail.mime.tree import ATTACHED_MESSAGES, Part


class Kind(Enum):
    PLAIN = auto()
    HTML = auto()
    SVG = auto()
    CALENDAR = auto()
    MESSAGE = auto()
    SIGNED = auto()
    PDF = auto()
    ZIP = auto()  # which an office file is


_TYPES = {
    Kind.HTML: "text/html application/xhtml+xml application/html",
    Kind.SVG: "image/svg+xml image/svg",
    Kind.CALENDAR: "text/calendar application/ics text/x-vcalendar application/calendar",
    Kind.MESSAGE: " ".join(ATTACHED_MESSAGES),
    Kind.SIGNED: "application/pkcs7-mime application/x-pkcs7-mime",
    Kind.PDF: "application/pdf application/x-pdf",
}
_EXTENSIONS = {
    Kind.PLAIN: "txt",
    Kind.HTML: "html htm shtml shtm xhtml xht hta",
    Kind.SVG: "svg",
    Kind.CALENDAR: "ics ical vcs",
    Kind.MESSAGE: "eml mht mhtml",
    Kind.SIGNED: "p7m",
    Kind.PDF: "pdf",
}
_BY_TYPE = {name: kind for kind, names in _TYPES.items() for name in names.split()}
_BY_EXTENSION = {name: kind for kind, names in _EXTENSIONS.items() for name in names.split()}


def kind_of(part: Part) -> Kind | None:
    """Returns None for what is not read, such as a picture.

    A mail program shows inline text by its type, and the system opens a saved file by its name.
    """
    by_type = _BY_TYPE.get(part.type) or (Kind.PLAIN if part.is_text else None)
    if part.is_text and not part.is_attachment:
        return by_type
    start = part.first(limits.ATTACHMENT_BYTES).content()
    if start.startswith(b"PK\x03\x04"):
        return Kind.ZIP
    _, dot, extension = part.filename.rstrip(". ").rpartition(".")
    by_name = _BY_EXTENSION.get(extension.lower()) if dot else None
    if start.startswith(b"%PDF-") or (Kind.PDF in (by_type, by_name) and b"%PDF-" in start):
        return Kind.PDF
    if by_type is None or by_name in (None, by_type, Kind.PLAIN):
        return by_type or by_name
    return by_type if by_name is Kind.PDF else by_name
