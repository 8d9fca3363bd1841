"""The container of the model: a JSON header and named arrays. docs/formats.md has the layout."""

import json
import mmap
import os
import struct
import zlib
from collections.abc import Mapping
from typing import Any

from spamsvm.errors import ModelError

FORMAT_VERSION = 1

_MAGIC = b"SPAMSVM\n"
_PREFIX = struct.Struct("<8sIIQ")  # magic, version, CRC-32 of all that follows, header size


class NewerFormatError(ModelError):
    """Unlike a damaged model, one from a later release must not be rebuilt over."""


def write(path: str, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    sections = {name: memoryview(array).cast("B") for name, array in arrays.items()}
    sizes = {name: len(section) for name, section in sections.items()}
    text = json.dumps({**header, "sections": sizes}).encode()
    pieces: list[bytes | memoryview] = []
    for body in (memoryview(text), *sections.values()):
        pieces += [body, bytes(-len(body) % 8)]
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    with open(path, "wb") as file:
        file.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, checksum, len(text)))
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def read(path: str) -> tuple[dict[str, Any], dict[str, memoryview], os.stat_result]:
    """The header, the arrays as views of the mapped file, and which file that was."""
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size < _PREFIX.size:
            raise _damaged(path)
        data = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    magic, version, checksum, size = _PREFIX.unpack_from(data)
    if magic == _MAGIC and version > FORMAT_VERSION:
        raise NewerFormatError(f"{path} is from a newer release of spamsvm; upgrade spamsvm")
    rest = data[_PREFIX.size :]
    if magic != _MAGIC or zlib.crc32(rest) != checksum:
        raise _damaged(path)
    try:
        header = json.loads(bytes(rest[:size]))
    except ValueError:
        raise _damaged(path) from None
    arrays = {}
    for name, next_size in header.pop("sections").items():
        rest, size = rest[size + -size % 8 :], next_size
        arrays[name] = rest[:size]
    return header, arrays, status


def _damaged(path: str) -> ModelError:
    return ModelError(f"{path} is damaged; run 'spamsvm train' to rebuild it from the samples")
