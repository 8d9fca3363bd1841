"""What a file's name says of it: that it is deleted, unfinished, or no mail at all."""

import re
from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")

_MAILDIR_TRASHED = re.compile(r"[:;!]2,(?=[A-Za-z]*+$)[^T]*+T")
_MH_DELETED = re.compile(r"[,#]\d+$")
_MAILDIR_NAME = re.compile(r"\d+\.(?!eml$|mbo?x)|.*[:;!]2,[A-Za-z]*$")
_NUMBER = re.compile(r"(\d+)")

DELETED = "deleted messages"
EMPTY = "empty files"
NOT_MAIL = "files that are not mail"
SPECIAL = "links and special files"
UNDELIVERED = "unfinished deliveries"


def reason_to_skip(folders: tuple[str, ...], name: str) -> str | None:
    """Returns why a file that was found in these folders is not read, going by names alone."""
    if name.startswith((".mh_", "._")) or name.endswith(".wdseml"):  # they can look like mail
        return NOT_MAIL
    if "Attachments" in folders and any(folder.endswith(".mbox") for folder in folders):
        return NOT_MAIL
    return DELETED if _MAILDIR_TRASHED.search(name) or _MH_DELETED.match(name) else None


def maildir_folder(path: str) -> str | None:
    """Returns "cur", "new" or "tmp" if the path is like that of a message in a Maildir."""
    folders, _, name = path.rpartition("/")
    folder = folders.rpartition("/")[2]
    return folder if folder in ("cur", "new", "tmp") and _MAILDIR_NAME.match(name) else None


def in_natural_order(items: Sequence[_Item], names: Sequence[str]) -> list[_Item]:
    """Sorts the items by their names, with message 2 before message 10."""
    pieces = _NUMBER.split("\0".join(names))  # all at once is several times as quick
    pieces[1::2] = [number.zfill(20) for number in pieces[1::2]]
    keys = list(zip("".join(pieces).split("\0"), names, strict=False))
    return [items[at] for at in sorted(range(len(items)), key=keys.__getitem__)]
