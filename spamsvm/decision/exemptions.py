"""Mail that is neither judged like any other, nor ever learned: a test, and our own digest."""

from spamsvm.mail.gtube import is_test_spam
from spamsvm.mail.message import Message
from spamsvm.mail.mime.tree import Part
from spamsvm.mail.searching import find

DIGEST_FIELD = "X-SpamSVM-Digest"
_NAME = DIGEST_FIELD.lower().encode()
_SEARCHED_BYTES = 16 << 10


def seal_of(message: Message, key: bytes) -> str:
    """It covers all that a reader sees but the sender, so it fits no other message."""
    import hmac

    seal = hmac.new(key, digestmod="sha256")
    subjects = [value.strip() for value in message.header.all(b"subject")]
    for piece in (*subjects, *(each for part in message.parts for each in _pieces(part))):
        seal.update(b"%d %s" % (len(piece), piece))
    return seal.hexdigest()[:40]


def is_own_digest(message: Message, directory: str) -> bool:
    if _NAME not in message.header:
        return False
    import hmac

    from spamsvm.model.secrets import DIGEST_KEY, existing_key

    key, claimed = existing_key(directory, DIGEST_KEY), message.header.raw(_NAME).strip()
    return key is not None and hmac.compare_digest(seal_of(message, key).encode(), claimed)


def is_never_learned(raw: bytes, directory: str) -> bool:
    may_be_digest = find(raw, DIGEST_FIELD.encode(), 0, _SEARCHED_BYTES) >= 0
    return is_test_spam(raw) or (may_be_digest and is_own_digest(Message(raw), directory))


def _pieces(part: Part) -> tuple[bytes, ...]:
    """A server may encode a part anew."""
    content = b"" if part.children else part.content().replace(b"\r\n", b"\n").strip()
    return ascii((part.type, part.charset, part.filename)).encode(), content
