"""The addresses and the ids in a header, in the one spelling in which they are compared."""

import re

from spamsvm.mail import limits
from spamsvm.mail.mime.canonical import canonical
from spamsvm.mail.mime.header import Header, read_header
from spamsvm.mail.stamp import header_end

RECIPIENT_FIELDS = (b"delivered-to", b"x-original-to")  # which the user's own server adds

# These are compiled on first use, since most verdicts need no sender.
_NOT_AN_ADDRESS = (
    rb'(?s)"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.|\([^()]*+\))*+\)|=\?[^?\s]*+\?.\?[^?]*+\?='
)
_ADDRESS = rb"""(?<![^\s<>,;:()\[\]"])[^\s<>,;:()\[\]"@]*+@[^\s<>,;:()\[\]"]++"""
_MESSAGE_ID = rb"<([^<>\s]++)>"
_PLAIN_FROM = (
    rb'\s*+(?:[\w .-]*+|"[^"\\]*+" ?)<([\w.+=-]++@[\w.-]+\w)>\s*+|\s*+([\w.+=-]++@[\w.-]+\w)\s*+'
)
_MOST_ADDRESSES = 200
_LONGEST_ADDRESS = 320


def header_of(raw: bytes) -> Header:
    """Reads the header alone, of a message as it is stored or as it lies in a mailbox."""
    start = canonical(raw[: header_end(raw[: limits.HEADER_BYTES])])
    return read_header(start, 0, len(start), limits.HEADER_BYTES)[0]


def authors_of(header: Header) -> list[str]:
    """Returns the addresses in From, never a name beside them. Honest mail has just one."""
    written = header.all(b"from")
    if len(written) == 1 and (plain := re.fullmatch(_PLAIN_FROM, written[0])):  # most are
        return [(plain[1] or plain[2]).lower().decode()]
    return addresses_in(header, b"from")


def sole_author(header: Header) -> str:
    """Returns the sender's address, or no text if the header leaves any doubt of it."""
    authors = authors_of(header)
    return authors[0] if len(authors) == 1 else ""


def addresses_in(header: Header, *names: bytes) -> list[str]:
    """Returns the different addresses in all fields of these names."""
    values = (
        re.sub(_NOT_AN_ADDRESS, b" ", value) for name, value in header.fields() if name in names
    )
    found = [each for value in values for each in re.findall(_ADDRESS, value)][:_MOST_ADDRESSES]
    return list(
        dict.fromkeys(spelled(it[-_LONGEST_ADDRESS:].decode(errors="replace")) for it in found)
    )


def spelled(address: str) -> str:
    """Returns an address or `@domain` in small letters, with its domain as the DNS has it.

    No letter is mapped to one that looks like it, as IDNA would, or a name could be borrowed.
    """
    local, _, domain = address.rpartition("@")
    labels = (
        label.lower() if label.isascii() else "xn--" + label.lower().encode("punycode").decode()
        for label in domain.rstrip(".").split(".")
    )
    return f"{local.encode().lower().decode()}@{'.'.join(labels)}"


def list_of(header: Header) -> str:
    """Returns the id of the mailing list or the newsletter, if it is one."""
    value = header.raw(b"list-id").rpartition(b"<")[2].partition(b">")[0]
    return b"".join(value.split())[:_LONGEST_ADDRESS].lower().decode(errors="replace")


def message_ids_in(header: Header, *names: bytes) -> list[str]:
    fields = (header.raw(name) for name in names)
    found = [each for field in fields for each in re.findall(_MESSAGE_ID, field) or field.split()]
    return [each.decode("latin-1") for each in found[-_MOST_ADDRESSES:]]
