"""The files beside a folder's messages that hold their marks: Dovecot's, MH's and Proton's."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container
from itertools import accumulate
from typing import IO, Protocol

from spamsvm.mail import limits
from spamsvm.mail.mailboxes import marks
from spamsvm.mail.mailboxes.folders import Location
from spamsvm.mail.mailboxes.found import Found

ENDINGS = ("dovecot-keywords", ".mh_sequences", ".metadata.json", "labels.json")
_KEYWORDS, _SEQUENCES, _METADATA, FOLDER_NAMES = ENDINGS

_KEYWORD_LINE = re.compile(r"^(\d\d?) (\S+)", re.MULTILINE)
_SEQUENCE_LINE = re.compile(r"^(unseen|replied|flagged):(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_RANGE = re.compile(r"(\d{1,12})(?:-(\d{1,12}))?")


class Sidecar(Protocol):
    def applied_to(self, found: Found, location: Location, /) -> Found: ...


def needed_by(path: str, location: Location, present: Container[str]) -> str | None:
    """Returns the path of the file that would say more of the message at `path`, if any would.

    `present` holds the paths of some files that are known to be there.
    """
    if path.endswith(".eml"):
        metadata = path.removesuffix(".eml") + _METADATA
        if metadata in present or path.endswith("==.eml"):  # as Proton's ids do
            return posixpath.normpath(metadata)
    if (letters := marks.maildir_letters(path)) and not letters.isupper():
        return posixpath.normpath(posixpath.join(path, "../..", _KEYWORDS))
    if location.with_flags:
        folder, name = posixpath.split(path)
        if name.isdecimal() and len(name) <= 12:
            return posixpath.normpath(posixpath.join(folder, _SEQUENCES))
    return None


class Keywords:
    """A Maildir's `dovecot-keywords`, which says what the small letters in its file names mean."""

    def __init__(self, text: str) -> None:
        lines = _KEYWORD_LINE.findall(text)
        self._by_letter = {chr(ord("a") + int(number)): keyword for number, keyword in lines}

    def applied_to(self, found: Found, location: Location) -> Found:
        letters = marks.maildir_letters(found.path) or ""
        noted = marks.Marks.of(marks.of_keywords(self._by_letter.get(each, "") for each in letters))
        flags = None if found.flags is None else found.flags.union(noted.flags or ())
        return found._replace(aside=found.aside or location.unless_named(noted.aside), flags=flags)


class Sequences:
    """An MH folder's `.mh_sequences`, with lines such as `unseen: 3-5 8`."""

    def __init__(self, text: str) -> None:
        ranges: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for name, numbers in _SEQUENCE_LINE.findall(text):
            ranges[name] += [(int(low), int(high or low)) for low, high in _RANGE.findall(numbers)]
        self._starts = {name: sorted(low for low, _ in each) for name, each in ranges.items()}
        self._reaches = {
            name: list(accumulate((high for _, high in sorted(each)), max))
            for name, each in ranges.items()
        }

    def applied_to(self, found: Found, _location: Location) -> Found:
        number = int(posixpath.basename(found.path))
        flags = {
            marks.SEEN: not self._holds("unseen", number),
            marks.ANSWERED: self._holds("replied", number),
            marks.FLAGGED: self._holds("flagged", number),
        }
        return found._replace(flags=frozenset(flag for flag, is_set in flags.items() if is_set))

    def _holds(self, name: str, number: int) -> bool:
        begun = bisect_right(self._starts.get(name, ()), number)
        return begun > 0 and self._reaches[name][begun - 1] >= number


class SidecarReader:
    """Reads sidecars, and keeps the names of the folders that Proton's refer to."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[str, ...]] = {}

    def read(self, path: str, stream: IO[bytes]) -> Sidecar | None:
        data = stream.read(limits.SIDECAR_BYTES)
        if not path.endswith(".json"):
            return (Keywords if path.endswith(_KEYWORDS) else Sequences)(data.decode("latin-1"))
        from spamsvm.mail.mailboxes import proton

        if path.endswith(_METADATA):
            return proton.Metadata(data, self._folders)
        self._folders.update(proton.folders_in(data))
        return None


class Waiting:
    """Holds an archive's messages back until their sidecar, which can come after them, is read."""

    def __init__(self) -> None:
        self._sidecars: dict[str, Sidecar] = {}
        self._present: set[str] = set()
        self._reader = SidecarReader()
        self._held: dict[str, list[tuple[Found, Location]]] = {}
        self._held_bytes = 0

    def offer(self, found: Found, location: Location) -> list[Found]:
        """Takes a message, and returns those that need not wait or can wait no longer."""
        path = needed_by(found.path, location, self._present)
        if path is None:
            return [found]
        if path in self._sidecars:
            return [self._sidecars[path].applied_to(found, location)]
        self._held.setdefault(path, []).append((found, location))
        self._held_bytes += len(found.raw) + limits.KB
        return self.release() if self._held_bytes > limits.HELD_BACK_BYTES else []

    def supply(self, path: str, stream: IO[bytes]) -> list[Found]:
        """Takes a sidecar, and returns the messages that waited for it."""
        self._present.add(path)
        path = posixpath.normpath(path)
        if not (sidecar := self._reader.read(path, stream)):
            return []
        self._sidecars[path] = sidecar
        held = self._held.pop(path, [])
        self._held_bytes -= sum(len(found.raw) + limits.KB for found, _ in held)
        return [sidecar.applied_to(found, location) for found, location in held]

    def release(self) -> list[Found]:
        """Returns all the messages that are still waiting, as they are."""
        held, self._held, self._held_bytes = self._held, {}, 0
        return [found for each in held.values() for found, _ in each]
