"""The marks that mail programs keep on a message: read, answered, flagged, deleted and so on."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple, TypeVar

from spamsvm.mail import limits
from spamsvm.mail._native import find

SEEN, ANSWERED, FLAGGED = "seen", "answered", "flagged"
_FLAGS = frozenset((SEEN, ANSWERED, FLAGGED))
_Key = TypeVar("_Key")

_MAILDIR_INFO = re.compile(r"[:;!]2,([A-Za-z]*)$")
_MAILDIR_LETTERS = {"S": SEEN, "R": ANSWERED, "P": ANSWERED, "F": FLAGGED, "D": "drafts"}

_BLANK_LINE = re.compile(rb"\n\r?\n")
_STORE_FIELD = re.compile(
    rb"\n(Status|X-(?:Mozilla-Status2?|Status|Keywords|IMAP|IMAPbase|UID|Gmail-Labels))"
    rb":[ \t]*(.*+(?:\n[ \t].*+)*+)"
)
_IN_STORE_FIELDS = (b"Status", b"X-Keywords", b"X-IMAP", b"X-UID", b"X-Gmail-Labels")
# Other programs use these fields' names for words of their own, such as "Delivered".
_STATUS_LETTERS = re.compile(rb"[ADFNORTU$ ]{0,8}")
_STATUS_FIELDS = {
    b"Status": {ord("R"): SEEN},
    b"X-Status": {ord("A"): ANSWERED, ord("F"): FLAGGED, ord("T"): "drafts", ord("D"): "deleted"},
}
_HEX = re.compile(rb"[0-9A-Fa-f]{1,8}")
_MOZILLA_FIELDS = {
    b"X-Mozilla-Status": {0x1: SEEN, 0x2: ANSWERED, 0x4: FLAGGED, 0x8: "deleted", 0x1000: ANSWERED},
    b"X-Mozilla-Status2": {0x200000: "deleted"},
}

_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_BITS = {
    0x1: SEEN,
    0x2: "deleted",
    0x4: ANSWERED,
    0x10: FLAGGED,
    0x40: "drafts",
    0x100: ANSWERED,
}

_KEYWORDS = {"junk": "junk", "notjunk": "not junk", "nonjunk": "not junk", "forwarded": ANSWERED}


class Marks(NamedTuple):
    """What a mailbox has noted of one message."""

    flags: frozenset[str] | None = None  # None if it has no note of them either way
    aside: str | None = None
    deleted: bool = False

    @classmethod
    def of(cls, words: Iterable[str]) -> "Marks":
        marks = set(words)
        is_junk = "junk" in marks and "not junk" not in marks
        aside = "drafts" if "drafts" in marks else "junk" if is_junk else None
        return cls(_FLAGS & marks, aside, "deleted" in marks)


UNMARKED = Marks()


def mark_in(flags: Container[str]) -> str | None:
    """Returns the flag, if any, by which a person shows that they want a message."""
    return ANSWERED if ANSWERED in flags else FLAGGED if FLAGGED in flags else None


def maildir_letters(path: str) -> str | None:
    """Returns the letters after `:2,` in a Maildir file's name, or None if it has no such part."""
    info = _MAILDIR_INFO.search(path) if "2," in path else None
    return info[1] if info else None


def in_maildir(letters: str) -> Marks:
    return Marks.of(_meanings(letters, _MAILDIR_LETTERS))


def store_fields(raw: bytes) -> dict[bytes, bytes]:
    """Returns the header fields in which mail programs keep a message's marks inside an mbox."""
    end = find(raw, b"\n\n", 0, limits.HEADER_BYTES)
    for word in _IN_STORE_FIELDS:  # far quicker than the pattern
        if find(raw, word, 0, end if end >= 0 else limits.HEADER_BYTES) >= 0:
            break
    else:
        return {}
    blank = _BLANK_LINE.search(raw, 0, limits.HEADER_BYTES)
    header = b"\n" + raw[: blank.start() if blank else limits.HEADER_BYTES]
    return {name: value.strip() for name, value in reversed(_STORE_FIELD.findall(header))}


def in_mbox(fields: dict[bytes, bytes]) -> Marks:
    if not fields:
        return UNMARKED
    found = [
        _meanings(fields[name], letters)
        for name, letters in _STATUS_FIELDS.items()
        if _STATUS_LETTERS.fullmatch(fields.get(name, b"absent"))
    ]
    mozilla = [
        _set_bits(int(fields[name], 16), bits)
        for name, bits in _MOZILLA_FIELDS.items()
        if _HEX.fullmatch(fields.get(name, b""))
    ]
    if mozilla:  # Thunderbird never updates a Status field, so that is the server's or the sender's
        found = [[word for word in words if word not in _FLAGS] for words in found] + mozilla
    if fields.keys() & {b"X-Keywords", b"X-UID", b"X-IMAPbase"}:
        keywords = fields.get(b"X-Keywords", b"").decode("latin-1")
        found.append(of_keywords(keywords.replace(",", " ").split()))
    return Marks.of(word for words in found for word in words) if found else UNMARKED


def in_emlx(property_list: bytes) -> Marks:
    flags = _EMLX_FLAGS.search(property_list)
    return Marks.of(_set_bits(int(flags[1]), _EMLX_BITS)) if flags else UNMARKED


def of_keywords(keywords: Iterable[str]) -> list[str]:
    """Returns what IMAP keywords such as `$Junk` mean, in the words that `Marks.of` takes."""
    return _meanings((keyword.lower().removeprefix("$") for keyword in keywords), _KEYWORDS)


def _meanings(keys: Iterable[_Key], table: Mapping[_Key, str]) -> list[str]:
    return [table[key] for key in keys if key in table]


def _set_bits(number: int, bits: Mapping[int, str]) -> list[str]:
    return [meaning for bit, meaning in bits.items() if number & bit]
