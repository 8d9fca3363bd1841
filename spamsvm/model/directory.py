"""The model directory: where it is, what is in it, and who may write to it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamsvm.progress import SILENT, Progress

MODEL = "model.bin"
SAMPLES = "samples.sqlite"
CACHE = "cache.sqlite"
FOLDERS = "folders.bin"
SENDERS = "senders.bin"
CAMPAIGNS = "campaigns.bin"
HISTORY = "history.sqlite"
USERS = "users"
LOCK = "spamsvm.lock"
SCORING_FILES = (MODEL, FOLDERS, SENDERS, CAMPAIGNS)
OWN_FILES = (*SCORING_FILES, SAMPLES, CACHE, HISTORY, LOCK)


def _default_directory() -> str:
    if named := os.environ.get("SPAMSVM_MODEL"):
        return named
    import platformdirs  # a tenth of the time of one `filter` call

    return platformdirs.user_data_dir("spamsvm")


def resolved(directory: str | None) -> str:
    """Expands `~`, which a shell leaves alone in `--model=~/x` and in a service file."""
    return os.path.expanduser(directory or _default_directory())


@contextmanager
def writer_lock(directory: str, progress: Progress = SILENT) -> Iterator[None]:
    """Waits for other writers. The kernel drops the lock when its holder dies."""
    os.makedirs(directory, mode=0o700, exist_ok=True)
    path = os.path.join(directory, LOCK)
    while True:
        with suppress(FileExistsError):
            create_file(path, like=os.path.join(directory, SAMPLES), replacing=False)
        try:
            descriptor = os.open(path, os.O_RDWR)  # NFS locks only what is open for writing
        except FileNotFoundError:
            continue
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress.wait(f"another spamsvm that is changing {directory}")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if _is_still_named(path, descriptor):
                try:
                    yield
                finally:
                    with suppress(FileNotFoundError):
                        os.unlink(path)  # so that it never has a mode that the samples had once
                return
        finally:
            os.close(descriptor)


def _is_still_named(path: str, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False


def create_file(path: str, like: str, *, replacing: bool = True) -> None:
    """Makes an empty file with the owner and mode of `like`, or else for the folder's owner only.

    So a nightly `train` by root does not lock the delivery agent out.
    """
    if replacing:
        with suppress(FileNotFoundError):
            os.unlink(path)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        has_pattern = path != like and os.path.exists(like)
        pattern = os.stat(like if has_pattern else os.path.dirname(path) or ".")
        for owner in (-1, pattern.st_uid):  # a member may set the group, but not the owner
            with suppress(PermissionError):
                os.fchown(descriptor, owner, pattern.st_gid)
        os.fchmod(descriptor, pattern.st_mode & 0o666 if has_pattern else 0o600)
    finally:
        os.close(descriptor)


def create_directory(path: str, like: str) -> None:
    """Makes a directory, unless it is there, with the owner and mode of `like`."""
    if not os.path.isdir(path):
        pattern = os.stat(like)
        os.mkdir(path, 0o700)
        for owner in (-1, pattern.st_uid):
            with suppress(PermissionError):
                os.chown(path, owner, pattern.st_gid)
        os.chmod(path, pattern.st_mode & 0o2777)


def replace_file(source: str, target: str) -> None:
    """Renames atomically, and durably."""
    os.replace(source, target)
    descriptor = os.open(os.path.dirname(target) or ".", os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
