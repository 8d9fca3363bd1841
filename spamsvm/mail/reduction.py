"""The form in which a message is stored, and the identity that all its copies share."""

import re

from spamsvm.mail import limits
from spamsvm.mail.decoding import to_bytes
from spamsvm.mail.message import Message
from spamsvm.mail.mime import Part

IDENTITY_VERSION = 1

_IDENTIFYING_FIELDS = (b"from", b"date", b"message-id")
_NOTE = b"[spamsvm kept the start of %d bytes with SHA-256 %s]"
_NOTE_AT_END = re.compile(rb"\[spamsvm kept the start of (\d{1,12}) bytes with SHA-256 \w+\]\s*\Z")
_NOTE_ROOM = 128


def reduced(message: Message) -> bytes:
    """The message with each long attachment cut to its start, size and digest."""
    data, pieces, position = message.data, [], 0
    for part in message.parts:
        if _is_long_attachment(part):
            body = part.body
            start = body[: limits.ATTACHMENT_BYTES]
            # The note shares its line with the cut, which then cannot become a boundary.
            pieces += [data[position : part.start], start, _NOTE % (len(body), _digest(body))]
            position = part.end
    if not pieces:
        return data
    return b"".join([*pieces, data[position:] or b"\n"])


def original_size(attachment: Part) -> int:
    """The encoded size of an attachment, be it whole or reduced."""
    note = None if _is_long_attachment(attachment) else _NOTE_AT_END.search(attachment.body)
    return int(note[1]) if note else attachment.end - attachment.start


def identity(message: Message, reduced_form: bytes) -> str:
    """A digest of what no mailbox and no filter changes."""
    fields = [b" ".join(message.header.raw(name).split()) for name in _IDENTIFYING_FIELDS]
    body = reduced_form[message.root.start :]
    digest = _digest(b"\n".join([*fields, to_bytes(message.untagged_subject), body]))
    return f"{IDENTITY_VERSION}-{digest[:32].decode()}"


def _is_long_attachment(part: Part) -> bool:
    is_long = part.end - part.start > limits.ATTACHMENT_BYTES + _NOTE_ROOM
    return is_long and not part.children and not part.is_text


def _digest(data: bytes) -> bytes:
    import hashlib  # loads OpenSSL, which scoring a message does without

    return hashlib.sha256(data).hexdigest().encode()
