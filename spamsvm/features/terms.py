"""What mail is sorted into folders by. cpp/features/terms.hpp describes the weighting."""

import re

from spamsvm.features import _native
from spamsvm.features._native import largest_weights, learn_terms, term_rows
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.mime.charsets import to_bytes

__all__ = ["TERMS_VERSION", "largest_weights", "learn_terms", "term_rows", "terms_of"]

# Raise it with any change to a message's terms. As with features, no id gets a new meaning.
TERMS_VERSION = 1

_MOST_TEXT = 256 * KB
_MOST_ADDRESSES = 100
_ADDRESS = re.compile(rb"(?<![\w.'+=\x80-\xff-])[\w.'+=\x80-\xff-]++@[\w.\x80-\xff-]++")
_REPLY_MARKS = re.compile(r"(?:(?:re|fw|fwd|aw|wg|r|i|sv)\s?:\s*)*+", re.IGNORECASE)


def terms_of(message: Message, names: dict[int, bytes] | None = None) -> bytes:
    """Returns the message's term ids, as 32-bit numbers. `names` gains the name of each.

    Quoted text counts like any other, since a reply belongs with what it answers.
    """
    header, room, texts = message.header, _MOST_TEXT, []
    for part in message.shown_parts():
        text = part.utf8()[:room]
        room -= len(text)
        texts.append(_native.visible_text(text) if part.type == "text/html" else text)
    senders = _ADDRESS.findall(header.raw(b"from"))[-1:]
    if mailing_list := header.raw(b"list-id"):
        senders.append(mailing_list.rpartition(b"<")[2].strip(b"> \t\n"))
    recipients = _ADDRESS.findall(header.raw(b"to") + b" " + header.raw(b"cc"))[:_MOST_ADDRESSES]
    subject = to_bytes(_REPLY_MARKS.sub("", message.untagged_subject, count=1))
    return _native.terms(subject, b"\n".join(texts), senders, recipients, names)
