"""The random keys of a model directory. Each is made when it is first needed."""

import os
import re
from contextlib import suppress
from typing import Any

from spamsvm.errors import ModelError
from spamsvm.model.directory import SAMPLES, create_file

LINK_KEY = "link.key"  # signs the links to the page
DIGEST_KEY = "digest.key"  # seals our own digests
_KEY_BYTES = 32
# The secret in a link to the page, also once a gateway has wrapped that link.
LINK_TOKEN = r"key(?:=|%3D|%253D)((?:W|\.eJ)[\w-]{4,2000}\.[\w-]{43})"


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


def signed(directory: str, value: Any) -> str:
    """Returns the token of a link, which holds `value`."""
    return str(_signer(key(directory, LINK_KEY)).dumps(value))


def value_in(directory: str, token: str) -> Any:
    """Returns what `signed` was given, or None if the token is not by today's key."""
    from itsdangerous import BadData

    with suppress(BadData):
        if found := existing_key(directory, LINK_KEY):
            return _signer(found).loads(token)
    return None


def without_tokens(text: str) -> str:
    return re.sub(LINK_TOKEN, "key=(hidden)", text)


def _signer(secret: bytes) -> Any:
    from hashlib import sha256

    from itsdangerous import URLSafeSerializer  # a delivery rarely needs it

    return URLSafeSerializer(secret, signer_kwargs={"digest_method": sha256})
