"""The container of the model: a JSON header and named arrays. docs/formats.md has the layout."""

import json
import os
import struct
from collections.abc import Mapping
from typing import Any

from deflate import crc32  # many times as fast as zlib's

from spamsvm.errors import ModelError, NewerReleaseError

FORMAT_VERSION = 3

_MAGIC = b"SPAMSVM\n"
_PREFIX = struct.Struct("<8sIIQ")  # magic, version, CRC-32 of all that follows, header size


def write(path: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    sections = {name: memoryview(array).cast("B") for name, array in arrays.items()}
    sizes = {name: len(section) for name, section in sections.items()}
    text = json.dumps({**header, "sections": sizes}).encode()
    pieces: list[bytes | memoryview] = []
    for body in (memoryview(text), *sections.values()):
        pieces += [body, bytes(-len(body) % 8)]
    checksum = 0
    for piece in pieces:
        checksum = crc32(piece, checksum)
    with open(path, "wb") as file:
        file.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, checksum, len(text)))
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def read(path: str) -> tuple[dict[str, Any], dict[str, memoryview]]:
    return parse(load(path), path)


def load(path: str) -> bytes:
    """The file is read and not mapped, because `cp` over a mapped file kills the process."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        raise
    except OSError as error:
        raise ModelError(
            f"cannot read {path} ({error.strerror}); check the directory and its permissions"
        ) from None


def parse(whole: bytes, path: str) -> tuple[dict[str, Any], dict[str, memoryview]]:
    """Returns the header, with the format's `version` added, and the arrays."""
    data = memoryview(whole)
    if len(data) < _PREFIX.size:
        raise _damaged(path)
    magic, version, checksum, size = _PREFIX.unpack_from(data)
    if magic == _MAGIC and version > FORMAT_VERSION:
        raise NewerReleaseError(path)
    rest = data[_PREFIX.size :]
    if magic != _MAGIC or not version or crc32(rest) != checksum:
        raise _damaged(path)
    try:
        header = json.loads(bytes(rest[:size]))
    except ValueError:
        raise _damaged(path) from None
    arrays = {}
    for name, next_size in header.pop("sections").items():
        rest, size = rest[size + -size % 8 :], next_size
        arrays[name] = rest[:size]
    return header | {"version": version}, arrays


def is_ours(path: str) -> bool:
    """Whether a file is one of these, going by its first bytes."""
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def fingerprint(path: str) -> tuple[int, ...] | None:
    """Returns a value that changes whenever the file does, or None if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _damaged(path: str) -> ModelError:
    return ModelError(f"{path} is damaged; run 'spamsvm train' to rebuild it from the samples")
