"""SpamAssassin's report, which wraps the original message as an attachment."""

from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import Part

_MOST_WRAPPERS = 3


def readings(raw: bytes) -> list[Message]:
    """Returns the message itself, and then the covers that it was wrapped in, if any.

    Anyone can imitate a wrapper, so a cover is never thrown away: the filter judges it too.
    """
    message = Message(raw)
    covers: list[Message] = []
    while len(covers) < _MOST_WRAPPERS and (original := _wrapped_original(message)):
        data = message.data
        cover = Message(data[: original.start] + data[original.end :], is_cover=True)
        if b"spam" not in message.frozen_parts[0].children[0].content().lower():
            return [message, cover, *covers]  # the shape of a report, with no report in it
        covers.append(cover)
        message = Message(original.content())
    return [message, *covers]


def unwrapped(raw: bytes) -> Message:
    return readings(raw)[0]


def _wrapped_original(message: Message) -> Part | None:
    root = message.frozen_parts[0]  # what is unwrapped decides the identity
    if root.type != "multipart/mixed" or len(root.children) != 2:
        return None
    report, attached = root.children
    marked = attached.header.parameter(b"content-type", b"x-spam-type") == b"original"
    return attached if marked and report.is_text and attached.start < attached.end else None
