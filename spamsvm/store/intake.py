"""Turns messages into what the store and the cache keep of them."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import deflate  # writes zlib's format in half of zlib's time

from spamsvm.mail.arrival import arrival_time, parse_time
from spamsvm.mail.identity.reduction import identity, reduced
from spamsvm.mail.mailboxes import file_names
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import readings
from spamsvm.model.settings import Settings
from spamsvm.store.samples import Store, unpacked
from spamsvm.workers import in_batches

_COMPRESSION_LEVEL = 1  # higher ones take twice as long, to save a few percent


class Prepared(NamedTuple):
    id: str
    packed: bytes  # the reduced message, compressed
    vector: bytes
    arrived: int
    wrapper_id: str | None = None  # of the whole, if this came inside SpamAssassin's report

    @property
    def rank(self) -> int:
        """An arbitrary but fixed order among the copies of one message."""
        return zlib.crc32(self.vector)


def fit_for(label: str, mail: Iterable[Found], tally: Tally) -> Iterator[Found]:
    """Leaves out empty files, and the mail that is set aside below a named folder."""
    for found in mail:
        if not found.raw or found.raw.isspace():
            tally.skip(file_names.EMPTY)
        elif found.aside is None or (found.aside, label) == ("junk", "spam"):
            yield found
        elif found.aside == "excluded":
            tally.skip("messages in excluded folders")
        else:
            tally.skip(f"messages filed as {found.aside}")


def prepared(
    mail: Iterable[Found],
    settings: Settings,
    jobs: int,
    keeps_wrapper: Callable[[Prepared], bool],
) -> Iterator[tuple[Found, Prepared]]:
    """Prepares each message; of a wrapped one the original, unless `keeps_wrapper` says not to."""

    def work(batch: list[Found]) -> list[Prepared]:
        return [_prepare(found, settings) for found in batch]

    for batch, results in in_batches(work, mail, lambda found: len(found.raw), jobs):
        for found, message in zip(batch, results, strict=True):
            is_whole = message.wrapper_id and keeps_wrapper(message)
            yield found, _prepare(found, settings, whole=True) if is_whole else message


def wrapper_rule(label: str, label_of: Callable[[str], str | None]) -> Callable[[Prepared], bool]:
    """Returns the rule for when a wrapped message is stored whole, under an identity of its own.

    Anyone can wrap a good message in spam, so a wrapper never relabels ham as spam.
    `label_of` gives the label that an identity has so far.
    """

    def keeps_wrapper(message: Prepared) -> bool:
        is_stored_whole = label_of(message.wrapper_id or "") is not None
        return is_stored_whole or (label, label_of(message.id)) == ("spam", "ham")

    return keeps_wrapper


def learned_reading(stored: bytes) -> Message:
    """Returns the part of a sample that is learned: all of it, or the cover of a wrapper."""
    ways = readings(stored)
    return ways[0] if len(ways) == 1 or len(ways[0].data) == len(stored) else ways[1]


def stored_vectors(
    store: Store, numbers: Iterable[int], settings: Settings, jobs: int
) -> Iterator[bytes | None]:
    """Yields each sample's vector, or None for a damaged sample."""

    def work(batch: list[bytes]) -> list[bytes | None]:
        return [raw and settings.vector(learned_reading(raw)) for raw in map(unpacked, batch)]

    for _, vectors in in_batches(work, map(store.packed_message, numbers), len, jobs):
        yield from vectors


def digest_of(raw: bytes) -> bytes:
    return hashlib.sha256(raw).digest()[:16]


def _prepare(found: Found, settings: Settings, *, whole: bool = False) -> Prepared:
    ways = readings(found.raw)
    message = Message(found.raw) if whole else ways[0]
    kept = reduced(message)
    own_id = identity(message)
    outer_id = identity(Message(found.raw)) if len(ways) > 1 else own_id
    envelope_date = b"".join(found.envelope.split(None, 2)[2:])
    filed = (envelope_date and parse_time(envelope_date)) or found.modified
    return Prepared(
        own_id,
        bytes(deflate.zlib_compress(kept, _COMPRESSION_LEVEL)),
        settings.vector(learned_reading(kept) if whole else message),
        arrival_time(message, filed),
        None if outer_id == own_id else outer_id,
    )
