"""Whole copies of the samples, made and put back through SQLite so that they are consistent."""

import os
import re
import sqlite3
import time
from contextlib import suppress

from spamsvm.errors import DamagedSamplesError, ForeignFileError, NewerReleaseError, NotTrainedError
from spamsvm.model.directory import MODEL, OWN_FILES, SAMPLES, create_file, replace_file
from spamsvm.progress import Progress
from spamsvm.store import database, sqlite
from spamsvm.store.automatic_rules import read_missing_authors
from spamsvm.store.erasure import Erasure, erase
from spamsvm.store.samples import Store

STAGING = "restore.new"  # the subdirectory in which `restore` makes the new model

_KEPT = re.compile(r"backup-[\d-]+-\w{4}\.sqlite")
_UNFINISHED = re.compile(rf"{_KEPT.pattern}\.\w+\.new(?:-\w+)?")


def write_backup(directory: str, target: str, like: str | None = None) -> None:
    """Copies the samples as they were last committed. Only a whole, sound copy gets the name."""
    path, unfinished = os.path.join(directory, SAMPLES), f"{target}.{os.urandom(4).hex()}.new"
    with database.snapshot(path) as source:
        database.require_sound(source, path)
        try:
            create_file(unfinished, like or unfinished)
            database.copy_into(source, unfinished, journal_mode="DELETE")  # which is one file
            sqlite.remove(target, only_side_files=True)
            replace_file(unfinished, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(unfinished)


def is_in_use(path: str) -> bool:
    """Whether a file is some model's live samples. A backup never has a write-ahead log."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        has_log = file.read(20)[18:] == b"\2\2"
    beside = os.path.join(os.path.dirname(path), MODEL)
    return has_log or (os.path.basename(path) == SAMPLES and os.path.exists(beside))


def keep_samples(directory: str) -> str:
    """Leaves a copy of the samples beside them, and returns its path."""
    write_backup(directory, kept := _new_name(directory), like=os.path.join(directory, SAMPLES))
    return kept


def kept_in(directory: str) -> list[str]:
    """Returns the copies of the samples that lie beside them, under whatever name."""
    with os.scandir(directory) as entries:
        files = [it for it in entries if it.is_file(follow_symlinks=False)]
    # Closing a database that this process has open elsewhere would drop SQLite's locks on it.
    files = [it for it in files if it.name not in OWN_FILES]
    return [it.path for it in files if _KEPT.fullmatch(it.name) or _holds_samples(it.path)]


def erase_from_kept(directory: str, erasure: Erasure, progress: Progress) -> None:
    """Reaches into the copies beside the samples. Needs the writer's lock."""
    for path in kept_in(directory):
        try:
            with database.writing(path, progress) as connection:
                database.require_sound(connection, path)
                site = Store(connection, directory)
                read_missing_authors(site)
                erase(site, erasure, site.remove)
                site.commit()
                connection.execute("PRAGMA journal_mode = DELETE")  # one file again, with no log
        except (DamagedSamplesError, ForeignFileError):
            sqlite.remove(path)
            progress.warn(f"{path} was damaged, so nothing could be taken out of it; it is deleted")


def is_unfinished(name: str) -> bool:
    """Whether a file is what a killed `keep_samples` left."""
    return bool(_UNFINISHED.fullmatch(name))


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
        sqlite.remove(path, only_side_files=True)
        return None
    for suffix in (*sqlite.SIDE_FILES, ""):  # a log left behind would be played into a successor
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


def _holds_samples(path: str) -> bool:
    with suppress(FileNotFoundError):  # a side file of the history comes and goes
        return not path.endswith(sqlite.SIDE_FILES) and database.is_ours(path)
    return False


def _new_name(directory: str) -> str:
    moment = time.strftime("%Y%m%d-%H%M%S")
    return os.path.join(directory, f"backup-{moment}-{os.urandom(2).hex()}.sqlite")
