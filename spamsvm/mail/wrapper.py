"""SpamAssassin's report, which wraps the original message as an attachment."""

from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import Part

_MOST_WRAPPERS = 3


def layers_of(raw: bytes) -> list[Message]:
    """Returns the original message, and then any wrappers around it, from the inside out.

    A wrapper can be forged, so it is kept, and the filter scores it too.
    """
    message = Message(raw)
    wrappers: list[Message] = []
    while len(wrappers) < _MOST_WRAPPERS and (original := _wrapped_original(message)):
        data = message.data
        wrapper = Message(data[: original.start] + data[original.end :], skips_attachments=True)
        if b"spam" not in message.strict_parts[0].children[0].content().lower():
            return [message, wrapper, *wrappers]  # shaped like a report, but it is not one
        wrappers.append(wrapper)
        message = Message(original.content())
    return [message, *wrappers]


def unwrapped(raw: bytes) -> Message:
    return layers_of(raw)[0]


def _wrapped_original(message: Message) -> Part | None:
    root = message.strict_parts[0]  # what is unwrapped decides the identity
    if root.type != "multipart/mixed" or len(root.children) != 2:
        return None
    report, attached = root.children
    marked = attached.header.parameter(b"content-type", b"x-spam-type") == b"original"
    return attached if marked and report.is_text and attached.start < attached.end else None
