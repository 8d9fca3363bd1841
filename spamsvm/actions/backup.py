"""`backup` and `restore`: all that was taught as one file, and the directory again from it."""

import os
from contextlib import suppress
from typing import NamedTuple

from spamsvm.errors import DamagedSamplesError, ModelError, NewerReleaseError, NotTrainedError
from spamsvm.learning.update_models import refit_all
from spamsvm.model.directory import CACHE, FOLDERS, OWN_FILES, SCORING_FILES, writer_lock
from spamsvm.model.model import Model
from spamsvm.overwriting import require_replaceable
from spamsvm.progress import SILENT, Progress
from spamsvm.store import backups, database
from spamsvm.store.ownership import require_own_directory
from spamsvm.store.samples import Store
from spamsvm.store.transaction import cannot_write, writing


class Restoring(NamedTuple):
    ham: int
    spam: int
    kept: str | None  # where the samples that were there before now are


def backup(directory: str, target: str) -> tuple[int, int]:
    """Returns how many ham and spam the backup holds. It waits for no writer."""
    own_files = (os.path.realpath(os.path.join(directory, name)) for name in OWN_FILES)
    if os.path.realpath(target) in own_files:
        raise ModelError(f"{target} is one of the model's own files; choose another name")
    require_replaceable(target, "a backup", database.is_ours)
    try:
        backups.write_backup(directory, os.path.realpath(target))
    except OSError as error:
        raise cannot_write(target, error) from error
    with database.reading(target) as connection:
        return Store(connection, directory).counts()


def restore(directory: str, source: str, jobs: int = 1, progress: Progress = SILENT) -> Restoring:
    """Replaces the samples, whatever state they are in, and fits everything anew."""
    try:
        # A copy, so that the backup is never written to, and is known to be sound beforehand.
        with database.scratch_copy(source, must_exist=True) as connection:
            database.require_sound(connection, source)
            (restored := Store(connection, directory)).settings()
            restored.begin_epoch()
            connection.execute("COMMIT")
            require_own_directory(directory)
            with writer_lock(directory, progress):
                kept = backups.put_back(connection, directory)
                _clear_the_way(directory)
    except (NotTrainedError, DamagedSamplesError) as error:
        raise ModelError(
            f"{source} is missing, damaged or no backup; give a file that 'spamsvm backup' wrote"
        ) from error
    except OSError as error:
        raise cannot_write(directory, error) from error
    with writing(directory, jobs=jobs, progress=progress) as transaction:
        refit_all(transaction)
        return Restoring(*transaction.site.counts(), kept)


def _clear_the_way(directory: str) -> None:
    """The old model goes on scoring until the new one is there, unless it could not be replaced."""
    for name in (CACHE, FOLDERS):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(directory, name))
    try:
        Model(directory)
    except NewerReleaseError:
        for name in reversed(SCORING_FILES):
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(directory, name))
    except ModelError:
        return
