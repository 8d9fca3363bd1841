"""The form in which a message is stored, and the identity that all its copies share."""

from spamsvm.mail.contents import Contents, contents_of
from spamsvm.mail.identity import cuts
from spamsvm.mail.message import Message, untagged
from spamsvm.mail.mime.charsets import as_browsers_read, to_bytes
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.mime.tree import Part

IDENTITY_VERSION = 1

_IDENTIFYING_FIELDS = (b"from", b"date", b"message-id")
_SAME_IN_ANY_CHARSET = bytes(range(32, 127)).replace(b"=", b"") + b"\t\n"


def reduced(message: Message) -> bytes:
    """Returns the message with its long attachments cut, but with all that was read of them.

    It has the features and the identity of the original.
    """
    parts = message.strict_parts
    if parts[0].is_text or not any(map(cuts.is_long_attachment, parts)):
        return message.data
    return _reduced(message, contents_of(message))


def identity(message: Message) -> str:
    """Returns a digest of what no mailbox and no filter changes.

    Stored and forgotten identities cannot be computed again, so this uses only code that is
    frozen: the strict parser, the cut, and the charsets of browsers.
    """
    root = message.strict_parts[0]
    fields = map(root.header.line, _IDENTIFYING_FIELDS)
    written = root.header.raw(b"subject")
    subject = message.untagged_subject
    if written.translate(None, _SAME_IN_ANY_CHARSET):
        subject = untagged(header_text(written, as_browsers_read))
    data = message.data
    if not root.is_text:
        data = cuts.with_cuts(data, list(filter(cuts.is_long_attachment, message.strict_parts)))
    digest = cuts.digest(
        b"\n".join([*fields, to_bytes(subject), b""]), memoryview(data)[root.start :]
    )
    return f"{IDENTITY_VERSION}-{digest[:32].decode()}"


def _reduced(message: Message, contents: Contents) -> bytes:
    header_end = message.root.start - 1
    can_keep = header_end > 0 and message.data.find(b"\n\n") == header_end - 1
    to_cut, fields = [], []
    for part in _long_in_both_trees(message):
        extracted = contents.extracted.get(part)
        if part in contents.needed_whole or (extracted and not can_keep):
            continue
        to_cut.append(part)
        if isinstance(extracted, Message):
            extracted = _reduced(extracted, contents)
        if extracted:
            fields.append(cuts.kept_field(part, extracted))
    data = cuts.with_cuts(message.data, to_cut)
    return b"".join([data[:header_end], *fields, data[header_end:]]) if fields else data


def _long_in_both_trees(message: Message) -> list[Part]:
    """Any other cut would change either the identity or what is read."""
    frozen = {(p.start, p.end) for p in message.strict_parts if cuts.is_long_attachment(p)}
    return [p for p in message.parts if cuts.is_long_attachment(p) and (p.start, p.end) in frozen]
