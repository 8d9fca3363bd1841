"""Keeps two copies of spamsvm from working on one account, and tells whether one is watching."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import platformdirs

from spamsvm.imap.errors import AccountError
from spamsvm.imap.setup.accounts import Account
from spamsvm.model.directory import create_file


@contextmanager
def account_lock(account: Account, state_path: str, *, watching: bool = False) -> Iterator[None]:
    """Locks the state, and also the account itself, whatever it is called in another model."""
    with ExitStack() as locks:
        locks.enter_context(_held(f"{state_path}.lock"))
        with suppress(OSError):  # a service's user may have no home
            locks.enter_context(_held(_shared_path(account, "imap")))
        if watching:  # a file of its own, so that asking never turns a pass away
            locks.enter_context(_held(f"{state_path}.watching", waiting=True))
        yield


@contextmanager
def token_lock(account: Account) -> Iterator[None]:
    """A dry run beside `watch` must not spend the same refresh token."""
    with ExitStack() as locks:
        with suppress(OSError):
            locks.enter_context(_held(_shared_path(account, "token"), waiting=True))
        yield


def is_watched(state_path: str) -> bool:
    with suppress(OSError), open(f"{state_path}.watching", "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _shared_path(account: Account, purpose: str) -> str:
    name = hashlib.sha256(f"{account.address} {account.port}".encode()).hexdigest()[:16]
    shared = platformdirs.user_cache_dir("spamsvm")
    os.makedirs(shared, mode=0o700, exist_ok=True)
    return os.path.join(shared, f"{purpose}-{name}.lock")


@contextmanager
def _held(path: str, *, waiting: bool = False) -> Iterator[None]:
    with suppress(FileExistsError):
        create_file(path, like=path, replacing=False)
    with open(path, "r+b") as file:  # NFS gives an exclusive lock only to a writer
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if waiting else fcntl.LOCK_NB))
        except BlockingIOError:
            raise AccountError(
                "another spamsvm is already running on this account; stop it, or let it finish"
            ) from None
        yield
