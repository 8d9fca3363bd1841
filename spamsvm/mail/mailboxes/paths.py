"""The messages under the paths that a user names: files, folders of them, or standard input."""

import io
import os
import stat
from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple, cast

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.mailboxes import file_names, sidecars
from spamsvm.mail.mailboxes.folders import Location, aside_of
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.sniffing import HEAD_BYTES, OLM_FOLDER, REMEDIES
from spamsvm.mail.mailboxes.streams import Origin, read_stream
from spamsvm.stdin import standard_input

STDIN = "-"

_Inode = tuple[int, int]
_SMALL_BYTES = 2 * limits.MB
_ONLY_AT_THE_TOP = (
    *("subscriptions", "maildirsize", "courierimapsubscribed"),
    *("dovecot-uidvalidity", "dovecot.list.index", "dovecot.mailbox.log"),
)


class SmallFile(NamedTuple):
    """A file in a folder that is not yet read, so that a worker can read it for itself."""

    path: str
    location: Location
    size: int

    def read(self, tally: Tally) -> Iterator[Found]:
        return _read_file(self.path, self.location, tally, named=False)

    def plain_mail(self, tally: Tally) -> list[Found] | None:
        """Returns its messages, unless they are many or large, or something is tallied."""
        mail, room = [], _SMALL_BYTES
        for found in self.read(tally):
            mail.append(found)
            if (room := room - len(found.raw) - limits.KB) < 0:
                return None
        return None if tally.skipped or tally.failures else mail


def read_paths(
    paths: Iterable[str],
    tally: Tally,
    *,
    excluding: Iterable[str] = (),
    exclude: Iterable[str] = (),
    with_flags: bool = False,
) -> Iterator[Found]:
    """Yields every message under `paths`. What is skipped or unreadable goes to `tally`.

    Files and folders in `excluding` are passed by when they turn up inside a folder.
    Mail in or below a folder whose name or path (`Work/Lab`) matches a shell pattern in `exclude`,
    in any case, has "excluded" as its `aside`. `Found.flags` is read only if `with_flags` is set.
    Raises MailError at once if a path does not exist.
    """
    paths = list(paths)
    for path in paths:
        if path != STDIN:
            _require(path)
    excluded = {_inode(os.stat(path)) for path in excluding if os.path.exists(path)}
    start = Location(exclude=tuple(exclude), with_flags=with_flags)
    walks = (_Walk(tally, excluded, defers=False).named(path, start) for path in paths)
    return cast("Iterator[Found]", chain.from_iterable(walks))


def list_path(path: str, tally: Tally) -> Iterator[Found | SmallFile]:
    """Does as `read_paths`, but leaves the small files in folders unread."""
    if path != STDIN:
        _require(path)
    return _Walk(tally, set(), defers=True).named(path, Location())


def _require(path: str) -> None:
    try:
        os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise MailError(f"{path}: no such file or folder; check the path") from None
    except OSError:
        pass  # it may well exist, and is reported when its turn comes


class _Walk:
    """Reads one named path, entering no folder twice."""

    def __init__(self, tally: Tally, excluded: set[_Inode], *, defers: bool) -> None:
        self._defers = defers
        self._tally = tally
        self._excluded = excluded
        self._entered: set[_Inode] = set()
        self._sidecars: dict[str, sidecars.Sidecar | None] = {}
        self._reader = sidecars.SidecarReader()

    def named(self, path: str, start: Location) -> Iterator[Found | SmallFile]:
        location = start._replace(root=os.path.basename(os.path.abspath(path)))
        if path != STDIN and os.path.isdir(path):
            return self._folder(path, location)
        return self._file(path, location, named=True)

    def _folder(self, path: str, location: Location) -> Iterator[Found | SmallFile]:
        folders = location.whole
        entries = self._entries(path, folders)
        if _is_top_of_maildir(entries):
            location = location._replace(mailbox_depth=len(location.steps))
        notes = {entry.path for entry in entries if entry.name.endswith(".json")}
        if (names := os.path.join(path, sidecars.FOLDER_NAMES)) in notes:
            self._read_sidecar(names)
        for entry in entries:
            kind = _kind_of(entry)
            if entry.name == OLM_FOLDER:
                self._tally.fail(path, REMEDIES["olm"])
            elif kind == "folder":
                yield from self._folder(entry.path, _location_of(entry, location))
            elif kind == "other":
                self._tally.skip(file_names.SPECIAL)
            elif reason := file_names.reason_to_skip(folders, entry.name):
                self._tally.skip(reason)
            elif sidecar := self._sidecar_of(entry.path, location, notes):
                for found in self._file(entry.path, location, named=False):
                    yield sidecar.applied_to(found, location)
            elif self._defers and (size := _size_of(entry)) < _SMALL_BYTES // 2:
                yield SmallFile(entry.path, location, size)
            else:
                yield from self._file(entry.path, location, named=False)

    def _sidecar_of(
        self, message_path: str, location: Location, present: set[str]
    ) -> sidecars.Sidecar | None:
        path = sidecars.needed_by(message_path, location, present)
        if path is None:
            return None
        if path not in self._sidecars:
            self._sidecars[path] = self._read_sidecar(path)
        return self._sidecars[path]

    def _read_sidecar(self, path: str) -> sidecars.Sidecar | None:
        try:
            if os.path.isfile(path):
                with open(path, "rb") as stream:
                    return self._reader.read(path, stream)
        except OSError as error:
            self._tally.fail(path, _cause(error))
        return None

    def _entries(self, path: str, folders: tuple[str, ...]) -> list[os.DirEntry[str]]:
        """Returns a folder's entries in natural order, or none if it is not to be entered."""
        is_below = len(folders) > 1
        try:
            inode = _inode(os.stat(path))
            if is_below and inode in self._excluded:
                return []
            if inode in self._entered:
                self._tally.skip(file_names.SPECIAL)
                return []
            if len(folders) > limits.FOLDER_DEPTH:
                self._tally.fail(
                    path, f"lies more than {limits.FOLDER_DEPTH} folders deep; name it"
                )
                return []
            self._entered.add(inode)
            entries = list(os.scandir(path))
        except OSError as error:
            self._tally.fail(path, _cause(error))
            return []
        if is_below and folders[-1] == "tmp" and _is_maildir(os.path.dirname(path)):
            for _ in entries:
                self._tally.skip(file_names.UNDELIVERED)
            return []
        return file_names.in_natural_order(entries, [entry.name for entry in entries])

    def _file(self, path: str, location: Location, *, named: bool) -> Iterator[Found]:
        return _read_file(path, location, self._tally, self._excluded, named=named)


def _read_file(
    path: str, location: Location, tally: Tally, excluded: Container[_Inode] = (), *, named: bool
) -> Iterator[Found]:
    try:
        if named and path == STDIN:
            yield from read_stream(standard_input(), Origin(path, named, None, location), tally)
            return
        descriptor = os.open(path, os.O_RDONLY)
        try:
            status = os.fstat(descriptor)
            if named or _inode(status) not in excluded:
                place = Origin(path, named, status.st_mtime, location)
                yield from read_stream(_stream(descriptor, status), place, tally)
        finally:
            os.close(descriptor)
    except MailError as error:
        tally.fail(path, str(error))
    except OSError as error:
        tally.fail(path, _cause(error))


def _size_of(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except OSError:
        return 0  # reading it reports the failure


def _location_of(folder: os.DirEntry[str], parent: Location) -> Location:
    location = parent.below(folder.name)
    if parent.linked_aside or not folder.is_symlink():
        return location
    # A link to the Junk folder is the Junk folder, whatever the link is called.
    return location._replace(linked_aside=aside_of(os.path.basename(os.path.realpath(folder))))


def _stream(descriptor: int, status: os.stat_result) -> IO[bytes]:
    """Most files are one small message, and one call reads that in half the time."""
    if stat.S_ISREG(status.st_mode) and status.st_size < HEAD_BYTES:
        data = os.pread(descriptor, status.st_size + 1, 0)
        if len(data) == status.st_size:
            return io.BytesIO(data)
    return open(descriptor, "rb", closefd=False)


def _kind_of(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    except PermissionError:
        return "file"  # opening it reports the failure
    except OSError:
        return "other"  # a link to itself


def _is_top_of_maildir(entries: list[os.DirEntry[str]]) -> bool:
    """Whether a directory is someone's inbox, as in a server's tree of users, and not a folder."""
    if not any(entry.name == "cur" for entry in entries):
        return False
    return any(
        entry.name.startswith(_ONLY_AT_THE_TOP)
        or (entry.name[0] == "." and _is_maildir(entry.path))
        for entry in entries
    )


def _is_maildir(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, name)) for name in ("cur", "new"))


def _inode(status: os.stat_result) -> _Inode:
    return status.st_dev, status.st_ino


def _cause(error: OSError) -> str:
    remedy = "check its permissions" if isinstance(error, PermissionError) else "try again"
    return f"cannot be read ({error.strerror or error}); {remedy}"
