"""Where an account's secret is kept: behind a command, in a private file, or in the keyring."""

import codecs
import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from spamsvm.imap.errors import AccountError, UnreachableError
from spamsvm.imap.setup.accounts import Account, write_file

_SERVICE = "spamsvm"
_COMMAND_SECONDS = 120  # time enough to type a passphrase
_NO_KEYRING = (
    "the system's keyring is missing or locked; unlock it, or set a secret_file or a "
    "password_command"
)


def has_keyring() -> bool:
    """Whether a secret can be kept there now. Over SSH a desktop's keyring is often locked."""
    import keyring

    try:
        keyring.get_password(_SERVICE, "is there a keyring?")
        return keyring.get_keyring().priority > 0
    except Exception:  # each backend fails in ways of its own
        return False


def read_secret(account: Account) -> str:
    """Returns the password, the command's token, or what OAuth has kept."""
    if account.password_command:
        return run_password_command(account)
    secret = _from_file(account.secret_file) if account.secret_file else _from_keyring(account)
    if not secret:
        raise AccountError(
            f"{account.secret_file or 'the keyring'} has no password for {account.address}; "
            f"give it with {account.command_to_add}"
        )
    return secret


def keep_secret(account: Account, secret: str) -> None:
    if account.secret_file:
        write_file(account.secret_file, os.fsencode(secret) + b"\n")
        os.chmod(account.secret_file, 0o600)
        return
    import keyring

    try:
        keyring.set_password(_SERVICE, account.address, secret)
    except Exception:
        raise UnreachableError(_NO_KEYRING) from None


def erase_secret(account: Account, others: Iterable[Account]) -> bool:
    """Leaves one that another account needs. Returns False if it could not be erased."""
    homes = [it.secret_file or it.address for it in others if not it.password_command]
    if account.password_command or (account.secret_file or account.address) in homes:
        return True
    import keyring

    with suppress(Exception):
        if account.secret_file and os.path.lexists(account.secret_file):
            os.unlink(account.secret_file)
        elif not account.secret_file and _from_keyring(account):
            keyring.delete_password(_SERVICE, account.address)
        return True
    return False


def _from_keyring(account: Account) -> str | None:
    import keyring

    try:
        return keyring.get_password(_SERVICE, account.address)
    except Exception:
        _look_for_keyring_again()
        raise UnreachableError(_NO_KEYRING) from None  # it may be unlocked later


def _look_for_keyring_again() -> None:
    """The library chooses a backend once, and at boot the desktop's may not have started."""
    from keyring import backend, core

    with suppress(Exception):
        backend.get_all_keyring.reset()
    with suppress(Exception):
        core.init_backend()


def _from_file(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_mode & 0o006:
                raise AccountError(f"any user can read or change {path}; run chmod 600 on it")
            return _first_line(file.readline())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UnreachableError(f"cannot read {path}: {error.strerror}") from None


def run_password_command(account: Account, **options: Any) -> str:
    """Neither the command nor what it prints is ever shown, since either may hold the secret."""
    try:
        done = subprocess.run(
            account.password_command,
            shell=True,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
            **options,
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(
            f"the password_command did not finish in {_COMMAND_SECONDS} s"
        ) from None
    password = _first_line(done.stdout)
    if done.returncode or not password:
        # A command that fetches a token fails while the network is down, and works again later.
        outcome = f"failed with status {done.returncode}" if done.returncode else "printed nothing"
        raise UnreachableError(f"the password_command {outcome}; run it by hand to see why")
    return password


def _first_line(data: bytes) -> str:
    """Bytes that are not UTF-8 reach the server as they are."""
    line = data.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0].removesuffix(b"\r")
    return line.decode(errors="surrogateescape")
