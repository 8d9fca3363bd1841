"""One writer's turn at a model directory: the samples and the model change together or not at all."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.features.matrix import Matrix, Vocabulary
from spamsvm.model.directory import MODEL, SAMPLES, create_file, replace_file, writer_lock
from spamsvm.model.model import Model, Summary
from spamsvm.model.settings import Settings, merged
from spamsvm.progress import SILENT, Progress
from spamsvm.store import samples as store
from spamsvm.store.cache import Cache
from spamsvm.store.intake import Prepared, stored_vectors

_NEXT_MODEL = f"{MODEL}.new"
_NEXT_SAMPLES = f"{SAMPLES}.new"


class Workspace:
    def __init__(
        self, directory: str, samples: store.Store, cache: Cache, jobs: int, progress: Progress
    ) -> None:
        self.store = samples
        self.cache = cache
        self.jobs = jobs
        self.progress = progress
        self._directory = directory
        self._has_new_model = False
        # After a crash between the two, the model is behind the samples and counts as absent.
        model = _readable_model(directory)
        self.model = model if model and model.summary.generation == samples.generation else None

    @property
    def settings(self) -> Settings:
        return Settings(**self.store.settings())

    def has_model_file(self) -> bool:
        return os.path.exists(os.path.join(self._directory, MODEL))

    def add(self, message: Prepared, label: str, origin: str, source: str) -> int:
        number = self.store.add(message.id, label, origin, source, message.arrived, message.packed)
        self.cache.put_vector(number, message.vector)
        return number

    def replace_message(self, number: int, message: Prepared) -> None:
        self.store.set_message(number, message.packed)
        self.cache.put_vector(number, message.vector)

    def remove(self, number: int) -> None:
        self.store.remove(number)
        self.cache.remove_vector(number)

    def matrix(self, numbers: Sequence[int], vocabulary: Vocabulary | None = None) -> Matrix:
        """These samples' rows, over `vocabulary` and their own features."""
        tokenizer = self.settings.tokenizer
        sizes = self.cache.vector_sizes(numbers)
        missing = [number for number in numbers if number not in sizes]
        if missing:
            self.progress.start("tokenising", len(missing))
        vectors = stored_vectors(self.store, missing, tokenizer, self.jobs)
        for number, vector in zip(missing, vectors, strict=True):
            self.cache.put_vector(number, vector)
            sizes[number] = len(vector)
            self.progress.advance()

        def vector_of(number: int) -> bytes:
            cached = self.cache.vector(number)  # which can fail, on a full disk for one
            return cached or next(stored_vectors(self.store, [number], tokenizer, 1))

        return Matrix(map(vector_of, numbers), vocabulary, extend=True, size=sum(sizes.values()))

    def stage_model(self, write: Callable[[str, Summary], None]) -> None:
        """Has `write` make the file that will replace the model once the samples are safe."""
        if self.store.changed or not self.store.generation:
            self.store.generation = os.urandom(12).hex()
        path = os.path.join(self._directory, _NEXT_MODEL)
        patterns = [os.path.join(self._directory, name) for name in (MODEL, SAMPLES)]
        create_file(path, like=next(filter(os.path.exists, patterns), path))
        write(path, Summary(self.store.generation, *self.store.counts()))
        self._has_new_model = True

    def commit(self, fresh: bool) -> None:
        self.store.commit()
        if fresh:
            _swap_in_fresh_samples(self._directory)
        if self._has_new_model:
            replace_file(*(os.path.join(self._directory, name) for name in (_NEXT_MODEL, MODEL)))
        self.cache.commit(self.store.generation)


@contextmanager
def writing(
    directory: str,
    given: Mapping[str, Any] | None = None,
    *,
    reset_settings: bool = False,
    fresh: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Iterator[Workspace]:
    """Commits if the block ends without an exception. `given` are settings to remember."""
    try:
        with writer_lock(directory), ExitStack() as stack:
            _remove_leftovers(directory)
            stack.callback(_remove_leftovers, directory)
            if not fresh:
                _require_samples_behind_model(directory)
            name = _NEXT_SAMPLES if fresh else SAMPLES
            samples = stack.enter_context(store.opened(directory, writing=True, name=name))
            remembered = _old_settings(directory) if fresh else samples.settings()
            samples.set_settings(merged({} if reset_settings else remembered, given or {}))
            tokenizer = Settings(**samples.settings()).tokenizer
            cache = stack.enter_context(closing(Cache(directory, samples.generation, tokenizer)))
            workspace = Workspace(directory, samples, cache, jobs, progress)
            yield workspace
            workspace.commit(fresh)
    except OSError as error:
        raise ModelError(
            f"cannot write to {directory} ({error.strerror}); check the free space and permissions"
        ) from error


def _readable_model(directory: str) -> Model | None:
    try:
        return Model(directory)
    except NewerReleaseError:
        raise
    except ModelError:
        return None


def _require_samples_behind_model(directory: str) -> None:
    """Training from nothing would silently replace what the model knows."""
    path = os.path.join(directory, SAMPLES)
    if not (os.path.exists(path) and os.path.getsize(path)) and _readable_model(directory):
        raise ModelError(
            f"{directory} has a model but not its samples; "
            "teach the directory that has them, or start over with 'train --fresh'"
        )


def _old_settings(directory: str) -> dict[str, Any]:
    with suppress(ModelError), store.opened(directory) as old:
        return old.settings()
    return {}


def _swap_in_fresh_samples(directory: str) -> None:
    current = os.path.join(directory, SAMPLES)
    if os.path.exists(current):
        moment = time.strftime("%Y%m%d-%H%M%S")
        # A link, so that at no moment is the directory without samples.
        os.link(current, os.path.join(directory, f"backup-{moment}-{os.urandom(2).hex()}.sqlite"))
    replace_file(os.path.join(directory, _NEXT_SAMPLES), current)


def _remove_leftovers(directory: str) -> None:
    for name in (_NEXT_MODEL, f"{_NEXT_SAMPLES}-journal", _NEXT_SAMPLES):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(directory, name))
