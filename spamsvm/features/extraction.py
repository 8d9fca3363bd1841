"""Chooses what the C++ tokenizer gets to see of a message."""

from collections.abc import Iterator

from spamsvm.features import _native
from spamsvm.mail.decoding import header_text, to_bytes, to_text
from spamsvm.mail.message import Message
from spamsvm.mail.reduction import original_size

# Raise it with any change to a message's ids or to their scaling.
FEATURE_VERSION = 1

TOKENIZERS = ("views", "whitespace")
VIEWS = ("words", "headers", "structure", "text 4-grams", "header 4-grams", "sender")

# An allow-list, because no deny-list keeps up with the headers that give the label away.
_LEARNED_FIELDS = frozenset(
    b"""from sender reply-to return-path errors-to to cc received message-id in-reply-to
    references mime-version organization user-agent x-mailer x-mimeole x-priority
    x-msmail-priority importance precedence auto-submitted list-id list-unsubscribe
    list-unsubscribe-post list-post mailing-list x-originating-ip content-language
    authentication-results dkim-signature""".split()
)
_MOST_FIELDS = 200
_QUESTION_MARK = ord("?")  # of an encoded word; a byte is far quicker to find than a string


def vector(
    message: Message,
    tokenizer: str,
    *,
    in_order: bool = True,
    names: dict[int, bytes] | None = None,
) -> bytes:
    """The message's feature ids, as 32-bit numbers. `names` gains the name of each."""
    subject = to_bytes(message.untagged_subject)
    shown = [(part.type == "text/html", part.utf8()) for part in message.shown_parts()]
    if tokenizer == "whitespace":
        return _native.extract(subject, [], shown, [], [], True, in_order, names)
    fields = [
        (name, to_bytes(header_text(value)) if _QUESTION_MARK in value else value)
        for name, value in message.header.fields()
        if name in _LEARNED_FIELDS
    ]
    passed_over = [part.utf8() for part in message.passed_over_parts()]
    facts = [(family, to_bytes(token)) for family, token in _facts(message)]
    return _native.extract(
        subject, fields[:_MOST_FIELDS], shown, passed_over, facts, False, in_order, names
    )


def named_features(message: Message, tokenizer: str) -> tuple[bytes, dict[int, str]]:
    names: dict[int, bytes] = {}
    ids = vector(message, tokenizer, names=names)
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
