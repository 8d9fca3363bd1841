"""One user's own filter: a small difference from the site's model, in a file of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.errors import SettingsError
from spamsvm.model import file as model_file
from spamsvm.model import pins
from spamsvm.model.directory import USERS
from spamsvm.text import printable

_LONGEST_NAME = 320  # that of a mail address


class UserDelta(NamedTuple):
    """What is added to the site's f(x)."""

    ids: Sequence[int]  # uint32, increasing
    weights: Sequence[float]  # float32, one for each id
    bias: float
    pins: pins.Pins = {}  # only in the file of an earlier release


def user_name(given: str) -> str:
    """Returns the form in which a name is stored and compared: whole, and without case."""
    name = printable(given.strip()).casefold()
    if not 0 < len(name) <= _LONGEST_NAME:
        raise SettingsError(f"a user's name has 1 to {_LONGEST_NAME} characters")
    return name


def digest_of(user: str) -> str:
    """Returns what stands for a user in file names, since a name must never become a path."""
    import hashlib  # loads OpenSSL, which scoring for the site does without

    return hashlib.sha256(user.encode()).hexdigest()[:32]


def file_of(user: str) -> str:
    return f"{USERS}/{digest_of(user)}.bin"


def digest_in(name: str) -> str | None:
    """Returns the digest of the user whose file this is, or None if it is not a name of ours."""
    import re

    found = re.fullmatch(rf"{USERS}/([0-9a-f]{{32}})(\.senders)?\.bin", name)
    return found and found[1]


def read_delta(path: str) -> UserDelta | None:
    try:
        header, arrays = model_file.read(path)
    except FileNotFoundError:
        return None
    ids, weights = arrays["ids"].cast("I"), arrays["weights"].cast("f")
    return UserDelta(ids, weights, header["bias"], pins.from_sections(arrays))


def write_delta(delta: UserDelta, path: str) -> None:
    arrays = {"ids": delta.ids, "weights": delta.weights}
    model_file.write(path, {"bias": delta.bias}, arrays)
