"""One entry of the history, laid out for a person: who really sent it, what it says, and why."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from typing import NamedTuple

from spamsvm.actions.history import with_reasons
from spamsvm.decision.contributions import features_of
from spamsvm.decision.filter import Filter
from spamsvm.decision.phrases import shown_text, weighed_words, word_weights
from spamsvm.errors import ModelError
from spamsvm.features.links import Link, host_of, links_in
from spamsvm.features.names import site_of
from spamsvm.mail.limits import KB
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import PASSED, addresses_in
from spamsvm.mail.wrapper import layers_of
from spamsvm.model.secrets import without_tokens
from spamsvm.store.history import Entry
from spamsvm.store.samples import unpacked

_MOST_TEXT = 40 * KB
_MOST_MARKED = 12
_LEAST_SHARE = 0.2  # of the heaviest word's weight


class Piece(NamedTuple):
    text: str
    leans: str = ""  # "spam" or "ham", for a word that weighed much


class Inspection(NamedTuple):
    reasons: Sequence[str]
    addresses: Sequence[str] = ()  # in From; honest mail has one
    domain: str = ""  # the sender's, as a rule would name it
    checked: str | None = None  # "pass" or "fail", by the user's server
    reply_to: Sequence[str] = ()  # if it is not the sender
    text: Sequence[Piece] | None = None  # None if the message was too large to keep
    links: Sequence[Link] = ()
    attachments: Sequence[str] = ()
    unsubscribe: Link | None = None


def inspect(directory: str, entry: Entry) -> Inspection:
    reasons = list(map(without_tokens, next(with_reasons(directory, [entry])).reasons or ()))
    addresses = entry.address.split(", ") if entry.address else []
    domain = site_of(addresses[-1].rpartition("@")[2]) if addresses else ""
    if not (raw := unpacked(entry.packed or b"")):
        return Inspection(reasons, addresses, domain)
    layers = layers_of(raw)
    message, header = layers[0], layers[-1].header
    weights, checked = {}, None
    with suppress(ModelError):
        model = Filter(directory).for_user(entry.user).model
        weights = word_weights(features_of(model, message))
        sender = model.settings.sender(header)
        # What was kept may have come inside a wrapper from someone else.
        checked = sender.proof if list(sender.addresses) == addresses else None
    return Inspection(
        reasons,
        addresses,
        domain,
        checked,
        [it for it in addresses_in(header, b"reply-to") if it not in addresses],
        list(_marked(without_tokens(_tidied(shown_text(message, _MOST_TEXT))), weights)),
        [
            Link(text and without_tokens(text), without_tokens(target), host)
            for text, target, host in links_in(message)
        ],
        [part.filename for part in message.parts if part.filename],
        _way_to_unsubscribe(header) if checked == PASSED and not entry.warnings else None,
    )


def _way_to_unsubscribe(header: Header) -> Link | None:
    """Prefers a web page. This is the only link of a message that can be clicked."""
    offered = re.findall(
        rb"<([!-;=?-~]{1,2000})>", b"".join(header.raw(b"list-unsubscribe").split())
    )
    targets = [each.decode() for each in offered]
    for target in targets:
        if target.startswith("https://") and (host := host_of(target)):
            return Link("at", target, host)
    for target in targets:
        if mailto := re.fullmatch(
            r"mailto:([\w.+=-]+@[\w.-]+)(\?subject=[^&]*)?(&.*|\?.*)?", target
        ):
            return Link("by mail to", f"mailto:{mailto[1]}{mailto[2] or ''}", mailto[1])
    return None


def _tidied(text: str) -> str:
    return re.sub(r"\n\s*\n\s*", "\n\n", text).strip()


def _marked(text: str, weights: Mapping[str, float]) -> Iterator[Piece]:
    words = [word for word in weighed_words(text, weights) if word.is_telling and word.weight]
    heaviest = nlargest(_MOST_MARKED, {abs(word.weight) for word in words}) or [0]
    least, position = max(heaviest[-1], _LEAST_SHARE * heaviest[0]), 0
    for word in (word for word in words if abs(word.weight) >= least):
        yield Piece(text[position : word.start])
        yield Piece(text[word.start : word.end], "spam" if word.weight > 0 else "ham")
        position = word.end
    yield Piece(text[position:])
