"""What other commands ask of the one that serves an account: a small file each, beside its state.

They need no lock, so nobody waits for a pass that is waiting for the network.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from spamsvm.model.directory import create_directory, create_file, replace_file
from spamsvm.store.transaction import cannot_write

_SUFFIX = ".json"


class Command(NamedTuple):
    # "confirm" or "dismiss" answers holds, and "spam" or "ham" moves messages. "back" returns
    # them, and may be followed by the label that an earlier lesson still gives them.
    verb: str
    ids: list[str]


def enqueue(state_path: str, command: Command) -> None:
    folder = _folder(state_path)
    path = os.path.join(folder, f"{time.time_ns():020}-{os.urandom(4).hex()}")
    try:
        with suppress(FileExistsError):
            create_directory(folder, like=os.path.dirname(state_path))
        create_file(path, like=state_path)
        with open(path, "w", encoding="ascii") as file:
            json.dump(command._asdict(), file)
            file.flush()
            os.fsync(file.fileno())
        replace_file(path, path + _SUFFIX)
    except OSError as error:
        raise cannot_write(folder, error) from error


def queued_commands(state_path: str) -> dict[str, Command]:
    """Returns them by their files, the oldest first. Whoever takes one up removes its file."""
    folder, commands = _folder(state_path), {}
    with suppress(FileNotFoundError):
        for name in sorted(it for it in os.listdir(folder) if it.endswith(_SUFFIX)):
            path = os.path.join(folder, name)
            with suppress(FileNotFoundError, ValueError, TypeError), open(path, "rb") as file:
                commands[path] = Command(**json.load(file))
    return commands


def _folder(state_path: str) -> str:
    return f"{state_path}.orders"
