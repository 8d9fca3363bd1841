"""Tells the few messages that need mending.py from the many that are spared its import."""

import re
from functools import lru_cache

from spamsvm.mail.mime.tree import ATTACHED_MESSAGES, Part

UUENCODINGS = frozenset(("x-uuencode", "uuencode", "x-uue", "uue", "x-uuencoded"))
KNOWN_TYPE = rb"(?:text|multipart|message|application|image|audio|video|font|model)/[\w.+-]++"

_REGULAR = re.compile(rb"\s*+%s\s*+(?:;[^(\\]*+)?" % KNOWN_TYPE)


def is_odd(part: Part) -> bool:
    """Whether a mail program might read the part otherwise than the first reading did."""
    if part.encoding in UUENCODINGS:
        return True
    if part.children:
        if part.encoding == "quoted-printable" and part.type in ATTACHED_MESSAGES:
            return True
    elif part.type.startswith("multipart/"):
        return True
    return b"content-type" in part.header and not _is_regular(part.header.raw(b"content-type"))


def is_encoded(part: Part) -> bool:
    return part.encoding in ("base64", "quoted-printable") or part.encoding in UUENCODINGS


@lru_cache(256)
def _is_regular(content_type: bytes) -> bool:
    return bool(_REGULAR.fullmatch(content_type.lower()))
