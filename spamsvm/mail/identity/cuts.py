"""How a long attachment is cut for storing, and how what was read of it is kept.

Identities are digests of the cut form, so the cut and its note never change.
"""

import binascii
import re

from spamsvm.mail import limits
from spamsvm.mail.mime.tree import Part

_NOTE = b"[spamsvm kept the start of %d bytes with SHA-256 %s]"
_NOTE_AT_END = rb"\[spamsvm kept the start of (\d{1,12}) bytes with SHA-256 (\w+)\]\s*\Z"
_NOTE_ROOM = 128

# A header field is no part of an identity, so what was read is kept in one, in base64.
_KEPT_FIELD = b"X-Kept-By-SpamSVM: %s\n"
_KEPT_LINES = rb"(?: [A-Za-z0-9+/=]++\n)*+"
_BYTES_IN_A_LINE = 57


def is_long_attachment(part: Part) -> bool:
    is_long = part.end - part.start > limits.ATTACHMENT_BYTES + _NOTE_ROOM
    return is_long and not part.children and not part.is_text


def cut_body(attachment: Part) -> bytes:
    """Returns the start of a long attachment, with a note of its size and digest."""
    if attachment.cut is None:
        body = attachment.body
        # The note shares its line with the cut, which then cannot become a boundary.
        attachment.cut = body[: limits.ATTACHMENT_BYTES] + _NOTE % (len(body), digest(body))
    return attachment.cut


def with_cuts(data: bytes, attachments: list[Part]) -> bytes:
    """Returns the message with these of its parts cut."""
    pieces, position = [], 0
    for part in attachments:
        pieces += [data[position : part.start], cut_body(part)]
        position = part.end
    return b"".join([*pieces, data[position:] or b"\n"]) if pieces else data


def note_in(part: Part) -> re.Match[bytes] | None:
    """Finds the note of an attachment that was cut. Its groups are the size and the digest."""
    is_short = part.end - part.start <= limits.ATTACHMENT_BYTES + _NOTE_ROOM
    return re.search(_NOTE_AT_END, part.body) if is_short else None


def original_size(attachment: Part) -> int:
    """Returns the encoded size of an attachment, be it whole or cut."""
    note = note_in(attachment)
    return int(note[1]) if note else attachment.end - attachment.start


def kept_field(attachment: Part, extracted: bytes) -> bytes:
    """Returns the header field that keeps what was read of a long attachment."""
    its_digest = cut_body(attachment).rpartition(b" ")[2].rstrip(b"]")
    starts = range(0, len(extracted), _BYTES_IN_A_LINE)
    lines = (b" " + binascii.b2a_base64(extracted[at : at + _BYTES_IN_A_LINE]) for at in starts)
    return _KEPT_FIELD % its_digest + b"".join(lines)


def kept_text(attachment: Part) -> bytes:
    """Returns what `kept_field` kept of an attachment that is now cut, if anything."""
    note = note_in(attachment)
    if not note:
        return b""
    data, field = attachment.data, _KEPT_FIELD % note[2]
    found = data.find(field, 0, data.find(b"\n\n") + 1)
    lines = re.compile(_KEPT_LINES).match(data, found + len(field)) if found >= 0 else None
    try:
        return binascii.a2b_base64(lines[0]) if lines else b""
    except binascii.Error:
        return b""


def digest(data: bytes, more: bytes | memoryview = b"") -> bytes:
    import hashlib  # loads OpenSSL, which scoring a message does without

    state = hashlib.sha256(data)
    state.update(more)
    return state.hexdigest().encode()
