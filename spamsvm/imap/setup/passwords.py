"""Where a password comes from: a command, or the system's keyring."""

import subprocess

from spamsvm.imap.errors import AccountError, UnreachableError
from spamsvm.imap.setup.accounts import Account

_SERVICE = "spamsvm"
_COMMAND_SECONDS = 120  # time enough to type a passphrase
_NO_KEYRING = "the system's keyring is missing or locked; unlock it, or use a password_command"


def password_of(account: Account) -> str:
    """Returns the password, or with `oauth2` the access token."""
    return _from_command(account) if account.password_command else _from_keyring(account)


def keep_in_keyring(account: Account, password: str) -> None:
    import keyring.errors

    try:
        keyring.set_password(_SERVICE, account.address, password)
    except keyring.errors.KeyringError:
        raise AccountError(_NO_KEYRING) from None


def _from_keyring(account: Account) -> str:
    import keyring.errors

    try:
        password = keyring.get_password(_SERVICE, account.address)
    except keyring.errors.KeyringError:
        raise UnreachableError(_NO_KEYRING) from None  # it may be unlocked later
    if not password:
        raise AccountError(
            f"the keyring has no password for {account.address}; "
            f"give it with 'spamsvm imap add {account.name}', or set a password_command"
        )
    return password


def _from_command(account: Account) -> str:
    """Neither the command nor what it prints is ever shown, since either may hold the secret."""
    try:
        done = subprocess.run(
            account.password_command, shell=True, capture_output=True, timeout=_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(
            f"the password_command did not finish in {_COMMAND_SECONDS} s"
        ) from None
    lines = done.stdout.decode("utf-8-sig", "replace").split("\n")
    password = lines[0].removesuffix("\r")
    if done.returncode or not password:
        # A command that fetches a token fails while the network is down, and works again later.
        outcome = f"failed with status {done.returncode}" if done.returncode else "printed nothing"
        raise UnreachableError(f"the password_command {outcome}; run it by hand to see why")
    return password
