"""The labelled mail to measure on: folders, or the stored samples."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from spamsvm.errors import NotTrainedError
from spamsvm.features.matrix import Matrix
from spamsvm.learning.evidence.batch import Batch
from spamsvm.learning.evidence.ingest import DUPLICATES, UNDER_BOTH_LABELS
from spamsvm.learning.examples import Examples
from spamsvm.learning.mail_profile import learn_profile, spread_over
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import header_of
from spamsvm.model.settings import MailProfile, Settings, merged
from spamsvm.progress import Progress
from spamsvm.store import intake
from spamsvm.store.observations import Observation, Strength, extended, is_contradictory, resolve
from spamsvm.store.samples import Store, read_samples, unpacked


class Specimen(NamedTuple):
    id: str
    label: str
    source: str
    arrived: int
    head: bytes  # the start of the compressed message, for its header
    origin: str = "folder"
    strength: int = Strength.SOME

    def header(self) -> bytes:
        return unpacked(self.head, whole=False) or b""


class Corpus(NamedTuple):
    examples: Examples
    entries: list[Specimen]  # one for each row of the examples
    rows: list[int]  # those to use, in the order of their ids

    def profile(self) -> MailProfile:
        """Returns how a model that is trained on this mail would read it."""

        def some(label: str) -> list[Header]:
            rows = [row for row in self.rows if self.entries[row].label == label]
            return [header_of(self.entries[row].header()) for row in spread_over(rows)]

        return learn_profile(some("ham"), some("spam"))


_HEAD_BYTES = 8 << 10


def settings_of(directory: str, given: Mapping[str, Any]) -> Settings:
    remembered: dict[str, Any] = {}
    learned = MailProfile()
    with suppress(NotTrainedError), read_samples(directory) as store:
        learned = store.settings().profile  # which also names a setting from a newer release
        remembered = store.given_settings()
    return Settings(**merged(remembered, given), profile=learned)


def from_batches(
    batches: Sequence[Batch], tally: Tally, settings: Settings, jobs: int, progress: Progress
) -> Corpus:
    """Keeps what a first `train` on this mail would keep."""
    entries: list[Specimen] = []
    best: dict[str, tuple[int, int]] = {}  # by id, the rank of the best copy and its row
    looks: dict[str, list[Observation]] = defaultdict(list)
    waiting: deque[Observation] = deque()

    def mail_of(batch: Batch) -> Iterator[Found]:
        for found, seen, _ in batch.labelled():
            waiting.append(seen)
            yield found

    def vectors() -> Iterator[bytes]:
        for batch in batches:
            rule = intake.wrapper_rule(
                batch.label, lambda it: looks[it][0].side if it in looks else None
            )
            for found, message in intake.prepared(mail_of(batch), settings, jobs, rule):
                progress.advance()
                look = looks[message.id]
                if any(seen.side == batch.label for seen in look):
                    tally.skip(DUPLICATES)
                look.append(waiting.popleft()._replace(delivery=message.delivery))
                if message.id not in best or message.rank < best[message.id][0]:
                    best[message.id] = message.rank, len(entries)
                    head = message.packed[:_HEAD_BYTES]
                    entries.append(Specimen(message.id, "", found.source, message.arrived, head))
                    yield message.packed_vector

    progress.start("reading")
    matrix, rows = Matrix(vectors(), are_packed=True), []
    for identity, (_, row) in sorted(best.items()):
        if is_contradictory(looks[identity]):
            tally.skip(UNDER_BOTH_LABELS)
        elif label := resolve(extended([], looks[identity])):
            entries[row] = entries[row]._replace(label=label.label, strength=label.strength)
            rows.append(row)
    return Corpus(Examples(matrix, entries), entries, rows)


def from_store(directory: str, settings: Settings, jobs: int, progress: Progress) -> Corpus:
    entries: list[Specimen] = []

    def vectors(store: Store) -> Iterator[bytes]:
        samples = store.samples()
        progress.start("reading", len(samples))
        stored = intake.stored_vectors(store, [each.number for each in samples], settings, jobs)
        for sample, vector in zip(samples, stored, strict=True):
            progress.advance()
            if vector is None:
                progress.warn(store.damage_to(sample))
                continue
            source, arrived, _ = store.provenance(sample.number)
            head = store.packed_message(sample.number)[:_HEAD_BYTES]
            entry = Specimen(sample.id, sample.label, source, arrived, head, sample.origin)
            entries.append(entry._replace(strength=sample.strength))
            yield vector

    with read_samples(directory) as store:
        matrix = Matrix(vectors(store), are_packed=True)
    return Corpus(Examples(matrix, entries), entries, list(range(len(entries))))
