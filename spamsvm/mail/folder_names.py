"""A mail folder's name, such as "Work/Città", in the plain ASCII that a header needs."""

import re
from binascii import b2a_base64

_PLAIN = re.compile(r"(?!.*=\?)[!-~]+(?: [!-~]+)*")
_CHARACTERS_A_WORD = 11  # of up to four bytes each, in the 75 columns that an encoded word may take
# What IMAP's UTF-7 must encode, and the dot, which would begin another level.
_NOT_IN_MAILDIR = re.compile(r"&|(?:[^ -~]|\.| $)+")


def as_header_text(folder: str) -> str:
    """Returns the name as it is, or in encoded words (RFC 2047), which Sieve decodes."""
    if _PLAIN.fullmatch(folder):
        return folder
    starts = range(0, len(folder), _CHARACTERS_A_WORD)
    pieces = (folder[start : start + _CHARACTERS_A_WORD].encode() for start in starts)
    return " ".join(f"=?utf-8?b?{_base64(piece)}?=" for piece in pieces)


def as_maildir_name(folder: str) -> str:
    """Returns the folder's directory in a Maildir, such as `.Work.Citt&AOA-`. It is never `..`."""
    return "".join(f".{_NOT_IN_MAILDIR.sub(_as_utf7, level)}" for level in folder.split("/"))


def _as_utf7(run: re.Match[str]) -> str:
    encoded = "" if run[0] == "&" else _base64(run[0].encode("utf-16-be"))
    return f"&{encoded.rstrip('=').replace('/', ',')}-"


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()
