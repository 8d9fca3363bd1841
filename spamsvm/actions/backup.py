"""`backup` and `restore`: all that was taught as one file, and the directory again from it."""

import os
import shutil
import sqlite3
from contextlib import suppress
from typing import NamedTuple

from spamsvm.errors import DamagedSamplesError, ModelError, NotTrainedError
from spamsvm.learning.update_models import refit_all
from spamsvm.model.directory import (
    CACHE,
    OWN_FILES,
    SAMPLES,
    SCORING_FILES,
    USERS,
    create_directory,
    create_file,
    replace_file,
    writer_lock,
)
from spamsvm.model.personal import digest_in
from spamsvm.overwriting import require_replaceable
from spamsvm.progress import SILENT, Progress
from spamsvm.store import backups, database, sqlite
from spamsvm.store.automatic_rules import read_missing_authors
from spamsvm.store.erasure import erase, erasures_missed
from spamsvm.store.ownership import require_own_directory
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.transaction import cannot_write, writing


class Restoring(NamedTuple):
    ham: int
    spam: int
    kept: str | None  # where the samples that were there before now are
    forgotten: int = 0  # messages of the backup that were left out


def backup(directory: str, target: str) -> tuple[int, int]:
    """Returns how many ham and spam the backup holds. It waits for no writer."""
    own_files = (os.path.realpath(os.path.join(directory, name)) for name in OWN_FILES)
    if os.path.realpath(target) in own_files:
        raise ModelError(f"{target} is one of the model's own files; choose another name")
    require_replaceable(target, "a backup", database.is_ours)
    if backups.is_in_use(os.path.realpath(target)):
        raise ModelError(f"{target} holds another model's samples; choose another name")
    try:
        backups.write_backup(directory, os.path.realpath(target))
    except OSError as error:
        raise cannot_write(target, error) from error
    with database.reading(target) as connection:
        return Store(connection, directory).counts()


def restore(directory: str, source: str, jobs: int = 1, progress: Progress = SILENT) -> Restoring:
    """Replaces the samples, whatever state they are in, and fits everything anew.

    The whole new model is first made in a subdirectory, so a full disk changes nothing.
    """
    staging = os.path.join(directory, backups.STAGING)
    try:
        # A copy, so that the backup is never written to, and is known to be sound beforehand.
        with database.scratch_copy(source, must_exist=True) as connection:
            database.require_sound(connection, source)
            Store(connection, directory).settings()
            require_own_directory(directory)
            with writer_lock(directory, progress):
                forgotten = _leave_out_forgotten(connection, directory)
                try:
                    counts = _fit_in(staging, connection, jobs, progress)
                    return Restoring(*counts, _move_in(staging, directory), forgotten)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
    except (NotTrainedError, DamagedSamplesError) as error:
        raise ModelError(
            f"{source} is missing, damaged or no backup; give a file that 'spamsvm backup' wrote"
        ) from error
    except OSError as error:
        raise cannot_write(directory, error) from error


def _leave_out_forgotten(connection: sqlite3.Connection, directory: str) -> int:
    """Erases from the backup's copy what this directory has forgotten, and commits."""
    restored, missed, gone = Store(connection, directory), [], set()
    with suppress(ModelError), read_samples(directory) as current:
        missed = erasures_missed(restored, current)
    for erasure in missed:
        read_missing_authors(restored)
        erased = erase(restored, erasure, restored.remove)
        gone |= {sample.id for samples in erased.values() for sample in samples}
    restored.begin_epoch()
    connection.execute("COMMIT")
    if missed:
        connection.execute("VACUUM")  # or their text would be copied along with the free pages
    return len(gone)


def _fit_in(
    staging: str, connection: sqlite3.Connection, jobs: int, progress: Progress
) -> tuple[int, int]:
    directory, path = os.path.dirname(staging), os.path.join(staging, SAMPLES)
    shutil.rmtree(staging, ignore_errors=True)
    create_directory(staging, like=directory)
    create_file(path, like=os.path.join(directory, SAMPLES))
    database.copy_into(connection, path, journal_mode="WAL")
    with writing(staging, jobs=jobs, progress=progress) as transaction:
        refit_all(transaction)
        counts = transaction.site.counts()
    sqlite.remove(os.path.join(staging, CACHE))
    return counts


def _move_in(staging: str, directory: str) -> str | None:
    """Replacing the samples is one transaction, and the renames after it need no room."""
    new = _scoring_files(staging)
    for name in new:
        path, old = os.path.join(staging, name), os.path.join(directory, name)
        create_directory(os.path.dirname(old), like=directory)
        if os.path.exists(old):  # an owner or a mode that was set by hand stays
            shutil.copymode(old, path)
            with suppress(PermissionError):
                os.chown(path, os.stat(old).st_uid, os.stat(old).st_gid)
    with database.snapshot(os.path.join(staging, SAMPLES)) as fitted:
        kept = backups.put_back(fitted, directory)
    sqlite.remove(os.path.join(directory, CACHE))
    for name in new:
        replace_file(os.path.join(staging, name), os.path.join(directory, name))
    for name in set(_scoring_files(directory)) - set(new):
        os.unlink(os.path.join(directory, name))
    return kept


def _scoring_files(directory: str) -> list[str]:
    names = list(SCORING_FILES)
    with suppress(FileNotFoundError):
        of_users = (f"{USERS}/{name}" for name in os.listdir(os.path.join(directory, USERS)))
        names += filter(digest_in, of_users)
    return [name for name in names if os.path.exists(os.path.join(directory, name))]
