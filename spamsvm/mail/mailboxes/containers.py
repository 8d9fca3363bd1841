"""Compressed files and archives, opened as streams, with a bound on how far they expand."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple, cast

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.mailboxes import sidecars, tar
from spamsvm.mail.mailboxes.file_names import in_natural_order

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)

Count = Callable[[int], None] | None


class Member(NamedTuple):
    name: str
    modified: float
    open: Callable[[], IO[bytes]] | None  # None for a link or a device


class TooMuchExpansion(MailError):
    """Ends the reading of the whole archive, not only of one member."""


def damaged(error: Exception) -> MailError:
    return MailError(f"is damaged or cut short ({error}); get a whole copy")


class Allowance:
    """Counts how much one file may expand, over all its layers and members."""

    def __init__(self) -> None:
        self._left = limits.FREE_EXPANSION

    def earn(self, stored_bytes: int) -> None:
        self._left += stored_bytes * limits.EXPANSION_RATIO

    def spend_repacked(self, packed_bytes: int) -> None:
        """Pays for a compressed file inside another, whose headers Python reads byte by byte."""
        self.spend(packed_bytes * limits.REPACKED_COST)

    def spend(self, expanded_bytes: int) -> None:
        self._left -= expanded_bytes
        if self._left < 0:
            raise TooMuchExpansion(
                f"expands to more than {limits.EXPANSION_RATIO} times its size, which is the "
                "limit; unpack it yourself if you trust it"
            )


class _Metered(io.RawIOBase):
    """Reads `head` and then the rest of a stream, with each read reported to `count`."""

    def __init__(self, head: bytes, rest: IO[bytes], count: Count) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest
        self._count = count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._head.read(len(buffer)) or self._rest.read(min(len(buffer), limits.MB))
        if self._count:
            self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


def metered(head: bytes, rest: IO[bytes], count: Count) -> IO[bytes]:
    return io.BufferedReader(_Metered(head, rest, count))


def decompressed(kind: str, stream: IO[bytes]) -> IO[bytes]:
    opener = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}[kind]
    return cast(Callable[[IO[bytes]], IO[bytes]], opener)(stream)


def tar_members(stream: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    for entry, content in tar.entries(stream, allowance.spend):
        if not entry.isdir():
            is_plain_file = entry.isfile() and not entry.issparse()
            opener = cast(Callable[[], IO[bytes]], partial(io.BufferedReader, content))
            yield Member(entry.name, entry.mtime, opener if is_plain_file else None)
    stream.read(limits.MB)  # reaches the checksum of the compression around the archive


def zip_members(seekable: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(seekable)
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile(str(error)) from error
    with archive:
        for entry in _sidecars_first(archive.infolist()):
            allowance.spend(limits.ARCHIVE_ENTRY_COST)
            if not entry.filename.endswith("/"):
                is_link = stat.S_ISLNK(entry.external_attr >> 16)
                modified = time.mktime((*entry.date_time, 0, 0, -1))
                opener = None if is_link else partial(_open_zipped, archive, entry)
                yield Member(entry.filename.replace("\\", "/"), modified, opener)


def _sidecars_first(entries: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    in_order = in_natural_order(entries, [entry.filename for entry in entries])
    return sorted(in_order, key=lambda entry: not entry.filename.endswith(sidecars.ENDINGS))


def _open_zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile expands the other methods with no bound on the memory that it takes.
    if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with suppress(RuntimeError, ValueError):
            return archive.open(entry)
    raise MailError("is encrypted or packed in an unusual way; unzip it first")
