"""Whole copies of the samples, made and put back through SQLite so that they are consistent."""

import os
import sqlite3
import time
from contextlib import suppress

from spamsvm.errors import DamagedSamplesError, ForeignFileError, NewerReleaseError, NotTrainedError
from spamsvm.model.directory import SAMPLES, create_file, replace_file
from spamsvm.store import database


def write_backup(directory: str, target: str, like: str | None = None) -> None:
    """Copies the samples as they were last committed. Only a whole, sound copy gets the name."""
    path, unfinished = os.path.join(directory, SAMPLES), f"{target}.{os.urandom(4).hex()}.new"
    with database.snapshot(path) as source:
        database.require_sound(source, path)
        try:
            create_file(unfinished, like or unfinished)
            database.copy_into(source, unfinished, journal_mode="DELETE")  # which is one file
            _remove_side_files(target)
            replace_file(unfinished, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(unfinished)


def keep_samples(directory: str) -> str:
    """Leaves a copy of the samples beside them, and returns its path."""
    write_backup(directory, kept := _new_name(directory), like=os.path.join(directory, SAMPLES))
    return kept


def are_damaged(directory: str) -> bool:
    """Whether the samples are beyond use. If they cannot be opened for another cause, it raises."""
    path = os.path.join(directory, SAMPLES)
    try:
        with suppress(NotTrainedError), database.snapshot(path) as connection:
            database.require_sound(connection, path)
    except DamagedSamplesError:
        return True
    return False


def move_samples_aside(directory: str) -> str | None:
    """Moves unusable samples out of the way, and returns where to if there were any."""
    path, kept = os.path.join(directory, SAMPLES), _new_name(directory)
    if not (os.path.exists(path) and os.path.getsize(path)):
        _remove_side_files(path)
        return None
    for suffix in (*database.SIDE_FILES, ""):  # a log left behind would be played into a successor
        with suppress(FileNotFoundError):
            os.rename(path + suffix, kept + suffix)
    create_file(path, like=kept)
    return kept


def put_back(source: sqlite3.Connection, directory: str) -> str | None:
    """Replaces the samples, and returns where the old ones are kept. Needs the writer's lock."""
    path = os.path.join(directory, SAMPLES)
    try:
        kept: str | None = keep_samples(directory)
    except (DamagedSamplesError, ForeignFileError, NewerReleaseError, NotTrainedError):
        kept = move_samples_aside(directory)
    if not os.path.exists(path):
        create_file(path, like=path)
    database.copy_into(source, path, journal_mode="WAL")
    return kept


def _new_name(directory: str) -> str:
    moment = time.strftime("%Y%m%d-%H%M%S")
    return os.path.join(directory, f"backup-{moment}-{os.urandom(2).hex()}.sqlite")


def _remove_side_files(path: str) -> None:
    for suffix in database.SIDE_FILES:
        with suppress(FileNotFoundError):
            os.unlink(path + suffix)
