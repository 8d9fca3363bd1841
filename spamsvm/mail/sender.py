"""Who a message is from, read from its raw header. Everything that asks about a sender uses this.

A decoded or shortened From must never be parsed again, since its name can then pose as an address.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from spamsvm.mail import limits
from spamsvm.mail.mime.canonical import canonical
from spamsvm.mail.mime.decoding import header_text
from spamsvm.mail.mime.header import Header, read_header
from spamsvm.mail.stamp import header_end
from spamsvm.text import readable

RECIPIENT_FIELDS = (b"delivered-to", b"x-original-to")  # which the user's own server adds
PASSED, FAILED = "pass", "fail"
UNALIGNED = "unaligned"  # it passed, but only for another site than that in its From

Prover = Callable[[Header, str], str | None]  # takes the domain in From, and gives the proof

_PLAIN_MAILBOX = re.compile(rb'\s*+(?:([\w .-]*+)|"([^"\\?]*+)" ?)<([\w.+=-]++@[\w.-]+\w)>\s*+')
# These are compiled on first use, since most mail needs none of them.
_BARE_ADDRESS = rb"\s*+([\w.+=-]++@[\w.-]+\w)\s*+(?:\(([\w .-]*+)\)\s*+)?"
_NOT_AN_ADDRESS = (
    rb'(?s)"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.|\([^()]*+\))*+\)|=\?[^?\s]*+\?.\?[^?]*+\?='
)
_ADDRESS = rb"""(?<![^\s<>,;:()\[\]"])[^\s<>,;:()\[\]"@]*+@[^\s<>,;:()\[\]"]++"""
_LIST_ENTRY = rb'(?s)(?:"(?:[^"\\]|\\.)*+"|\([^()]*+\)|[^,;])++'
_MESSAGE_ID = rb"<([^<>\s]++)>"
_MOST_ADDRESSES = 200
_LONGEST_ADDRESS, _LONGEST_NAME = 320, 200
_LONGEST_LINE = 600
_MOST_LABELS = 12  # of a domain, from its end
_DOTLESS_DOMAINS = ("gmail.com", "googlemail.com")
_BULK_PRECEDENCES = ("bulk", "list", "junk")


class Sender(NamedTuple):
    address: str = ""  # as written, in small letters; empty unless From has exactly one
    mailbox: str = ""  # that address as it is compared: see `mailbox_of`
    name: str = ""  # decoded, and as hostile as any text in a message
    addresses: tuple[str, ...] = ()  # all those in From
    proof: str | None = None  # one of the three above, if the user's server checked the address
    list_id: str = ""
    is_bulk: bool = False
    reply_to: str = ""  # the mailbox that replies go to, if it is another

    @property
    def domain(self) -> str:
        return self.mailbox.rpartition("@")[2]


def read_sender(header: Header, prove: Prover | None = None) -> Sender:
    """`Settings.sender` gives `prove`, which needs to know the user's server."""
    written = header.all(b"from")
    name, addresses = _name_and_addresses(written[0]) if written else ("", ())
    if len(written) > 1:
        addresses = tuple(addresses_in(header, b"from"))
    address = addresses[0] if len(addresses) == 1 else ""
    mailbox, reply_to = mailbox_of(address), ""
    if value := header.raw(b"reply-to"):
        for other in map(mailbox_of, _name_and_addresses(value)[1]):
            if other != mailbox:
                reply_to = other
    list_id = list_of(header)
    is_bulk = (
        bool(list_id)
        or b"list-unsubscribe" in header
        or header.keyword(b"precedence") in _BULK_PRECEDENCES
    )
    proof = prove(header, addresses[-1].rpartition("@")[2]) if prove and addresses else None
    return Sender(address, mailbox, name, addresses, proof, list_id, is_bulk, reply_to)


def from_line(header: Header) -> str:
    """Returns From for showing. It is rewritten if its name could hide or pose as the address."""
    line = header.text(b"from")
    if len(line) > _LONGEST_LINE or line.count("@") > 1 or line.find("@") < line.rfind("<"):
        sender = read_sender(header)
        address = ", ".join(sender.addresses[-5:])
        is_honest = line.lower().endswith(f"<{address}>") and len(line) <= _LONGEST_LINE
        if address and not is_honest:
            line = f'"{sender.name}" <{address}>' if sender.name else address
    return readable(line[-_LONGEST_LINE:])


def mailbox_of(address: str) -> str:
    """Returns one spelling for the addresses that reach one mailbox: no +tag, no Gmail dots."""
    if "+" not in address and not address.endswith(_DOTLESS_DOMAINS):
        return address
    local, _, domain = address.rpartition("@")
    local = local.partition("+")[0] or local
    if domain in _DOTLESS_DOMAINS and local:
        return f"{local.replace('.', '')}@{_DOTLESS_DOMAINS[0]}"
    return f"{local}@{domain}"


def header_of(raw: bytes) -> Header:
    """Reads the header alone, of a message as it is stored or as it lies in a mailbox."""
    start = canonical(raw[: header_end(raw[: limits.HEADER_BYTES])])
    return read_header(start, 0, len(start), limits.HEADER_BYTES)[0]


def sole_author(header: Header) -> str:
    """Returns the sender's address, or no text if the header leaves any doubt of it."""
    return read_sender(header).address


def addresses_in(header: Header, *names: bytes) -> list[str]:
    """Returns the different addresses in all fields of these names."""
    found = (each for name in names for value in header.all(name) for each in _addresses(value))
    return list(dict.fromkeys(islice(found, _MOST_ADDRESSES)))


def named_addresses_in(header: Header, *names: bytes) -> list[tuple[str, str]]:
    """Returns each address in these fields, after its name."""
    values = (value for name in names for value in header.all(name))
    entries = (entry for value in values for entry in re.findall(_LIST_ENTRY, value))
    parsed = map(_name_and_addresses, islice(entries, _MOST_ADDRESSES))
    return [(name, address) for name, addresses in parsed for address in addresses]


def spelled(address: str) -> str:
    """Returns an address or `@domain` in small letters, with its domain as the DNS has it."""
    if address.isascii() and "@" in address:
        return address.lower().rstrip(".")
    local, _, domain = address.rpartition("@")
    return f"{local.encode().lower().decode()}@{in_ascii(domain)}"


def in_ascii(domain: str) -> str:
    """Returns a domain as the DNS has it.

    No letter is mapped to one that looks like it, as IDNA would, or a name could be borrowed.
    """
    return ".".join(
        label.lower() if label.isascii() else "xn--" + label.lower().encode("punycode").decode()
        for label in domain.rstrip(".").split(".")
    )


def domains_of(address: str) -> list[str]:
    """Returns `@domain` for an address's domain, and then for each domain that this lies in."""
    labels = address.rpartition("@")[2].split(".")[-_MOST_LABELS:]
    return ["@" + ".".join(labels[start:]) for start in range(len(labels))]


def list_of(header: Header) -> str:
    """Returns the id of the mailing list or the newsletter, if it is one."""
    return _list_id(header.raw(b"list-id"))


@lru_cache(64)
def _list_id(value: bytes) -> str:
    value = value.rpartition(b"<")[2].partition(b">")[0]
    return b"".join(value.split())[:_LONGEST_ADDRESS].lower().decode(errors="replace")


def message_ids_in(header: Header, *names: bytes) -> list[str]:
    fields = (header.raw(name) for name in names)
    found = [each for field in fields for each in re.findall(_MESSAGE_ID, field) or field.split()]
    return [each.decode("latin-1") for each in found[-_MOST_ADDRESSES:]]


@lru_cache(1024)  # most mail is from someone who wrote a short while ago
def _name_and_addresses(value: bytes) -> tuple[str, tuple[str, ...]]:
    if plain := _PLAIN_MAILBOX.fullmatch(value):
        name = (plain[1] or plain[2] or b"").decode(errors="replace")
        return " ".join(name.split())[:_LONGEST_NAME], (plain[3].lower().decode(),)
    if bare := re.fullmatch(_BARE_ADDRESS, value):
        name = (bare[2] or b"").decode()
        return " ".join(name.split())[:_LONGEST_NAME], (bare[1].lower().decode(),)
    # The name is what remains once the addresses are cut out, and only then is it decoded.
    pieces, position, addresses = [], 0, []
    for found in re.finditer(_ADDRESS, _without_names(value)):
        addresses.append(found[0])
        pieces.append(value[position : found.start()].removesuffix(b"<"))
        position = found.end() + value.startswith(b">", found.end())
    name = header_text(b" ".join([*pieces, value[position:]])).encode(errors="replace").decode()
    name = " ".join(name.replace("\\", "").replace('"', " ").split())
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1]
    return name[:_LONGEST_NAME], tuple(dict.fromkeys(_spelled_all(addresses)))


def _addresses(value: bytes) -> list[str]:
    return _spelled_all(re.findall(_ADDRESS, _without_names(value)))


def _spelled_all(found: list[bytes]) -> list[str]:
    texts = (it[-_LONGEST_ADDRESS:].decode(errors="replace") for it in found[:_MOST_ADDRESSES])
    return list(map(spelled, texts))


def _without_names(value: bytes) -> bytes:
    """Blanks out quoted strings, comments and encoded words, and moves nothing."""
    return re.sub(_NOT_AN_ADDRESS, lambda found: b" " * len(found[0]), value)
