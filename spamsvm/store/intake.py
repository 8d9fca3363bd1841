"""Turns messages into what the store and the cache keep of them."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import deflate  # writes zlib's format in half of zlib's time

from spamsvm.features.extraction import vector
from spamsvm.mail.arrival import arrival_time, parse_time
from spamsvm.mail.mailboxes import filing
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.message import Message
from spamsvm.mail.reduction import identity, reduced
from spamsvm.mail.wrapper import unwrapped
from spamsvm.store.samples import Store
from spamsvm.workers import in_batches

_COMPRESSION_LEVEL = 1  # higher ones take twice as long, to save a few percent


class Prepared(NamedTuple):
    id: str
    packed: bytes  # the reduced message, compressed
    vector: bytes
    arrived: int
    subject: str

    @property
    def rank(self) -> int:
        """An arbitrary but fixed order among the copies of one message."""
        return zlib.crc32(self.vector)


def fit_for(label: str, mail: Iterable[Found], tally: Tally) -> Iterator[Found]:
    """Leaves out empty files, and trash, drafts and unwanted junk below a named folder."""
    for found in mail:
        if not found.raw or found.raw.isspace():
            tally.skip(filing.EMPTY)
        elif found.aside is None or (found.aside, label) == ("junk", "spam"):
            yield found
        else:
            tally.skip(f"messages filed as {found.aside}")


def prepared(mail: Iterable[Found], tokenizer: str, jobs: int) -> Iterator[tuple[Found, Prepared]]:
    def work(batch: list[Found]) -> list[Prepared]:
        return [_prepare(found, tokenizer) for found in batch]

    for batch, results in in_batches(work, mail, lambda found: len(found.raw), jobs):
        yield from zip(batch, results, strict=True)


def stored_vectors(
    store: Store, numbers: Iterable[int], tokenizer: str, jobs: int
) -> Iterator[bytes]:
    def work(batch: list[bytes]) -> list[bytes]:
        return [vector(Message(zlib.decompress(packed)), tokenizer) for packed in batch]

    for _, vectors in in_batches(work, map(store.packed_message, numbers), len, jobs):
        yield from vectors


def identity_of(raw: bytes) -> str:
    message = unwrapped(raw)
    return identity(message, reduced(message))


def digest_of(raw: bytes) -> bytes:
    return hashlib.sha256(raw).digest()[:16]


def _prepare(found: Found, tokenizer: str) -> Prepared:
    message = unwrapped(found.raw)
    kept = reduced(message)
    envelope_date = b"".join(found.envelope.split(None, 2)[2:])
    filed = (envelope_date and parse_time(envelope_date)) or found.modified
    return Prepared(
        identity(message, kept),
        bytes(deflate.zlib_compress(kept, _COMPRESSION_LEVEL)),
        vector(message, tokenizer),
        arrival_time(message, filed),
        message.subject,
    )
