"""From the names of directories and files to the mail folder that a person sees."""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from spamsvm.mail.mailboxes.roles import SET_ASIDE, comparable, role_of

Names = tuple[str, ...]

_IMAP_UTF7 = re.compile(r"&([A-Za-z0-9+,]*)-")
_STORAGE_SUFFIXES = re.compile(
    r"(?<=.)(?:\.(?:sbd|directory|imapmbox|mbox|mbx|mbs|tar|tgz|zip|gz|bz2|xz)){1,3}$", re.I
)
_APPLE_FOLDER = (".mbox", ".imapmbox")
_APPLE_ACCOUNT = re.compile(r"V\d+|[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}")
_MAIL_STORES = ("maildir", ".maildir", "local folders")
_SERVER = re.compile(r"[\w-]+(?:\.[\w-]+)+")


class Whereabouts(NamedTuple):
    """The folder that a message is in, and why it is set aside if it is."""

    folder: Names
    aside: str | None


class Location(NamedTuple):
    """A place below a path that the user named, and what the user asked to know of mail there."""

    root: str = ""  # the last step of the named path
    steps: Names = ()  # the directories and archives below it, as they are called on disk
    exclude: Names = ()
    with_flags: bool = False
    linked_aside: str | None = None  # the role of a folder that a link on the way led to

    def below(self, *steps: str) -> "Location":
        return self._replace(steps=(*self.steps, *steps))

    def within_archive(self, directories: Names) -> "Location":
        """Trash.zip and the directory Trash in it are one folder, not two."""
        archive = self.steps[-1] if self.steps else self.root
        repeats = bool(directories) and _is_same_folder(directories[0], archive)
        return self.below(*directories[repeats:])

    def filed(self, *, in_mailbox_file: bool = False) -> Whereabouts:
        """Returns where mail here is filed. With `in_mailbox_file`, the last step is an mbox."""
        return _filed(self, in_mailbox_file)

    def excludes(self, folder: Names) -> bool:
        """Whether a pattern matches the name or the path of the folder, or of one above it."""
        if not self.exclude:
            return False
        names = [comparable(name) for name in folder]
        paths = ["/".join(names[:depth]) for depth in range(2, len(names) + 1)]
        patterns = [comparable(pattern).strip("/") for pattern in self.exclude]
        return any(
            each == pattern or fnmatchcase(each, pattern)  # "[Gmail]" is meant as it stands
            for pattern in patterns
            for each in names + paths
        )

    def unless_named(self, aside: str | None) -> str | None:
        """Whoever names the Drafts folder means its drafts to be read."""
        return aside if aside and aside != aside_of(self.root) else None


def aside_of(*steps: str) -> str | None:
    """Returns the role that sets aside what lies in `.INBOX.Junk`, say, or `Trash.mbox`."""
    words = (word for step in steps for word in _decoded(step).split("."))
    roles = [role for role in map(role_of, words) if role in SET_ASIDE]
    # Junk is learned as spam, which nothing is that lies in Junk/Unsure.
    return "unsure" if "unsure" in roles else next(iter(roles), None)


@lru_cache(64)  # the messages of one directory come in a row
def _filed(location: Location, in_mailbox_file: bool) -> Whereabouts:
    steps = _naming_steps(location.root, location.steps, in_mailbox_file)
    names = tuple(name for step in steps for name in _names_in(step))
    folder = _below_inbox(names)
    on_disk = tuple(name for step in location.steps for name in _names_in(step))
    if any(map(location.excludes, (folder, names, on_disk))):
        return Whereabouts(folder, "excluded")
    return Whereabouts(folder, aside_of(*location.steps) or location.linked_aside)


def _naming_steps(root: str, steps: Names, in_mailbox_file: bool) -> Names:
    """Leaves out the steps that a mail program adds for its own purposes."""
    if not in_mailbox_file and steps[-1:] in (("cur",), ("new",), ("tmp",)):
        steps = steps[:-1]
        if steps and steps[-1].startswith(".") and comparable(steps[-1]) not in _MAIL_STORES:
            return steps[-1:]  # Maildir++ spells out the whole name in one step
    elif steps[-1:] == (("mbox",) if in_mailbox_file else ("Messages",)):
        whole = (root, *steps)
        apple = [at for at, step in enumerate(whole) if step.endswith(_APPLE_FOLDER)]
        if apple:
            steps = tuple(step for step in steps[: apple[-1]] if not _APPLE_ACCOUNT.fullmatch(step))
    stores = [
        at + 1
        for at, (parent, step) in enumerate(zip((root, *steps), steps, strict=False))
        if _is_store(parent, step) or (at == 0 and comparable(step) == "mail")
    ]
    return steps[max(stores, default=0) :]


def _is_store(parent: str, step: str) -> bool:
    """Whether the step holds an account's folders, and is not a folder itself."""
    is_server = parent == "ImapMail" or (parent == "Mail" and _SERVER.fullmatch(step))
    return comparable(step) in _MAIL_STORES or bool(is_server and _stem(step) == step)


def _names_in(step: str) -> list[str]:
    name = _decoded(_stem(step))
    is_dotted = name.startswith(".") or name.upper().startswith("INBOX.")
    return [level for level in (name.split(".") if is_dotted else [name]) if level]


def _below_inbox(names: Names) -> Names:
    inboxes = (at + 1 for at, name in enumerate(names) if role_of(name) == "inbox")
    return names[next(inboxes, 0) :]


def _is_same_folder(directory: str, archive: str) -> bool:
    if directory.endswith(_APPLE_FOLDER):
        return False
    role = aside_of(archive)
    return _stem(directory) == _stem(archive) or (role is not None and role == aside_of(directory))


def _stem(step: str) -> str:
    return _STORAGE_SUFFIXES.sub("", step)


def _decoded(name: str) -> str:
    """Undoes IMAP's modified UTF-7, in which servers also name their directories."""
    return unicodedata.normalize("NFC", _IMAP_UTF7.sub(_from_imap_utf7, name))


def _from_imap_utf7(run: re.Match[str]) -> str:
    try:
        text = f"+{run[1].replace(',', '/')}-".encode().decode("utf-7") if run[1] else "&"
    except UnicodeDecodeError:
        return run[0]  # a name such as "R&D-2026"
    return text if text.isprintable() else run[0]
