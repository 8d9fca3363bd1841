"""A message that has been downloaded, and what tells one delivery of it from another."""

from functools import cached_property
from typing import NamedTuple

from spamsvm.decision.decide import Decision, decide
from spamsvm.decision.filter import Filter
from spamsvm.imap.state.database import State
from spamsvm.imap.state.files import digest
from spamsvm.learning.evidence.regulars import regular_address
from spamsvm.mail.arrival import route_of
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.limits import KB
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.wrapper import layers_of

OPENING_BYTES = 2 * KB  # they hold what the last server wrote, and so differ for each delivery

_WORTH_REDUCING = 64 * KB
_ENVELOPE_FIELDS = (b"delivered-to", b"x-original-to", b"envelope-to", b"x-envelope-to", b"to")


class Delivery(NamedTuple):
    key: str
    id: str
    has_route: bool  # Received fields, which tell a second delivery from a copy of the first
    author: str = ""
    opening: str | None = None


class Letter:
    """It is parsed at most once, however many steps look at it."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._decided: tuple[Filter, Decision] | None = None

    @cached_property
    def layers(self) -> list[Message]:
        return layers_of(self._raw)

    @cached_property
    def kept(self) -> bytes:
        """The message without the parts that are never read. Its identity is the same."""
        is_worth_it = len(self._raw) > _WORTH_REDUCING and len(self.layers) == 1
        return reduced(self.layers[0]) if is_worth_it else self._raw

    @property
    def size(self) -> int:
        return len(self._raw)

    @property
    def header(self) -> Header:
        """The outermost, which is the one that the user's server saw."""
        return self.layers[-1].header

    @cached_property
    def regular_address(self) -> str:
        return regular_address(self.header)

    def decision(self, spam_filter: Filter) -> Decision:
        if not self._decided or self._decided[0] is not spam_filter:
            self._decided = spam_filter, decide(spam_filter, self.layers)
        return self._decided[1]

    def delivery(self, state: State) -> Delivery:
        """Mail to two aliases of one person comes twice, and differs only in its envelope."""
        fields, own_id = self.header.fields(), identity(self.layers[0])
        route = route_of(self.header).split()
        envelope = b" ".join(value for name, value in fields if name in _ENVELOPE_FIELDS).split()
        key = digest(b" ".join([own_id.encode(), *route]))  # as format 1 made them
        if not state.tracked(key):
            key = digest(b" ".join([key.encode(), *envelope]))
        author = self.regular_address and digest(self.regular_address.encode())
        opening = opening_of(self._raw) if self.size > 2 * OPENING_BYTES else None
        return Delivery(key, own_id, bool(route), author, opening)


def opening_of(raw: bytes) -> str:
    return digest(raw[:OPENING_BYTES])
