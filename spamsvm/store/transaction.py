"""One writer's turn: the samples and the files made from them change together or not at all."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.features.matrix import Matrix, Vocabulary, pack, unpack
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.directory import (
    MODEL,
    SAMPLES,
    SCORING_FILES,
    create_directory,
    create_file,
    replace_file,
    writer_lock,
)
from spamsvm.model.model import Model, Summary
from spamsvm.model.personal import digest_in, file_of, read_delta
from spamsvm.model.senders import book_file, read_book, write_book
from spamsvm.model.settings import MailProfile, merged
from spamsvm.progress import SILENT, Progress
from spamsvm.store import backups, database
from spamsvm.store.automatic_rules import read_missing_authors
from spamsvm.store.cache import Cache
from spamsvm.store.intake import Prepared, prepared, stored_vectors
from spamsvm.store.ownership import require_own_directory
from spamsvm.store.samples import SITE, NewSample, Record, Sample, Store

_STAGED = ".new"
_MOST_WAITING = 6000  # vectors, about 17 MB, that need not be read back from the cache
_NO_FEATURES = pack(b"")


class Transaction:
    """`store` holds the samples that are being changed: those of `site`, or one user's."""

    def __init__(self, site: Store, store: Store, jobs: int, progress: Progress) -> None:
        self.directory = site.directory
        self.site = site
        self.store = store
        self.cache = Cache(site.directory, site.settings().vector_basis)
        self.jobs = jobs
        self.progress = progress
        self.removed_vectors: dict[int, bytes] = {}  # of the samples that were withdrawn
        self._waiting: dict[int, bytes] = {}  # new vectors that wait here for the fit
        self._staged: dict[str, str | None] = {}  # by each file's path, its successor's if any
        self.afterwards: list[Callable[[], None]] = []  # for when the lock is free again
        self.has_erased = False  # in a way that must leave no trace
        self.damaged: set[int] = set()  # the numbers of the samples that could not be read
        model = _readable_model(site.directory)
        self.has_working_model = model is not None and model.summary.spam > 0
        # One that is behind the samples, as after a crash or an upgrade, is fitted anew.
        is_current = model and model.summary.generation == site.generation and not model.is_old
        self.model = model if is_current else None

    def label_of(self, identity: str) -> str | None:
        """Returns the label that a message has for this user, or else for the site."""
        sample = self.store.find(identity) or self.site.find(identity)
        return sample and sample.label

    def prepared(
        self, mail: Iterable[Found], keeps_wrapper: Callable[[Prepared], bool]
    ) -> Iterator[tuple[Found, Prepared]]:
        return prepared(mail, self.site.settings(), self.jobs, keeps_wrapper, self.directory)

    def add(self, message: Prepared, record: Record) -> int:
        """Returns the new sample's number."""
        return self.add_all([(message, record)])[0]

    def add_all(self, new: Sequence[tuple[Prepared, Record]]) -> Sequence[int]:
        """Returns the new samples' numbers."""
        messages = [message for message, _ in new]
        assert not any(it.is_exempt for it in messages), "such mail must never be stored"
        samples = [NewSample(it.id, it.packed, it.arrived, record) for it, record in new]
        numbers = self.store.add_all(samples)
        self.store.senders.set_authors(numbers, (it.author for it in messages))
        for number, message in zip(numbers, messages, strict=True):
            self.cache.put_vector(number, message.packed_vector)
            if self.cache.is_full or len(self._waiting) < _MOST_WAITING:
                self._waiting[number] = message.packed_vector
        return numbers

    def replace(self, sample: Sample, message: Prepared, record: Record) -> int:
        """Puts another copy of a message in a sample's place, and returns its number."""
        if self.store.packed_message(sample.number) == message.packed:
            self.store.relabel(sample.number, record)
            return sample.number
        place = self.store.filing_of(sample.number)
        self.withdraw(sample.number)
        number = self.add(message, record)
        self.store.file(number, place)
        return number

    def withdraw(self, number: int) -> None:
        """Removes a sample, and keeps its vector so that an incremental fit can take it out."""
        (vector,) = stored_vectors(self.store, [number], self.site.settings(), 1)
        if vector is None:
            self.model = None  # what the damaged copy put into it cannot be taken out
        self.removed_vectors[number] = vector or _NO_FEATURES
        self.remove(number)

    def remove(self, number: int) -> None:
        self.store.remove(number)
        self.cache.remove_vector(number)

    def matrix(self, numbers: Sequence[int], vocabulary: Vocabulary | None = None) -> Matrix:
        """Returns these samples' rows, over `vocabulary` and their own features."""
        cached = self.cache.holds(numbers) | self.removed_vectors.keys() | self._waiting.keys()
        vectors = self._packed_vectors(numbers, [it for it in numbers if it not in cached])
        return Matrix(vectors, vocabulary, extend=True, are_packed=True)

    def vectors(self, numbers: Sequence[int]) -> Iterator[bytes]:
        """Yields the samples' vectors. A damaged sample is named, and its vector is empty."""
        return map(unpack, self._packed_vectors(numbers, ()))

    def _packed_vectors(self, numbers: Sequence[int], uncached: Sequence[int]) -> Iterator[bytes]:
        settings, missing = self.site.settings(), set(uncached)
        if missing:
            self.progress.start("tokenising", len(missing))
        in_bulk = stored_vectors(self.store, uncached, settings, self.jobs)
        for number in numbers:
            if number in missing:
                vector = next(in_bulk)
                self.progress.advance()
            elif (vector := self._kept_vector(number)) is None:
                (vector,) = stored_vectors(self.store, [number], settings, 1)
                missing.add(number)
            if vector is None:
                self._name_damaged(number)
            elif number in missing:
                self.cache.put_vector(number, vector)
            yield vector or _NO_FEATURES

    def stage(self, name: str, write: Callable[[str], None] | None) -> None:
        """Has `write` make the file that replaces `name` once the samples are safe.

        With no `write`, the file is then removed.
        """
        path = os.path.join(self.directory, name)
        self._staged[path] = None
        if write:
            successor = os.path.join(self.directory, name.replace("/", "-") + _STAGED)
            patterns = [path, *(os.path.join(self.directory, each) for each in (MODEL, SAMPLES))]
            create_file(successor, like=next(filter(os.path.exists, patterns), successor))
            write(successor)
            self._staged[path] = successor

    def next_path(self, name: str) -> str:
        """Returns where the file is that will have this name after the transaction."""
        path = os.path.join(self.directory, name)
        return self._staged.get(path) or path

    def next_model(self, user: str = SITE) -> Model | None:
        """Returns the model that will be in force after this transaction, if there will be one."""
        is_staged = os.path.join(self.directory, MODEL) in self._staged
        model = _readable_model(self.directory, self.next_path(MODEL)) if is_staged else self.model
        delta = read_delta(self.next_path(file_of(user))) if user else None
        return model.with_delta(delta) if model and delta else model

    def leave_model_behind(self) -> None:
        """Lets the samples change with no fit. The next writer sees that, and fits."""
        self.site.generation = os.urandom(12).hex()

    def new_summary(self) -> Summary:
        """Returns what a model that is staged now must say of the samples."""
        if self.site.changed or not self.site.generation:
            self.leave_model_behind()
        return Summary(self.site.generation, *self.site.counts())

    def use_profile(self, profile: MailProfile) -> None:
        """Has all mail read in another way from now on, which means tokenising it again."""
        if profile != self.site.settings().profile:
            self.site.set_fact("reading", profile._asdict())
            self.site.changed = True
            self._waiting.clear()
            self.cache.use_profile(self.site.settings().vector_basis)
            read_missing_authors(self.site)

    def stage_senders(self, user: str) -> None:
        """Stages this user's address book, unless it was made from just what is stored now."""
        senders, name = self.site.of_user(user).senders, book_file(user)
        try:
            present = read_book(self.next_path(name))
        except NewerReleaseError:
            raise
        except ModelError:
            present = None
        if not present or present.basis != senders.basis():
            book = senders.book()
            self.stage(name, partial(write_book, book) if book.keys else None)

    def _kept_vector(self, number: int) -> bytes | None:
        in_memory = self.removed_vectors.get(number) or self._waiting.pop(number, None)
        return in_memory or self.cache.vector(number)

    def _name_damaged(self, number: int) -> None:
        sample = self.site.numbered(number)
        if sample and number not in self.damaged:
            self.damaged.add(number)
            self.progress.warn(self.store.damage_to(sample))

    def _commit(self) -> None:
        store = self.store
        read_missing_authors(self.site)
        self.stage_senders(store.user)
        store.undo_log.end(store.changed or store.refiled or store.senders.have_rules_changed)
        self.site.commit()
        for path, successor in self._staged.items():
            if successor:
                create_directory(os.path.dirname(path), like=self.directory)
                replace_file(successor, path)
            elif os.path.exists(path):
                os.unlink(path)
        self.cache.commit(self.site.generation)
        if self.has_erased:
            self.site.empty_the_log(self.progress)


@contextmanager
def writing(
    directory: str,
    command: str | None = None,
    *,
    user: str = SITE,
    given: Mapping[str, Any] | None = None,
    reset_settings: bool = False,
    fresh: bool = False,
    creating: bool = True,
    dry_run: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Iterator[Transaction]:
    """Commits if the block ends without an exception.

    Parameters
    ----------
    command : Makes the changes one step that `undo` can take back, under this name.
    given : Settings to remember.
    fresh : Removes all samples first, and keeps a backup of them.
    creating : Whether to start a store where there is none.
    dry_run : Works on a copy of the samples, and writes nothing.
    """
    path = os.path.join(directory, SAMPLES)
    try:
        with ExitStack() as stack:
            if not creating:
                with database.snapshot(path):
                    pass
            if dry_run:
                connection = stack.enter_context(database.scratch_copy(path))
            else:
                connection = stack.enter_context(_locked(directory, fresh, progress))
            site = Store(connection, directory)
            had_samples = bool(site.generation)
            if not (had_samples or fresh):
                _refuse_to_replace_model(directory)
            store = site if user == SITE else site.of_user(user)
            if command:
                store.undo_log.begin(command, site.given_settings())
            site.set_settings(merged({} if reset_settings else site.given_settings(), given or {}))
            transaction = Transaction(site, store, jobs, progress)
            stack.enter_context(closing(transaction.cache))
            if not dry_run:
                transaction.cache.open("" if fresh else site.generation)
            if fresh:
                _start_over(site)
            read_missing_authors(site, jobs)
            yield transaction
            if not dry_run:
                if fresh and had_samples:
                    backups.keep_samples(directory)  # other connections still see the old ones
                transaction._commit()
    except OSError as error:
        raise cannot_write(directory, error) from error
    for work in () if dry_run else transaction.afterwards:
        work()


def cannot_write(place: str, error: OSError) -> ModelError:
    return ModelError(
        f"cannot write to {place} ({error.strerror}); check the free space and permissions"
    )


@contextmanager
def _locked(directory: str, fresh: bool, progress: Progress) -> Iterator[sqlite3.Connection]:
    path = os.path.join(directory, SAMPLES)
    require_own_directory(directory)
    with writer_lock(directory, progress):
        if not os.path.exists(path):
            if not fresh:
                _refuse_to_replace_model(directory)
            create_file(path, like=path)
        elif fresh and backups.are_damaged(directory):
            backups.move_samples_aside(directory)
        try:
            with database.writing(path, progress) as connection:
                yield connection
        finally:
            _remove_leftovers(directory)


def _start_over(site: Store) -> None:
    for sample in site.samples():
        site.remove(sample.number)
    site.begin_epoch()


def _readable_model(directory: str, path: str | None = None) -> Model | None:
    try:
        return Model(directory, path)
    except NewerReleaseError:
        raise
    except ModelError:
        return None


def _refuse_to_replace_model(directory: str) -> None:
    """Training from nothing would silently replace what the model knows."""
    if _readable_model(directory):
        raise ModelError(
            f"{directory} has a model but not its samples; teach the directory that has them, "
            "run 'spamsvm restore', or start over with 'train --fresh'"
        )


def _remove_leftovers(directory: str) -> None:
    for name in os.listdir(directory):
        if name == backups.STAGING:
            import shutil  # slow to import, and only a killed `restore` leaves this

            shutil.rmtree(os.path.join(directory, name), ignore_errors=True)
        meant = name.removesuffix(_STAGED).replace("-", "/")
        is_staged = name.endswith(_STAGED) and (meant in SCORING_FILES or digest_in(meant))
        if is_staged or backups.is_unfinished(name):
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(directory, name))
