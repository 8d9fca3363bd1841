"""Reports: mail in which someone forwards other messages as attachments."""

from collections.abc import Iterable, Iterator

from spamsvm.mail import bounces
from spamsvm.mail.attachments.kinds import Kind, kind_of
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.sniffing import kind_of as kind_of_file
from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import ATTACHED_MESSAGES, Part
from spamsvm.mail.wrapper import unwrapped

_SAVED_PAGES = (".mht", ".mhtml")  # they have the form of a message


def attached_to(found: Found) -> list[Found]:
    """Returns the attached messages, each with a source such as `report.eml#2`."""
    raws = (part.content() for part in _message_parts(unwrapped(found.raw).root))
    mail = (raw for raw in raws if kind_of_file(raw) in ("message", "mbox"))
    return [
        Found(raw, f"{found.source}#{number}", modified=found.modified)
        for number, raw in enumerate(mail, 1)
    ]


def all_attached(mail: Iterable[Found], tally: Tally) -> Iterator[Found]:
    for found in mail:
        if not (attached := attached_to(found)):
            tally.skip("messages with no message attached")
        yield from attached


def own_words(report: Found) -> Message | None:
    """Returns the report without the messages in it, or None if a server sent those back."""
    message = unwrapped(report.raw)
    if bounces.is_bounce(message.root):
        return None
    pieces, position = [], 0
    for part in _message_parts(message.root):
        pieces.append(message.data[position : part.start])
        position = part.end
    return Message(b"".join([*pieces, message.data[position:]]), skips_attachments=True)


def _message_parts(part: Part) -> Iterator[Part]:
    if part.type.startswith("multipart/"):
        for child in part.children:
            yield from _message_parts(child)
    elif not part.filename.lower().endswith(_SAVED_PAGES):
        is_file = part.filename and not part.children
        if part.type in ATTACHED_MESSAGES or (is_file and kind_of(part) is Kind.MESSAGE):
            yield part
