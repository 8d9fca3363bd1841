"""Proton's export tool writes each message as ID.eml, with its labels in ID.metadata.json."""

import json
from collections.abc import Mapping
from typing import Any

from spamsvm.mail.mailboxes import marks
from spamsvm.mail.mailboxes.folders import Location, Names
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import NEVER_HAM, Role, role_of_folder

# Proton's own labels are small numbers. The first of these that a message has is its folder.
_FOLDERS: dict[str, Names] = {
    "4": ("Spam",),
    "3": ("Trash",),
    "8": ("Drafts",),
    "1": ("Drafts",),
    "9": ("Outbox",),
    "12": ("Scheduled",),
    "0": (),
    "7": ("Sent",),
}
_ALL_SENT, _STARRED = "2", "10"
_FOLDER_TYPE = 3  # a label that is no folder has type 1


def folders_in(data: bytes) -> dict[str, Names]:
    """Reads `labels.json`, and returns the folders that the user made, by label."""
    return {
        str(label.get("ID")): tuple(str(label.get("Path") or label.get("Name")).split("/"))
        for label in _payload(data, list)
        if isinstance(label, dict) and label.get("Type") == _FOLDER_TYPE
    }


class Metadata:
    """What the export says of one message."""

    def __init__(self, data: bytes, folders: Mapping[str, Names]) -> None:
        notes = _payload(data, dict)
        labels = notes.get("LabelIDs")
        self._labels = [str(label) for label in labels] if isinstance(labels, list) else []
        self._folders = folders
        flags = {
            marks.SEEN: not notes.get("Unread"),
            marks.ANSWERED: any(map(notes.get, ("IsReplied", "IsRepliedAll", "IsForwarded"))),
            marks.FLAGGED: _STARRED in self._labels,
        }
        self._flags = frozenset(flag for flag, is_set in flags.items() if is_set)

    def applied_to(self, found: Found, location: Location) -> Found:
        if not self._labels:  # it may well have been spam
            return found._replace(aside=found.aside or "unlabelled")
        folders = {**_FOLDERS, **self._folders, _ALL_SENT: _FOLDERS["7"]}
        folder = next((name for label, name in folders.items() if label in self._labels), ())
        role = role_of_folder(folder)
        aside = location.unless_named(role) if role in (*NEVER_HAM, Role.ASIDE) else None
        return found._replace(
            aside="excluded" if location.excludes(folder) else found.aside or aside,
            folder=folder,
            flags=self._flags if location.with_flags else None,
        )


def _payload(data: bytes, kind: type) -> Any:
    """Returns an empty one of that kind, if the file is damaged."""
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError):
        return kind()
    payload = whole.get("Payload", whole) if isinstance(whole, dict) else whole
    return payload if isinstance(payload, kind) else kind()
