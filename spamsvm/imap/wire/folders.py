"""What each folder of an account is for: by the settings, by its role, or else by its name."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from imapclient import imap_utf7

from spamsvm.imap.setup.accounts import Account
from spamsvm.mail.mailboxes.folders import Location
from spamsvm.mail.mailboxes.roles import comparable, role_of


class Role(StrEnum):
    """In the order in which folders are gone through. The state file holds these values."""

    SENT = "sent"
    JUNK = "junk"
    INBOX = "inbox"
    UNSURE = "unsure"
    OWN = "own"
    TRASH = "trash"
    ASIDE = "aside"  # never opened: drafts, views of other folders, and what is excluded


_BY_FLAG = {
    "\\junk": Role.JUNK,
    "\\trash": Role.TRASH,
    "\\sent": Role.SENT,
    **dict.fromkeys(("\\drafts", "\\all", "\\flagged", "\\important"), Role.ASIDE),
}
_BY_NAME = {"junk": Role.JUNK, "trash": Role.TRASH, "sent": Role.SENT, "unsure": Role.UNSURE}
_ALSO_ASIDE = ("all mail", "all messages", "virtual", "outbox", "templates")
_PROVIDERS_OWN = ("[gmail]", "[google mail]")
_NOT_THERE = {"\\noselect", "\\nonexistent"}


class ServerFolder(NamedTuple):
    """A folder as the server lists it."""

    wire: str  # its name in commands
    levels: tuple[str, ...]  # as the user sees it, without the INBOX above it
    flags: frozenset[str]
    spelled: str  # whole, and with the server's own separator

    @staticmethod
    def of(
        flags: Iterable[bytes], separator: bytes | None, name: bytes | str | None
    ) -> "ServerFolder":
        wire = name.decode("latin-1") if isinstance(name, bytes) else name or "NIL"
        try:
            spelled = imap_utf7.decode(wire.encode("latin-1"))
        except UnicodeError:
            spelled = wire
        levels = spelled.split(separator.decode("latin-1")) if separator else [spelled]
        if len(levels) > 1 and levels[0].upper() == "INBOX":
            del levels[0]
        lowered = frozenset(flag.decode("latin-1").lower() for flag in flags)
        return ServerFolder(wire, tuple(levels), lowered, spelled)

    def is_called(self, name: str) -> bool:
        return comparable(name) in (comparable("/".join(self.levels)), comparable(self.spelled))


class Folder(NamedTuple):
    wire: str
    levels: tuple[str, ...]
    spelled: str
    role: Role

    @property
    def name(self) -> str:
        return "/".join(self.levels)


class Layout(NamedTuple):
    folders: dict[str, Folder]  # by their names in commands
    junk: Folder | None  # where spam goes
    unsure: Folder | None
    sortable: dict[str, Folder]  # by the names that the sorter knows
    problems: list[str]

    def having(self, *roles: Role) -> list[Folder]:
        return [folder for folder in self.folders.values() if folder.role in roles]

    @property
    def inbox(self) -> Folder:
        return self.folders["INBOX"]


def layout_of(
    listed: Sequence[ServerFolder], namespaces: Mapping[str, bool], account: Account
) -> Layout:
    """`namespaces` says for each prefix whether its folders are the user's own, or are shared."""
    own = [it for it in listed if _is_own(it, namespaces)]
    present = [it for it in own if not it.flags & _NOT_THERE and it.wire.upper() != "INBOX"]
    usable = [it for it in present if it.wire.isascii() and it.wire.isprintable()]
    problems = [
        f"the folder {it.spelled} is skipped, since IMAP does not allow its name; rename it"
        for it in present
        if not (it.wire.isascii() and it.wire.isprintable())
    ]
    stated = _stated_roles(usable, account)
    found = [Folder(it.wire, it.levels, it.spelled, _role(it, stated, account)) for it in usable]
    found.append(Folder("INBOX", ("INBOX",), "INBOX", Role.INBOX))
    found.sort(key=lambda folder: (list(Role).index(folder.role), len(folder.levels), folder.name))
    folders = {folder.wire: folder for folder in found}
    junk = _chosen(account.junk, usable, folders) if account.junk else _junk(usable, folders)
    unsure = _chosen(account.unsure, usable, folders)
    sortable = {it.name: it for it in found if _matches(it, account.sort)}
    layout = Layout(folders, junk, unsure, sortable, problems)
    problems += _missing(layout, account)
    return layout


def _is_own(folder: ServerFolder, namespaces: Mapping[str, bool]) -> bool:
    prefixes = [prefix for prefix in namespaces if folder.wire.startswith(prefix)]
    return not prefixes or namespaces[max(prefixes, key=len)]


def _stated_roles(listed: Sequence[ServerFolder], account: Account) -> dict[tuple[str, ...], Role]:
    stated = {it.levels: _BY_FLAG[flag] for it in listed for flag in it.flags & _BY_FLAG.keys()}
    if Role.JUNK in stated.values():  # then a folder that is only called so may hold anything
        namesakes = (it.levels for it in listed if _role_by_name(it.levels) is Role.JUNK)
        stated = {it: Role.ASIDE for it in namesakes if not _inherited_role(it, stated)} | stated
    for name, role in ((account.unsure, Role.UNSURE), (account.junk, Role.JUNK)):
        stated |= {it.levels: role for it in listed if name and it.is_called(name)}
    return stated


def _role(folder: ServerFolder, stated: dict[tuple[str, ...], Role], account: Account) -> Role:
    levels = folder.levels
    is_chosen = any(name and folder.is_called(name) for name in (account.junk, account.unsure))
    role = stated.get(levels) or _inherited_role(levels, stated) or _role_by_name(levels)
    is_excluded = any(map(Location(exclude=account.exclude).excludes, (levels, (folder.spelled,))))
    # Replies are known by the mail in Sent, and moves by the mail in the folder that spam goes to.
    is_needed = is_chosen or role is Role.SENT or stated.get(levels) is Role.JUNK
    return Role.ASIDE if is_excluded and not is_needed else role


def _inherited_role(levels: tuple[str, ...], stated: dict[tuple[str, ...], Role]) -> Role | None:
    above = (levels[:depth] for depth in range(len(levels) - 1, 0, -1))
    return next((stated[parent] for parent in above if parent in stated), None)


def _role_by_name(levels: tuple[str, ...]) -> Role:
    is_providers = comparable(levels[0]) in _PROVIDERS_OWN
    top, *lower = levels[is_providers:] or levels
    if role := _BY_NAME.get(role_of(top) or ""):
        return role
    if any(role_of(name) == "sent" for name in lower):
        return Role.SENT
    is_doubtful = any(role_of(name) not in (None, "inbox") for name in (top, *lower))
    return Role.ASIDE if is_providers or is_doubtful or comparable(top) in _ALSO_ASIDE else Role.OWN


def _chosen(name: str, listed: Sequence[ServerFolder], folders: dict[str, Folder]) -> Folder | None:
    return next((folders[it.wire] for it in listed if name and it.is_called(name)), None)


def _junk(listed: Sequence[ServerFolder], folders: dict[str, Folder]) -> Folder | None:
    flagged = [folders[it.wire] for it in listed if "\\junk" in it.flags]
    return next((it for it in (*flagged, *folders.values()) if it.role is Role.JUNK), None)


def _matches(folder: Folder, patterns: Iterable[str]) -> bool:
    names = comparable(folder.name), comparable(folder.spelled)
    return folder.role is Role.OWN and any(
        name == pattern or fnmatchcase(name, pattern)
        for pattern in map(comparable, patterns)
        for name in names
    )


def _missing(layout: Layout, account: Account) -> Iterable[str]:
    if not layout.junk:
        yield (
            f"there is no folder {account.junk or 'for spam'}, so spam stays in the inbox; make "
            f"a folder {account.junk or 'Junk'}, or name yours in the setting junk"
        )
    if account.unsure and not layout.unsure:
        yield f"there is no folder {account.unsure}, so unsure mail stays in the inbox; make it"
    for pattern in account.sort:
        if not any(_matches(folder, [pattern]) for folder in layout.sortable.values()):
            yield f"the setting sort names {pattern}, which is none of your own folders"
