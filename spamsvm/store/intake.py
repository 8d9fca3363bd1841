"""Turns messages into what the store and the cache keep of them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import deflate  # writes zlib's format in half of zlib's time

from spamsvm.decision.authors import Author, author_of
from spamsvm.decision.exemptions import is_never_learned
from spamsvm.features.matrix import pack
from spamsvm.mail.arrival import arrival_time, delivery_of, filing_time
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.mailboxes import file_names
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.message import Message
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import header_of
from spamsvm.mail.wrapper import layers_of
from spamsvm.model.settings import Settings
from spamsvm.store.samples import Store, unpacked
from spamsvm.workers import in_batches

_SET_ASIDE = {
    "excluded": "messages in excluded folders",
    "unknown": "messages with Takeout labels in an unknown language (export them in English)",
    "unlabelled": "messages whose .metadata.json is damaged",
    Role.SUSPECT: "messages in folders that may hold spam",
    Role.ASIDE: "messages in views, feeds and the outbox",
    Role.ARCHIVE: "messages in All Mail",
}
_HEAD_BYTES = 8 << 10  # of a compressed message; they hold its header
_COMPRESSION_LEVEL = 1  # higher ones take twice as long, to save a few percent


class Prepared(NamedTuple):
    id: str
    packed: bytes  # the reduced message, compressed
    packed_vector: bytes
    arrived: int
    author: Author
    delivery: int
    is_exempt: bool  # it must not be stored: see `is_never_learned`
    wrapper_id: str | None = None  # of the whole, if this came inside SpamAssassin's report

    @property
    def rank(self) -> int:
        """An arbitrary but fixed order among the copies of one message."""
        return deflate.crc32(self.packed_vector)


def fit_for(label: str, mail: Iterable[Found], tally: Tally) -> Iterator[Found]:
    """Leaves out empty files, and the mail that is set aside below a named folder."""
    for found in mail:
        if is_fit_for(label, found, tally):
            yield found


def is_fit_for(label: str, found: Found, tally: Tally) -> bool:
    if not found.raw or found.raw.isspace():
        tally.skip(file_names.EMPTY)
    elif found.aside is None or (label == "spam" and found.aside in (Role.JUNK, Role.SUSPECT)):
        return True
    else:
        tally.skip(reason_to_skip(found.aside))
    return False


def reason_to_skip(role: str) -> str:
    return _SET_ASIDE.get(role, f"messages filed as {role}")


def prepared(
    mail: Iterable[Found],
    settings: Settings,
    jobs: int,
    keeps_wrapper: Callable[[Prepared], bool],
    directory: str | None = None,
) -> Iterator[tuple[Found, Prepared]]:
    """Prepares each message; of a wrapped one the original, unless `keeps_wrapper` says not to.

    `directory` is the model's, if the mail is to be stored there.
    """
    work = partial(_prepare, settings=settings, directory=directory)
    for batch, results in in_batches(work, mail, lambda found: len(found.raw), jobs):
        for found, message in zip(batch, results, strict=True):
            is_whole = message.wrapper_id and keeps_wrapper(message)
            yield found, work([found], whole=True)[0] if is_whole else message


def wrapper_rule(label: str, label_of: Callable[[str], str | None]) -> Callable[[Prepared], bool]:
    """Returns the rule for when a wrapped message is stored whole, under an identity of its own.

    Anyone can wrap a good message in spam, so a wrapper never relabels ham as spam.
    `label_of` gives the label that an identity has so far.
    """

    def keeps_wrapper(message: Prepared) -> bool:
        is_stored_whole = label_of(message.wrapper_id or "") is not None
        return is_stored_whole or (label, label_of(message.id)) == ("spam", "ham")

    return keeps_wrapper


def learned_layer(stored: bytes) -> Message:
    """Returns the part of a sample that is learned: all of it, or the cover of a wrapper."""
    layers = layers_of(stored)
    return layers[0] if len(layers) == 1 or len(layers[0].data) == len(stored) else layers[1]


def stored_vectors(
    store: Store, numbers: Iterable[int], settings: Settings, jobs: int
) -> Iterator[bytes | None]:
    """Yields each sample's packed vector, or None for a damaged sample."""

    def work(batch: list[bytes]) -> list[bytes | None]:
        raws = list(map(unpacked, batch))
        vectors = iter(settings.vectors([learned_layer(raw) for raw in raws if raw]))
        return [raw and pack(next(vectors)) for raw in raws]

    for _, vectors in in_batches(work, map(store.packed_message, numbers), len, jobs):
        yield from vectors


def stored_header(store: Store, number: int) -> Header:
    return header_of(unpacked(store.packed_message(number)[:_HEAD_BYTES], whole=False) or b"")


def digest_of(raw: bytes) -> bytes:
    return hashlib.sha256(raw).digest()[:16]


def _prepare(
    mail: Sequence[Found], settings: Settings, directory: str | None, *, whole: bool = False
) -> list[Prepared]:
    """Each step is taken for all the mail in turn, for the reason in `ViewReader.all_views`."""
    layers = [layers_of(found.raw) for found in mail]
    messages = [Message(found.raw) for found in mail] if whole else [each[0] for each in layers]
    kept = list(map(reduced, messages))
    vectors = settings.vectors(list(map(learned_layer, kept)) if whole else messages)
    ids = list(map(identity, messages))
    columns = (
        ids,
        [bytes(deflate.zlib_compress(data, _COMPRESSION_LEVEL)) for data in kept],
        list(map(pack, vectors)),
        [arrival_time(it.header, filing_time(at)) for it, at in zip(messages, mail, strict=True)],
        [author_of(each[-1].header, settings, each[0]) for each in layers],
        [delivery_of(each[-1].header) for each in layers],
        [directory is not None and is_never_learned(each, directory) for each in layers],
        list(map(_wrapper_id, mail, layers, ids)),
    )
    return list(map(Prepared, *columns))


def _wrapper_id(found: Found, layers: Sequence[Message], own_id: str) -> str | None:
    outer_id = identity(Message(found.raw)) if len(layers) > 1 else own_id
    return None if outer_id == own_id else outer_id
