"""One entry of the history, laid out for a person: who really sent it, what it says, and why."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from typing import NamedTuple
from urllib.parse import urlsplit

from spamsvm.actions.history import with_reasons
from spamsvm.decision.contributions import features_of
from spamsvm.decision.filter import Filter
from spamsvm.decision.phrases import shown_text, weighed_words, word_weights
from spamsvm.errors import ModelError
from spamsvm.features.links import links_in
from spamsvm.features.names import site_of
from spamsvm.mail.limits import KB
from spamsvm.mail.sender import addresses_in, authors_of, spelled
from spamsvm.mail.wrapper import layers_of
from spamsvm.store.history import Entry
from spamsvm.store.samples import unpacked

_MOST_TEXT = 40 * KB
_MOST_MARKED = 12
_LEAST_SHARE = 0.2  # of the heaviest word's weight


class Piece(NamedTuple):
    text: str
    leans: str = ""  # "spam" or "ham", for a word that weighed much


class ShownLink(NamedTuple):
    text: str
    target: str  # where it really leads, behind any gateway
    host: str


class Inspection(NamedTuple):
    reasons: Sequence[str]
    addresses: Sequence[str] = ()  # in From; honest mail has one
    domain: str = ""  # the sender's, as a rule would name it
    checked: str | None = None  # "pass" or "fail", by the user's server
    reply_to: Sequence[str] = ()  # if it is not the sender
    text: Sequence[Piece] | None = None  # None if the message was too large to keep
    links: Sequence[ShownLink] = ()
    attachments: Sequence[str] = ()


def inspect(directory: str, entry: Entry) -> Inspection:
    reasons = next(with_reasons(directory, [entry])).reasons or ()
    layers = layers_of(unpacked(entry.packed or b"") or f"From: {entry.sender}\n\n".encode())
    message, header = layers[0], layers[-1].header
    addresses, weights, checked = authors_of(header), {}, None
    with suppress(ModelError):
        model = Filter(directory).for_user(entry.user).model
        weights, checked = (
            word_weights(features_of(model, message)),
            model.settings.sender(header).proof,
        )
    return Inspection(
        reasons,
        addresses,
        site_of(addresses[-1].rpartition("@")[2]) if addresses else "",
        checked,
        [it for it in addresses_in(header, b"reply-to") if it not in addresses],
        list(_marked(_tidied(shown_text(message, _MOST_TEXT)), weights)) if entry.packed else None,
        [
            ShownLink(text, target, _host_of(target))
            for text, target in dict.fromkeys(links_in(message))
        ],
        [part.filename for part in message.parts if part.filename],
    )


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


def _host_of(target: str) -> str:
    """Returns it as the DNS has it, so that look-alike letters show."""
    with suppress(ValueError):
        if host := urlsplit(target.replace("\\", "/")).hostname:
            return spelled(f"@{host}")[1:]
    return ""
