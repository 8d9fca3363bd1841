"""Mail that is neither judged like any other, nor ever learned: a test, and our own digest."""

import re
from collections.abc import Iterable, Sequence

from spamsvm.mail._native import count, find
from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import Part
from spamsvm.model.secrets import DIGEST_KEY, LINK_TOKEN, existing_key, key, value_in

DIGEST_FIELD = "X-SpamSVM-Digest"
_NAME = DIGEST_FIELD.lower().encode()
_LINK_TOKEN = LINK_TOKEN.encode()
_PIECES_OF_LINK = (b"?key", b"key%", b"=W", b"=.eJ")  # one line break cannot cut them all
_WRAP = rb" ?\n[> \t]*+"  # where a mail program has broken a long line
_GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_SEARCHED_BYTES = 64 << 10


def is_test_spam(raw: bytes) -> bool:
    """Whether it holds GTUBE, the standard text for testing that a spam filter is installed."""
    return find(raw, _GTUBE, 0, _GTUBE_SEARCHED_BYTES) >= 0


def seal_of(message: Message, secret: bytes) -> str:
    """Returns an HMAC of the subject and all parts, so that it cannot be moved to other mail."""
    import hmac

    seal = hmac.new(secret, digestmod="sha256")
    subjects = [value.strip() for value in message.header.all(b"subject")]
    for piece in (*subjects, *(each for part in message.parts for each in _pieces(part))):
        seal.update(b"%d %s" % (len(piece), piece))
    return seal.hexdigest()[:40]


def sealed(raw: bytes, directory: str) -> bytes:
    """Marks a mail that the filter itself has written."""
    return f"{DIGEST_FIELD}: {seal_of(Message(raw), key(directory, DIGEST_KEY))}\n".encode() + raw


def is_own_digest(message: Message, directory: str) -> bool:
    if _NAME not in message.header:
        return False
    import hmac

    secret, claimed = existing_key(directory, DIGEST_KEY), message.header.raw(_NAME).strip()
    return secret is not None and hmac.compare_digest(seal_of(message, secret).encode(), claimed)


def link_tokens_in(message: Message) -> list[str]:
    """Returns what looks like the secrets of links to the page."""
    texts = (part.content() for part in message.parts if part.is_text)
    likely = (text for text in texts if any(count(text, piece) for piece in _PIECES_OF_LINK))
    found = (it for text in likely for it in re.findall(_LINK_TOKEN, re.sub(_WRAP, b"", text)))
    return [token.decode() for token in dict.fromkeys(found)][:10]


def has_our_link(directory: str, tokens: Iterable[str]) -> bool:
    """A reply to a digest, or its bounce, quotes the link. Anyone can write a false one.

    Such mail is never stored, or backups would hold the link.
    """
    return any(value_in(directory, token) for token in tokens)


def is_never_learned(layers: Sequence[Message], directory: str) -> bool:
    """`layers` are a message and the wrappers around it, the outermost last."""
    return any(
        is_test_spam(each.data)
        or is_own_digest(each, directory)
        or has_our_link(directory, link_tokens_in(each))
        for each in layers
    )


def _pieces(part: Part) -> tuple[bytes, ...]:
    """Uses the decoded content, since a server may change the transfer encoding."""
    content = b"" if part.children else part.content().replace(b"\r\n", b"\n").strip()
    return ascii((part.type, part.charset, part.filename)).encode(), content
