"""Keeps two copies of spamsvm from working on one account."""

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
def account_lock(account: Account, state_path: str) -> Iterator[None]:
    """Locks the state, and also the account itself, whatever it is called in another model."""
    name = hashlib.sha256(f"{account.address} {account.port}".encode()).hexdigest()[:16]
    shared = platformdirs.user_cache_dir("spamsvm")
    with ExitStack() as locks:
        locks.enter_context(_held(f"{state_path}.lock"))
        with suppress(OSError):  # a service's user may have no home
            os.makedirs(shared, mode=0o700, exist_ok=True)
            locks.enter_context(_held(os.path.join(shared, f"imap-{name}.lock")))
        yield


@contextmanager
def _held(path: str) -> Iterator[None]:
    with suppress(FileExistsError):
        create_file(path, like=path, replacing=False)
    with open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AccountError(
                "another spamsvm is already running on this account; stop it, or let it finish"
            ) from None
        yield
