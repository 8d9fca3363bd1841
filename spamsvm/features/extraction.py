"""Chooses what the C++ tokenizer gets to see of a message."""

from collections.abc import Iterator

from spamsvm.features import _native
from spamsvm.features.fields import learned_fields, shown_from
from spamsvm.mail.charsets import to_bytes, to_text
from spamsvm.mail.contents import contents_of
from spamsvm.mail.cuts import original_size
from spamsvm.mail.message import Message

# Raise it with any change to a message's ids or to their scaling.
FEATURE_VERSION = 2

TOKENIZERS = ("views", "whitespace")
VIEWS = ("words", "headers", "structure", "text 4-grams", "header 4-grams", "sender")


def vector(
    message: Message,
    tokenizer: str,
    *,
    in_order: bool = True,
    names: dict[int, bytes] | None = None,
    authserv_id: str | None = None,
) -> bytes:
    """Returns the message's feature ids, as 32-bit numbers. `names` gains the name of each.

    `authserv_id` names the server whose Authentication-Results are trusted. Without it, that is
    the server that wrote the topmost.
    """
    subject = to_bytes(message.untagged_subject)
    if tokenizer == "whitespace":
        shown = [(part.type == "text/html", part.utf8()) for part in message.shown_parts()]
        return _native.extract_keywords(subject, shown, in_order, names)
    contents = contents_of(message)
    return _native.extract_views(
        subject,
        learned_fields(message.header),
        shown_from(message.header),
        contents.letter,
        contents.spare,
        contents.attached,
        [part.utf8() for part in message.passed_over_parts()],
        [(family, to_bytes(token)) for family, token in _facts(message)],
        to_bytes(authserv_id or ""),
        in_order,
        names,
    )


def named_features(
    message: Message, tokenizer: str, *, authserv_id: str | None = None
) -> tuple[bytes, dict[int, str]]:
    """Returns what `vector` does, and the readable name of each id."""
    names: dict[int, bytes] = {}
    ids = vector(message, tokenizer, names=names, authserv_id=authserv_id)
    return ids, {feature: to_text(name) for feature, name in names.items()}


def view_of(feature: int) -> str:
    return VIEWS[feature >> _native.HASH_BITS]


def _facts(message: Message) -> Iterator[tuple[str, str]]:
    for defect in sorted(message.defects):
        yield "broken MIME", defect
    for part in message.parts:
        if part.header.raw(b"content-type"):
            yield "part", part.type
        if part.encoding:
            yield "encoding", f"{part.type} in {part.encoding}"
        if part.children:
            continue
        if charset := part.charset:
            yield "charset", charset
        if name := part.filename:
            stem, _, extension = to_text(_native.fold(to_bytes(name))).rpartition(".")
            yield "attachment type", extension
            yield from (("attachment name", word) for word in stem.replace("_", " ").split()[:8])
        if not part.is_text:
            yield (
                "attachment size",
                f"{part.type} under 4^{original_size(part).bit_length() // 2 + 1}",
            )
