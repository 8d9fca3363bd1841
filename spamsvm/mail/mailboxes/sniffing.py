"""Tells by its first bytes what a file is."""

import re

from spamsvm.mail.mailboxes.mbox import starts_mbox
from spamsvm.mail.mime.canonical import FIELD_START, without_byte_order_mark

HEAD_BYTES = 64 << 10
COMPRESSIONS = ("gzip", "bzip2", "xz")
CONTAINERS = (*COMPRESSIONS, "tar", "zip")
OLM_FOLDER = "com.microsoft.__Messages"

REMEDIES = {
    "olm": "is an Outlook for Mac archive (.olm), which is not read; drag each folder out of "
    "Outlook to get an mbox",
    "pst": "is an Outlook store; convert it with readpst",
    "msg": "is an Outlook message; convert it with msgconvert",
    "dbox": "is in Dovecot's dbox format; convert it with doveadm backup",
    "encrypted": "is encrypted by Dovecot's mail_crypt; copy the mail out with doveadm backup",
    "packed": "is not compressed with gzip, bzip2, xz or zip; unpack it first",
    "binary": "is not mail; give a message, a mailbox or a folder of them",
}

_SIGNATURE = re.compile(
    rb"""(?P<gzip>\x1f\x8b\x08) | (?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P)) | (?P<xz>\xfd7zXZ\0)
    | (?P<zip>PK(?:\x03\x04|\x05\x06)) | (?P<tar>.{257}ustar(?:\0|\ \ \0))
    | (?P<pst>!BDN) | (?P<msg>\xd0\xcf\x11\xe0) | (?P<dbox>2\ M1e\ C)
    | (?P<encrypted>CRYPTED\x03\x07)
    | (?P<packed>\x28\xb5\x2f\xfd | \x04\x22\x4d\x18 | 7z\xbc\xaf | Rar!\x1a | Dovecot-LZ4)""",
    re.VERBOSE | re.DOTALL,
)
_EMLX_START = re.compile(rb"(\d{1,10})[ \t]*\r?\n(?=%s)" % FIELD_START)
_FIELD_FIRST = re.compile(rb"\s*+" + FIELD_START)
_MAIL_FIELD = re.compile(
    rb"(?:\A\s*+|[\r\n])(?:from|to|subject|date|received|return-path|message-id|mime-version"
    rb"|content-type|delivered-to)[ \t]*:",
    re.IGNORECASE,
)


def kind_of(head: bytes) -> str:
    """Returns one of CONTAINERS, a key of REMEDIES, or mbox, emlx, message, text or empty."""
    signature = _SIGNATURE.match(head)
    if signature and (signature.lastgroup != "tar" or head[99] == 0 or b"\n" not in head[:100]):
        return str(signature.lastgroup)
    text = without_byte_order_mark(head)
    if starts_mbox(text if ord("\n") in text else text.replace(b"\r", b"\n")):
        return "mbox"
    if _EMLX_START.match(head) and _has_mail_field(head):
        return "emlx"
    if _FIELD_FIRST.match(text) and _has_mail_field(text):
        return "message"
    if not text.strip():
        return "empty"
    return "binary" if b"\0" in text[:1024] else "text"


def _has_mail_field(text: bytes) -> bool:
    field = _MAIL_FIELD.search(text)
    return field is not None and b"\n\n" not in text[: field.start() + 1].lstrip().replace(
        b"\r", b""
    )
