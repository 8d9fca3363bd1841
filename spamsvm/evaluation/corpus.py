"""The labelled mail to measure on: folders, or the stored samples."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from spamsvm.actions.train import UNDER_BOTH_LABELS, labelled_mail
from spamsvm.errors import MailError, NotTrainedError
from spamsvm.features.matrix import Matrix
from spamsvm.learning.fit import Examples
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.model.settings import Settings, merged
from spamsvm.progress import Progress
from spamsvm.store import intake
from spamsvm.store import samples as store


class Entry(NamedTuple):
    id: str
    label: str
    source: str
    subject: str
    arrived: int
    weight: float = 1.0


class Corpus(NamedTuple):
    examples: Examples
    entries: list[Entry]  # one for each row of the examples
    rows: list[int]  # those to use, in the order of their ids


def settings_of(folder: str, given: Mapping[str, Any]) -> Settings:
    remembered: dict[str, Any] = {}
    with suppress(NotTrainedError), store.opened(folder) as samples:
        remembered = samples.settings()
    return Settings(**merged(remembered, given))


def from_paths(
    ham: Sequence[str],
    spam: Sequence[str],
    tally: Tally,
    tokenizer: str,
    jobs: int,
    progress: Progress,
) -> Corpus:
    entries: dict[str, Entry] = {}
    conflicts = set()

    def vectors() -> Iterator[bytes]:
        for label, mail in labelled_mail(ham, spam, tally).items():
            for found, message in intake.prepared(mail, tokenizer, jobs):
                progress.advance()
                entry = Entry(message.id, label, found.source, message.subject, message.arrived)
                if entries.setdefault(message.id, entry) is entry:
                    yield message.vector
                elif entries[message.id].label == label:
                    tally.skip("duplicates")
                else:
                    conflicts.add(message.id)
                    tally.skip(UNDER_BOTH_LABELS)

    progress.start("reading")
    matrix = Matrix(vectors())
    return _corpus(matrix, list(entries.values()), conflicts)


def from_store(folder: str, tokenizer: str, jobs: int, progress: Progress) -> Corpus:
    entries = []

    def vectors(stored: store.Store) -> Iterator[bytes]:
        samples = stored.samples()
        progress.start("reading", len(samples))
        mail = (Found(stored.message(sample.number), "") for sample in samples)
        for sample, (_, message) in zip(
            samples, intake.prepared(mail, tokenizer, jobs), strict=True
        ):
            progress.advance()
            source, arrived = stored.provenance(sample.number)
            entries.append(
                Entry(sample.id, sample.label, source, message.subject, arrived, sample.weight)
            )
            yield message.vector

    with store.opened(folder) as stored:
        matrix = Matrix(vectors(stored))
    return _corpus(matrix, entries, set())


def _corpus(matrix: Matrix, entries: list[Entry], left_out: set[str]) -> Corpus:
    rows = [row for row, entry in enumerate(entries) if entry.id not in left_out]
    if len({entries[row].label for row in rows}) < 2:
        raise MailError("an evaluation needs both ham and spam; give --ham and --spam")
    signs = array("b", [1 if entry.label == "spam" else -1 for entry in entries])
    examples = Examples(matrix, signs, array("d", [entry.weight for entry in entries]))
    return Corpus(examples, entries, sorted(rows, key=lambda row: entries[row].id))
