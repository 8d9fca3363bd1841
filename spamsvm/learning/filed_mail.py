"""The filed samples as the sorter learns from them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from spamsvm.features.terms import terms_of
from spamsvm.mail.arrival import parse_time
from spamsvm.mail.message import Message
from spamsvm.progress import Progress
from spamsvm.store.samples import Filed, Store, unpacked
from spamsvm.workers import in_batches

_ENOUGH_UNFILED = 5000  # the latest of a large inbox say all that it has to say


class FiledMail(NamedTuple):
    """The oldest message first."""

    letters: list[bytes]  # the terms of each
    folders: list[str]  # no text for mail that was left in the inbox


class Packed(NamedTuple):
    message: bytes  # compressed
    folder: str
    arrived: int


def from_store(
    store: Store, filed: Mapping[int, Filed], jobs: int, progress: Progress
) -> FiledMail:
    unfiled = sorted(number for number, place in filed.items() if not place.folder)
    spare = set(unfiled[: -max(_ENOUGH_UNFILED, len(filed) - len(unfiled))])
    filed = {number: place for number, place in filed.items() if number not in spare}
    progress.start("reading folders", len(filed))
    return in_order(
        (
            Packed(store.packed_message(number), place.folder, store.provenance(number).arrived)
            for number, place in filed.items()
        ),
        jobs,
        progress,
    )


def in_order(mail: Iterable[Packed], jobs: int, progress: Progress) -> FiledMail:
    """Damaged messages are passed by; the spam model's fit names them."""
    dated: list[tuple[float, bytes, str]] = []
    for batch, some in in_batches(
        lambda batch: list(_read(batch)), mail, lambda it: len(it[0]), jobs
    ):
        dated += some
        progress.advance(len(batch))
    dated.sort(key=lambda row: row[0])
    return FiledMail([row[1] for row in dated], [row[2] for row in dated])


def _read(batch: list[Packed]) -> Iterator[tuple[float, bytes, str]]:
    for packed, folder, arrived in batch:
        if raw := unpacked(packed):
            message = Message(raw)
            # With no Received, arrival is a file's time, which copying a whole tree resets.
            header = message.header
            sent = None if header.raw(b"received") else parse_time(header.raw(b"date"))
            yield min(sent or arrived, arrived), terms_of(message), folder
