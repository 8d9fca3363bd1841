"""Turns what people hand to `MailVectorizer` into messages: lists, tables, texts and objects."""

import copy
from collections.abc import Iterator
from email.message import Message as EmailMessage
from email.policy import compat32
from typing import Any

from spamsvm.mail.message import Message
from spamsvm.mail.mime.charsets import to_bytes
from spamsvm.mail.wrapper import unwrapped

Document = bytes | bytearray | str | EmailMessage

INPUTS = ("message", "text")
_MOST_COLUMNS_NAMED = 8
_HEADER_OF_TEXT = b"Comments: a plain text\n\n"  # No feature comes from this field.


def messages_of(documents: Any, kind: str) -> Iterator[Message]:
    """Yields a message for each of a list or a column of documents. `kind` is one of INPUTS."""
    if kind not in INPUTS:
        raise ValueError(f"input must be one of {INPUTS}, not {kind!r}")
    if isinstance(documents, Document):
        raise ValueError(f"expected a list of {kind}s, not one {kind}")
    for position, document in enumerate(_one_column(documents)):
        if not isinstance(document, Document):
            raise TypeError(
                f"a {kind} must be bytes or text, but number {position} is {document!r:.40}. If a "
                "table has empty cells, drop those rows or use fillna('')."
            )
        if kind == "message":
            yield unwrapped(as_bytes(document))
        elif isinstance(document, EmailMessage):
            raise TypeError("an email message is no plain text; use input='message' for it")
        else:
            yield Message(_HEADER_OF_TEXT + as_bytes(document))


def _one_column(documents: Any) -> Any:
    shape: tuple[int, ...] = getattr(documents, "shape", ())
    if len(shape) != 2:
        return documents
    names = list(getattr(documents, "columns", ()))
    if shape[1] != 1:
        listed = ", ".join(map(repr, names[:_MOST_COLUMNS_NAMED]))
        raise ValueError(
            f"expected one column of texts or messages, but got {shape[1]}"
            + (f": {listed}. Pass one, such as table[{names[0]!r}]." if names else ". Pass one.")
        )
    return documents[names[0]] if names else documents[:, 0]


def as_bytes(document: Document) -> bytes:
    try:
        return to_bytes(document) if isinstance(document, str) else bytes(document)
    except UnicodeEncodeError:
        if isinstance(document, EmailMessage):
            return _encoded(document)
        return str(document).encode("utf-8", "replace")  # It has half of a surrogate pair.


def _encoded(message: EmailMessage) -> bytes:
    """Returns the bytes of a message made from text, which `email` writes only if it is ASCII."""
    message = copy.deepcopy(message)
    policy = compat32  # It writes any header, with encoded words where needed.
    for part in message.walk():
        part.preamble = part.epilogue = None  # No mail program shows these.
        try:
            if not part.is_multipart():
                part.as_bytes(policy=policy)
        except UnicodeEncodeError:
            _encode_body(part)
    return message.as_bytes(policy=policy)


def _encode_body(part: EmailMessage) -> None:
    text = str(part.get_payload())
    try:
        body = text.encode(part.get_content_charset("utf-8"))
    except (UnicodeEncodeError, LookupError):
        body = text.encode("utf-8", "replace")
        part.set_param("charset", "utf-8")
    part.set_payload(body.decode("ascii", "surrogateescape"))
