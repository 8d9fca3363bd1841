"""Notices that a message could not be delivered, and the message that they return."""

import re

from spamsvm.mail.mime.tree import ATTACHED_MESSAGES, Part

_RETURNED_HEADERS = ("text/rfc822-headers", "message/rfc822-headers", "message/global-headers")
_SERVER = re.compile(rb"mailer-daemon|postmaster@")
# Exim and qmail paste the message into the notice. Compiled on first use.
_PASTED_HEADER = rb"\n\n(?=(?:Return-[Pp]ath|Received|DKIM-Signature):[^\n]*+\n[ \t!-~])"


def is_bounce(root: Part) -> bool:
    header = root.header
    if root.type == "multipart/report":
        return b"delivery-status" in header.parameter(b"content-type", b"report-type").lower()
    return b"x-failed-recipients" in header or bool(_SERVER.search(header.raw(b"from").lower()))


def returned_part(root: Part) -> Part | None:
    """Returns the part that holds the message, or only its header."""
    kinds = (*ATTACHED_MESSAGES, *_RETURNED_HEADERS)
    return next((part for part in root.children if part.type in kinds), None)


def split_at_pasted(text: bytes) -> tuple[bytes, bytes]:
    """Returns the notice, and the message that follows it in the same text, if any."""
    found = re.search(_PASTED_HEADER, text)
    return (text[: found.start()], text[found.end() :]) if found else (text, b"")
