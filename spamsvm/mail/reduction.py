"""The form in which a message is stored, and the identity that all its copies share."""

from spamsvm.mail import cuts
from spamsvm.mail.charsets import as_browsers_read, to_bytes
from spamsvm.mail.contents import Contents, contents_of
from spamsvm.mail.decoding import header_text
from spamsvm.mail.message import Message, untagged
from spamsvm.mail.mime import Part

IDENTITY_VERSION = 1

_IDENTIFYING_FIELDS = (b"from", b"date", b"message-id")


def reduced(message: Message) -> bytes:
    """Returns the message with its long attachments cut, but with all that was read of them.

    It has the features and the identity of the original.
    """
    if not any(map(cuts.is_long_attachment, message.frozen_parts)):
        return message.data
    return _reduced(message, contents_of(message))


def identity(message: Message, reduced_form: bytes | None = None) -> str:
    """Returns a digest of what no mailbox and no filter changes.

    Stored and forgotten identities cannot be computed again, so this uses only the readings that
    are frozen: the first parse, the cut, and the charsets of browsers. `reduced_form` is not used.
    """
    root = message.frozen_parts[0]
    fields = [b" ".join(root.header.raw(name).split()) for name in _IDENTIFYING_FIELDS]
    subject = untagged(header_text(root.header.raw(b"subject"), as_browsers_read))
    attachments = list(filter(cuts.is_long_attachment, message.frozen_parts))
    body = cuts.with_cuts(message.data, attachments)[root.start :]
    digest = cuts.digest(b"\n".join([*fields, to_bytes(subject), body]))
    return f"{IDENTITY_VERSION}-{digest[:32].decode()}"


def _reduced(message: Message, contents: Contents) -> bytes:
    header_end = message.root.start - 1
    can_keep = header_end > 0 and message.data.find(b"\n\n") == header_end - 1
    to_cut, fields = [], []
    for part in _long_in_both_readings(message):
        reading = contents.readings.get(part)
        if part in contents.needed_whole or (reading and not can_keep):
            continue
        to_cut.append(part)
        if isinstance(reading, Message):
            reading = _reduced(reading, contents)
        if reading:
            fields.append(cuts.kept_field(part, reading))
    data = cuts.with_cuts(message.data, to_cut)
    return b"".join([data[:header_end], *fields, data[header_end:]]) if fields else data


def _long_in_both_readings(message: Message) -> list[Part]:
    """Any other cut would change either the identity or what is read."""
    frozen = {(p.start, p.end) for p in message.frozen_parts if cuts.is_long_attachment(p)}
    return [p for p in message.parts if cuts.is_long_attachment(p) and (p.start, p.end) in frozen]
