"""The names of an account's files."""

import hashlib
import os
import re
from contextlib import suppress

_FOLDER, _SUFFIX = "imap", ".sqlite"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def file_name(account: str) -> str:
    """An account's name may hold any character."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", account)[:40]
    return f"{plain}-{digest(account.encode(errors='replace'))[:8]}"


def state_path(directory: str, account: str) -> str:
    """The account's other files have names that start with this one."""
    return os.path.join(directory, _FOLDER, file_name(account) + _SUFFIX)


def state_paths(directory: str) -> list[str]:
    folder = os.path.join(directory, _FOLDER)
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(os.path.join(folder, it) for it in os.listdir(folder) if it.endswith(_SUFFIX))
    return []
