"""The header fields that are learned from, in the forms that the tokenizer needs."""

import re

from spamsvm.features import _native
from spamsvm.mail.mime.charsets import to_bytes
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.mime.header import Header

# An allow-list, because no deny-list keeps up with the headers that give the label away.
_LEARNED = frozenset(
    b"""from sender reply-to return-path errors-to to cc received message-id in-reply-to
    references mime-version organization user-agent x-mailer x-mimeole x-priority
    x-msmail-priority importance precedence auto-submitted list-id list-unsubscribe
    list-unsubscribe-post list-post mailing-list x-originating-ip content-language
    authentication-results received-spf dkim-signature""".split()
)
# These tell which server and which mailbox received a message.
_ROUTE = frozenset(
    b"received return-path to cc x-originating-ip authentication-results received-spf".split()
)
_COMPARED = frozenset(b"from sender reply-to return-path to message-id dkim-signature".split())
_MOST_FIELDS = 200
_MOST_CONVERTED_FIELDS, _MOST_CONVERTED_DOMAINS = 10, 4
_QUESTION_MARK = ord("?")  # of an encoded word; a byte is far quicker to find than a string
_FOREIGN_DOMAIN = rb"(@|\bd\s?=\s?)([\w.-]{0,200}+[\x80-\xff][\w.\x80-\xff-]{0,200}+)"


def _decoded(unusual: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """Takes names and values. Returns each one's text, and its value with domains in ASCII."""
    conversions_left, fields = _MOST_CONVERTED_FIELDS, []
    for name, written in unusual:
        text = to_bytes(header_text(written)) if _QUESTION_MARK in written else written
        if conversions_left and name in _COMPARED and not written.isascii():
            conversions_left -= 1
            written = _with_ascii_domains(written)
        fields.append((text, written))
    return fields


ALL_FIELDS = _native.FieldChoice(list(_LEARNED), _MOST_FIELDS, _decoded)
FIELDS_WITHOUT_ROUTE = _native.FieldChoice(list(_LEARNED - _ROUTE), _MOST_FIELDS, _decoded)


def shown_from(header: Header) -> bytes:
    """Returns the From field as a reader sees it, but with its domains in ASCII."""
    value = header.raw(b"from")
    text = to_bytes(header_text(value)) if _QUESTION_MARK in value else value
    return text if text.isascii() else _with_ascii_domains(text)


def _with_ascii_domains(value: bytes) -> bytes:
    """Spells each domain as the DNS does, so that both of its spellings compare as one."""
    return re.sub(_FOREIGN_DOMAIN, _in_punycode, value, count=_MOST_CONVERTED_DOMAINS)


def _in_punycode(domain: re.Match[bytes]) -> bytes:
    try:
        text = domain[2].decode()
        name = re.split(r"[^\w.\u0300-\u1fff-]", text, maxsplit=1)[0]  # a curly quote ends it
        return domain[1] + name.encode("idna") + b" " + text[len(name) :].encode()
    except UnicodeError:
        return domain[0]
