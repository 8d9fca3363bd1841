"""The random keys of a model directory. Each is made when it is first needed."""

import os
from contextlib import suppress

from spamsvm.errors import ModelError
from spamsvm.model.directory import SAMPLES, create_file

LINK_KEY = "link.key"  # signs the links to the page
DIGEST_KEY = "digest.key"  # seals our own digests
_KEY_BYTES = 32


def existing_key(directory: str, name: str) -> bytes | None:
    with suppress(OSError), open(os.path.join(directory, name), "rb") as file:
        return found if len(found := file.read()) == _KEY_BYTES else None
    return None


def key(directory: str, name: str, *, anew: bool = False) -> bytes:
    """Of two programs that make it at once, both get the same."""
    if (found := existing_key(directory, name)) and not anew:
        return found
    path = os.path.join(directory, name)
    unfinished = f"{path}.{os.urandom(4).hex()}"
    try:
        os.makedirs(directory, mode=0o700, exist_ok=True)
        create_file(unfinished, like=os.path.join(directory, SAMPLES))
        with open(unfinished, "wb") as file:
            file.write(os.urandom(_KEY_BYTES))
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            (os.replace if anew else os.link)(unfinished, path)
    except OSError as error:
        raise ModelError(
            f"cannot write {path} ({error.strerror}); check the permissions"
        ) from error
    finally:
        with suppress(OSError):
            os.unlink(unfinished)
    if not (made := existing_key(directory, name)):
        raise ModelError(f"{path} is damaged or not yours to read; delete it, or check its owner")
    return made
