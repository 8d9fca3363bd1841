"""Walks a tar stream in linear time.

tarfile parses each 512-byte header. Its own walk is not used, since that takes quadratic time over
extended headers and sparse maps, and takes a cut archive for a whole one.
"""

import io
import re
import tarfile
from collections.abc import Callable, Iterator
from typing import IO

from spamsvm.mail import limits

_BLOCK = tarfile.BLOCKSIZE
_EXTENDED = (tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE)
_IGNORED = (tarfile.XGLTYPE, tarfile.GNUTYPE_LONGLINK)
_RECORD = re.compile(rb"(\d{1,9}) ([^=]{1,1000})=")
_WHOLE_NUMBER = re.compile(rb"(-?\d{1,18})(?:\.\d*)?")
_SPARSE_MAP_FOLLOWS, _SPARSE_MAP_GOES_ON = 482, 504  # the places of two flags in their blocks


class _Content(io.RawIOBase):
    """The bytes of one entry."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream = stream
        self._left = size
        self._padding = -size % _BLOCK

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def skip_the_rest(self) -> None:
        while self._next(limits.MB):
            pass
        _exactly(self._stream, self._padding)

    def _next(self, most: int) -> bytes:
        data = _exactly(self._stream, min(most, self._left))
        self._left -= len(data)
        return data


def entries(
    stream: IO[bytes], spend: Callable[[int], None]
) -> Iterator[tuple[tarfile.TarInfo, io.RawIOBase]]:
    """Yields each entry with its content, which can be read until the next is asked for.

    `spend` is told the cost of the work that is done for each header, in bytes.
    """
    extended: dict[bytes, bytes] = {}
    while (block := stream.read(_BLOCK)).strip(b"\0"):
        spend(limits.ARCHIVE_ENTRY_COST)
        entry = _header(block)
        is_note = entry.type in (*_EXTENDED, *_IGNORED, tarfile.GNUTYPE_LONGNAME)
        if not is_note:
            _extend(entry, extended)
            extended = {}
        if entry.size < 0 or (is_note and entry.size > limits.TAR_HEADER_BYTES):
            raise tarfile.ReadError(f"a header gives the impossible size {entry.size:,}")
        more_of_map = entry.type == tarfile.GNUTYPE_SPARSE and block[_SPARSE_MAP_FOLLOWS]
        while more_of_map:
            more_of_map = _exactly(stream, _BLOCK)[_SPARSE_MAP_GOES_ON]
        is_empty = entry.isdir() or entry.islnk() or entry.issym() or entry.isdev()
        content = _Content(stream, 0 if is_empty else entry.size)
        if entry.type in _EXTENDED:
            extended |= _records(content.readall(), spend)
        elif entry.type == tarfile.GNUTYPE_LONGNAME:
            extended[b"path"] = content.readall().partition(b"\0")[0]
        elif not is_note:
            yield entry, content
        content.skip_the_rest()
    if extended:
        raise tarfile.ReadError("unexpected end of data")


def _header(block: bytes) -> tarfile.TarInfo:
    try:
        return tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError as error:
        raise tarfile.ReadError(str(error)) from error


def _records(data: bytes, spend: Callable[[int], None]) -> dict[bytes, bytes]:
    """Returns what matters in an extended header, whose records are `LENGTH KEY=VALUE\\n`."""
    records, position = {}, 0
    while record := _RECORD.match(data, position):
        spend(_BLOCK)
        position += int(record[1])
        if not record.end() < position <= len(data):
            break
        if record[2] in (b"path", b"size", b"mtime"):
            records[record[2]] = data[record.end() : position - 1]
    if position > len(data) or record or data[position:].strip(b"\0"):
        raise tarfile.ReadError("invalid extended header")
    return records


def _extend(entry: tarfile.TarInfo, extended: dict[bytes, bytes]) -> None:
    if b"path" in extended:
        entry.name = extended[b"path"].decode("utf-8", "surrogateescape")
    if size := _WHOLE_NUMBER.fullmatch(extended.get(b"size", b"")):
        entry.size = int(size[1])
    if modified := _WHOLE_NUMBER.fullmatch(extended.get(b"mtime", b"")):
        entry.mtime = int(modified[1])


def _exactly(stream: IO[bytes], count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise tarfile.ReadError("unexpected end of data")
    return data
