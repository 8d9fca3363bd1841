"""Puts the packets of an SMTP session together into messages, as they will be once delivered."""

import io
from collections import Counter
from email.utils import formatdate

from spamsvm.decision.headers import VERDICT_NAMES
from spamsvm.server.milter import protocol

_VERDICT_NAMES = {name.lower().encode(): name.encode() for name in VERDICT_NAMES}
_MOST_RECIPIENTS = 1000
_MOST_REMOVED = 1000  # forged fields of one name; each costs a packet
_LONGEST_NAME = 400
_RECIPIENT_BYTES = 50  # what it costs to hold one, beside its address
_MACROS = (b"j", b"v", b"i", b"tls_version")


class Mail:
    """One message, and its envelope."""

    def __init__(self, sender: bytes = b"") -> None:
        self.sender = sender
        self.recipients: list[bytes] = []
        self.has_more_recipients = self.has_begun = False
        self.forged: Counter[bytes] = Counter()  # how many verdict fields it has, by name
        self.size = 0  # with the recipients
        self.content: io.BytesIO | None = io.BytesIO()  # None once it cannot be judged

    def add(self, piece: bytes) -> None:
        self.has_begun = True
        self.size += len(piece)
        if self.content:
            self.content.write(piece)

    def add_recipient(self, address: bytes) -> None:
        if self.content and len(self.recipients) < _MOST_RECIPIENTS:
            self.recipients.append(address)
            self.size += len(address) + _RECIPIENT_BYTES
        else:
            self.has_more_recipients = True


class Session:
    def __init__(self) -> None:
        self.mail = Mail()
        self._macros: dict[bytes, bytes] = {}
        self._client = self._address = self._helo = b""

    def take(self, letter: bytes, data: bytes) -> None:
        match letter:
            case protocol.MACROS:
                given = protocol.macros_in(data)
                self._macros |= {name: _word(given[name]) for name in _MACROS if name in given}
            case protocol.CONNECT:
                self._client, self._address = map(_word, protocol.client_in(data))
            case protocol.HELO:
                self._helo = _word(protocol.strings_in(data)[0])
            case protocol.SENDER:
                self.mail = Mail(_address_in(data))
            case protocol.RECIPIENT:
                self.mail.add_recipient(_address_in(data))
            case protocol.FIELD:
                name, _, value = data.removesuffix(b"\0").partition(b"\0")
                self.mail.add(b"%s: %s\n" % (name, value))
                verdict_name = _VERDICT_NAMES.get(name.strip().lower())
                if verdict_name and self.mail.forged[verdict_name] < _MOST_REMOVED:
                    self.mail.forged[verdict_name] += 1
            case protocol.END_OF_HEADER:
                self.mail.add(b"\n")
            case protocol.BODY | protocol.END_OF_MESSAGE:
                self.mail.add(data)
            case protocol.ABORT | protocol.NEXT_SESSION:
                self.mail = Mail()

    def finish(self) -> tuple[Mail, bytes | None]:
        """Returns the message's envelope and its bytes, and makes ready for the next one."""
        mail, self.mail = self.mail, Mail()
        content, mail.content = mail.content, None
        return mail, self._delivery_fields(mail) + content.getvalue() if content else None

    def _delivery_fields(self, mail: Mail) -> bytes:
        """The model learned from delivered mail, which has two fields that a milter never sees."""
        macros = self._macros
        client = b"unknown" if self._client.startswith(b"[") else self._client
        software = b"(Postfix)" if macros.get(b"v", b"").startswith(b"Postfix") else b""
        host, way = macros.get(b"j", b""), b"ESMTPS" if macros.get(b"tls_version") else b"ESMTP"
        lines = [
            b"Return-Path: <%s>" % mail.sender,
            b"Received: from %s (%s [%s])" % (self._helo, client, self._address),
            b"\tby %s %s with %s id %s" % (host, software, way, macros.get(b"i", b"0")),
            b"\t%s; %s" % (_only(mail.recipients), formatdate().encode()),
        ]
        return b"\n".join([*lines, b""])


def _only(recipients: list[bytes]) -> bytes:
    return b"for <%s>" % recipients[0] if len(recipients) == 1 else b""


def _address_in(data: bytes) -> bytes:
    return _word(protocol.strings_in(data)[0]).removeprefix(b"<").removesuffix(b">")


def _word(text: bytes) -> bytes:
    """The sender chooses most of these, and none may begin a line of its own."""
    return b" ".join(text[:_LONGEST_NAME].split())
