"""Turns bytes into text by the charset that they declare. None is ever guessed."""

import codecs
import re
from functools import lru_cache

import webencodings

from spamsvm.mail import limits

# Python's codec for each label that mail uses and browsers lack, or read less of.
_MAIL_LABELS = {
    "utf-7": "utf-7 utf7 unicode-1-1-utf-7 csunicode11utf7 unicode-2-0-utf-7",
    "utf-32": "utf-32",
    "utf-32-le": "utf-32le",
    "utf-32-be": "utf-32be",
    "cp932": "cp932 windows-932 x-ms-cp932",
    "gb18030": "cp936 ms936 windows-936 euc-cn",
    "cp949": "cp949 ms949 uhc x-windows-949 ks_c_5601",
    "cp950": "cp950 ms950 windows-950 x-windows-950",
    "iso2022_kr": "iso-2022-kr csiso2022kr",
    "iso2022_jp_ext": "iso-2022-jp csiso2022jp iso-2022-jp-1 iso-2022-jp-ms cp50220 cp50221",
    "iso2022_jp_2": "iso-2022-jp-2 csiso2022jp2",
    "iso2022_jp_2004": "iso-2022-jp-3 iso-2022-jp-2004",
    "hz": "hz-gb-2312 hz",
    "cp437": "cp437 ibm437",
    "cp850": "cp850 ibm850",
    "cp852": "cp852 ibm852",
    "cp874": "cp874",
}
_CODECS = {label: codec for codec, labels in _MAIL_LABELS.items() for label in labels.split()}
_UNLIKE_ASCII = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")

_MARKUP_SEARCHED = 64 << 10
_DECLARATION = (  # compiled on first use
    rb"""(?isx) <(?: !--.*?(?:-->|\Z)
    | (?:meta[\s/][^<>]{0,500}?charset | \?xml\s[^<>]{0,500}?encoding) \s*+=[\s"']*+([\w.:-]{1,40}))
    """
)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def to_text(data: bytes, charset: str = "") -> str:
    """Without a known charset, bytes that are not UTF-8 survive as lone surrogates."""
    return (to_utf8(data, charset) if charset else data).decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """Does the reverse of `to_text` with no charset."""
    return text.encode("utf-8", "surrogateescape")


def to_utf8(data: bytes, charset: str, most: int = limits.CONVERTED_BYTES) -> bytes:
    """Returns the text in UTF-8, or the bytes as they are if the charset is unknown.

    Text that has to be converted loses its middle if it has more than `most` bytes.
    """
    if (data.isascii() and extends_ascii(charset)) or not (encoding := _encoding(charset)):
        return data
    if len(data) > most and (encoding.name != "utf-8" or data.startswith(_BYTE_ORDER_MARKS)):
        half = most // 8 * 4  # characters of two and four bytes stay aligned
        data = data[:half] + data[(len(data) - half) // 4 * 4 :]
    try:
        text: str = webencodings.decode(data, encoding)[0]
    except (RuntimeError, UnicodeError):  # Python's ISO-2022 codecs give up on some escapes
        return data
    return text.encode("utf-8", "replace")  # UTF-7 can spell half of a surrogate pair


@lru_cache(64)
def extends_ascii(charset: str) -> bool:
    encoding = _encoding(charset)
    return not (encoding and encoding.name.startswith(_UNLIKE_ASCII))


def is_known(charset: str) -> bool:
    return _encoding(charset) is not None


def declared_within(data: bytes, *, is_markup: bool) -> str:
    """Returns the charset that a byte order mark, HTML's `meta` or XML's declaration names."""
    if data.startswith(_BYTE_ORDER_MARKS):
        return "utf-16"
    for found in re.finditer(_DECLARATION, data[:_MARKUP_SEARCHED]) if is_markup else ():
        label = (found[1] or b"").decode().lower()
        if encoding := _encoding(label):
            # What could be read as ASCII is not in these, whatever it says.
            return "utf-8" if encoding.name.startswith(("utf-16", "utf-32")) else label
    return ""


def as_browsers_read(data: bytes, charset: str = "") -> str:
    """Decodes with the labels of browsers alone. Identities rest on this, so it never changes."""
    encoding = webencodings.lookup(charset) if charset else None
    if encoding is None or encoding.name == "replacement":
        return data.decode("utf-8", "surrogateescape")
    text: str = webencodings.decode(data, encoding)[0]
    return text


@lru_cache(64)
def _encoding(label: str) -> webencodings.Encoding | None:
    if codec := _CODECS.get(label.strip().lower()):
        return webencodings.Encoding(codec, codecs.lookup(codec))
    encoding = webencodings.lookup(label)
    return None if encoding is None or encoding.name == "replacement" else encoding
