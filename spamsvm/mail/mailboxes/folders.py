"""From the names of directories and files to the mail folder that a person sees."""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from spamsvm.mail.mailboxes.roles import (
    NEVER_HAM,
    PROVIDERS_OWN,
    Role,
    comparable,
    role_of,
    role_of_folder,
)

Names = tuple[str, ...]

_IMAP_UTF7 = re.compile(r"&([A-Za-z0-9+,]*)-")
_STORAGE_SUFFIXES = re.compile(
    r"(?<=.)(?:\.(?:sbd|directory|imapmbox|mbox|mbx|mbs|tar|tgz|zip|gz|bz2|xz)){1,3}$", re.I
)
_APPLE_FOLDER = (".mbox", ".imapmbox")
_APPLE_ACCOUNT = re.compile(r"V\d+|[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}")
_MAIL_STORES = ("maildir", ".maildir", ".mail", "local folders")
_SERVER = re.compile(r"[\w-]+(?:\.[\w-]+)+")
_HOST_OR_ADDRESS = re.compile(
    r"(?:[\w.+-]+@)?(?:(?:[a-z\d-]+\.){2,}[a-z]{2,}|[a-z\d-]+\.(?:com|org|net|edu|info|[a-z]{2}))"
)
_MAILDIR_PARTS = ("cur", "new", "tmp")
_BUCKET = re.compile(r"[0-3][0-9a-f]")  # Evolution spreads a folder's mail over cur/00 to cur/3f
_NOT_MAIL_IN_PROFILE = re.compile(r"Mail/Feeds(?:-\d+)?|News/[\w-]+(?:\.[\w-]+)+")  # Thunderbird's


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
    mailbox_depth: int = 0  # how many of the steps lead to the top of someone's Maildir

    @property
    def whole(self) -> Names:
        return self.root, *self.steps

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
    named = (step for step in steps if not _HOST_OR_ADDRESS.fullmatch(_stem(step)))
    role = role_of_folder(tuple(word for step in named for word in _decoded(step).split(".")))
    return role if role in NEVER_HAM else None


@lru_cache(64)  # the messages of one directory come in a row
def _filed(location: Location, in_mailbox_file: bool) -> Whereabouts:
    steps = _naming_steps(location, in_mailbox_file)
    names = tuple(name for step in steps for name in _names_in(step))
    folder = _below_inbox(names)
    on_disk = tuple(name for step in location.steps for name in _names_in(step))
    if any(map(location.excludes, (folder, names, on_disk))):
        return Whereabouts(folder, "excluded")
    if any(map(_NOT_MAIL_IN_PROFILE.fullmatch, map("/".join, pairwise(location.whole)))):
        return Whereabouts(folder, Role.ASIDE)
    return Whereabouts(folder, aside_of(*location.steps) or location.linked_aside)


def _naming_steps(location: Location, in_mailbox_file: bool) -> Names:
    """Leaves out the steps that a mail program or a server adds for its own purposes."""
    root, *below = location.whole[location.mailbox_depth :]
    steps = tuple(below)
    if steps and (root, *steps)[-2] == "cur" and _BUCKET.fullmatch(steps[-1]):
        steps = tuple(step for step in steps[:-1] if step not in ("folders", "subfolders"))
    if not in_mailbox_file and steps and steps[-1] in _MAILDIR_PARTS:
        steps = steps[:-1]
        if len(steps) == 2 and _HOST_OR_ADDRESS.fullmatch(steps[0]) and "@" not in steps[0]:
            return steps[1:] if steps[1].startswith(".") else ()  # a server's DOMAIN/USER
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
        if _is_store(parent, step) or _is_users_mail_directory(step, (root, *steps[:at]))
    ]
    return steps[max(stores, default=0) :]


def _is_store(parent: str, step: str) -> bool:
    """Whether the step holds an account's folders, and is not a folder itself."""
    is_server = parent == "ImapMail" or (parent == "Mail" and _SERVER.fullmatch(step))
    return comparable(step) in _MAIL_STORES or bool(is_server and _stem(step) == step)


def _is_users_mail_directory(step: str, above: Names) -> bool:
    """Whether it is ~/Mail, or a server's USER/mail, and not a folder that the user called Mail."""
    if comparable(step) != "mail":
        return False
    return len(above) == 1 or step.islower() or any(map(_HOST_OR_ADDRESS.fullmatch, above))


def _names_in(step: str) -> list[str]:
    name = _decoded(_stem(step))
    is_dotted = comparable(name.partition(".")[0]) in ("", "inbox", *PROVIDERS_OWN)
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
