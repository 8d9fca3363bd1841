"""The packets of the milter protocol, version 6, as bytes. Knows no sockets and no model.

A packet is its length in four bytes, a letter, and data. Strings in the data end with NUL.
"""

import struct
from collections.abc import Iterable, Mapping

LENGTH_BYTES = 4
LONGEST_PACKET = (128 << 10) + 1  # a piece of a body has 64 KB at most, and a field 100 KB

# What the mail server sends.
NEGOTIATE, MACROS, CONNECT, HELO, SENDER, RECIPIENT, DATA = b"O", b"D", b"C", b"H", b"M", b"R", b"T"
FIELD, END_OF_HEADER, BODY, END_OF_MESSAGE, UNKNOWN = b"L", b"N", b"B", b"E", b"U"
ABORT, QUIT, NEXT_SESSION = b"A", b"Q", b"K"

_VERSION = 6
_ADD_FIELDS, _CHANGE_FIELDS = 0x01, 0x10
# With each of these bits, the mail server does not wait for an answer to that packet.
_NO_ANSWER = {
    FIELD: 0x80,
    CONNECT: 0x1000,
    HELO: 0x2000,
    SENDER: 0x4000,
    RECIPIENT: 0x8000,
    DATA: 0x10000,
    UNKNOWN: 0x20000,
    END_OF_HEADER: 0x40000,
    BODY: 0x80000,
}


class ProtocolError(Exception):
    """The other side does not speak the protocol. The mail server then acts on its own."""


def packet(letter: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", 1 + len(data)) + letter + data


CONTINUE, ACCEPT = packet(b"c"), packet(b"a")
REJECT = packet(b"y", b"550 5.7.1 This message looks like spam, and was not delivered\0")


class Negotiation:
    """What the two sides have settled on."""

    def __init__(self, offer: bytes, *, skip_replies: bool = True) -> None:
        if len(offer) < 12:
            raise ProtocolError("the negotiation is cut short")
        version, actions, offered = struct.unpack_from(">III", offer)
        self._version = min(version, _VERSION)
        self._actions = actions & (_ADD_FIELDS | _CHANGE_FIELDS)
        self._skipped_replies = offered & sum(_NO_ANSWER.values()) if skip_replies else 0

    def answer(self) -> bytes:
        return packet(
            NEGOTIATE, struct.pack(">III", self._version, self._actions, self._skipped_replies)
        )

    def acknowledgement(self, letter: bytes) -> bytes:
        """Returns the answer to a step before the end of the message, which may be none."""
        return (
            CONTINUE
            if letter in _NO_ANSWER and not self._skipped_replies & _NO_ANSWER[letter]
            else b""
        )

    def stamping(self, fields: Iterable[tuple[bytes, bytes]], forged: Mapping[bytes, int]) -> bytes:
        """Returns the packets that remove so many fields of each name, and put `fields` on top."""
        # The last goes first, since mail servers differ on whether a removal renumbers the rest.
        removals = (
            packet(b"m", struct.pack(">I", number) + name + b"\0\0")
            for name, count in forged.items()
            for number in range(count, 0, -1)
            if self._actions & _CHANGE_FIELDS
        )
        additions = (
            packet(b"i", struct.pack(">I", place) + b"%s\0%s\0" % field)
            for place, field in enumerate(fields)
            if self._actions & _ADD_FIELDS
        )
        return b"".join([*removals, *additions])


def length_in(prefix: bytes) -> int:
    length = int.from_bytes(prefix)
    if not 0 < length <= LONGEST_PACKET:
        raise ProtocolError("not a packet of the milter protocol")
    return length


def strings_in(data: bytes) -> list[bytes]:
    return data.removesuffix(b"\0").split(b"\0")


def macros_in(data: bytes) -> dict[bytes, bytes]:
    strings = strings_in(data[1:])
    return {
        name.strip(b"{}"): value for name, value in zip(strings[::2], strings[1::2], strict=False)
    }


def client_in(data: bytes) -> tuple[bytes, bytes]:
    """Returns the name and the address of the SMTP client."""
    name, _, rest = data.partition(b"\0")
    return name, strings_in(rest[3:])[0] if rest[:1] in (b"4", b"6") else b""
