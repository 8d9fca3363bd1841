"""What each folder of an account is for: by the settings, by its role, or else by its name."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from imapclient import imap_utf7

from spamsvm.imap.setup.accounts import Account
from spamsvm.mail.mailboxes.folders import Location
from spamsvm.mail.mailboxes.roles import PROVIDERS_OWN, Role, comparable, role_of, role_of_folder

LEARNED_ROLES = (Role.JUNK, Role.INBOX, Role.UNSURE, Role.OWN, Role.ARCHIVE)

_BY_FLAG = {
    "\\junk": Role.JUNK,
    "\\trash": Role.TRASH,
    "\\sent": Role.SENT,
    "\\drafts": Role.DRAFTS,
    "\\all": Role.ARCHIVE,
    "\\flagged": Role.ASIDE,
    "\\important": Role.ASIDE,
}
_NOT_THERE = {"\\noselect", "\\nonexistent"}


class ServerFolder(NamedTuple):
    """A folder as the server lists it."""

    wire: str  # its name in commands
    levels: tuple[str, ...]  # as the user sees it, without the INBOX above it
    flags: frozenset[str]
    spelled: str  # whole, and with the server's own separator
    separator: str

    @staticmethod
    def of(flags: Iterable[bytes], separator: bytes | None, name: bytes) -> "ServerFolder":
        wire, between = name.decode("latin-1"), (separator or b"").decode("latin-1")
        try:
            spelled = imap_utf7.decode(wire.encode("latin-1"))
        except UnicodeError:
            spelled = wire
        levels = spelled.split(between) if between else [spelled]
        if len(levels) > 1 and levels[0].upper() == "INBOX":
            del levels[0]
        lowered = frozenset(flag.decode("latin-1").lower() for flag in flags)
        return ServerFolder(wire, tuple(levels), lowered, spelled, between)

    def is_called(self, name: str) -> bool:
        return comparable(name) in (comparable("/".join(self.levels)), comparable(self.spelled))


class Folder(NamedTuple):
    wire: str
    levels: tuple[str, ...]
    spelled: str
    role: Role
    is_listed: bool = True  # whether the times and sizes of its messages are followed

    @property
    def label(self) -> str:
        """What a move into this folder would teach."""
        return "spam" if self.role is Role.JUNK else "ham"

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

    def listed(self) -> list[Folder]:
        return [folder for folder in self.folders.values() if folder.is_listed]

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
    found = [_folder(it, stated, account) for it in usable]
    if not any(it.role is Role.ARCHIVE for it in found):  # or All Mail would give their mail away
        needed = (*LEARNED_ROLES, Role.SENT, Role.TRASH)
        found = [it._replace(is_listed=it.role in needed) for it in found]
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
        stated = {it: Role.SUSPECT for it in namesakes if not _inherited_role(it, stated)} | stated
    for name, role in ((account.unsure, Role.UNSURE), (account.junk, Role.JUNK)):
        stated |= {it.levels: role for it in listed if name and it.is_called(name)}
    return stated


def _folder(folder: ServerFolder, stated: dict[tuple[str, ...], Role], account: Account) -> Folder:
    levels = folder.levels
    is_chosen = any(name and folder.is_called(name) for name in (account.junk, account.unsure))
    role = stated.get(levels) or _inherited_role(levels, stated) or _role_by_name(levels)
    is_excluded = any(map(Location(exclude=account.exclude).excludes, (levels, (folder.spelled,))))
    # Replies are known by the mail in Sent, and moves by the mail in the folder that spam goes to.
    is_needed = is_chosen or role is Role.SENT or stated.get(levels) is Role.JUNK
    used_as = Role.ASIDE if is_excluded and not is_needed else role
    is_view = role is Role.ASIDE or (role, used_as) == (Role.ARCHIVE, Role.ASIDE)
    return Folder(folder.wire, levels, folder.spelled, used_as, not is_view)


def _inherited_role(levels: tuple[str, ...], stated: dict[tuple[str, ...], Role]) -> Role | None:
    above = (levels[:depth] for depth in range(len(levels) - 1, 0, -1))
    return next((stated[parent] for parent in above if parent in stated), None)


def _role_by_name(levels: tuple[str, ...]) -> Role:
    """Only a Junk at the top is learned from and moved to. Work/Spam may hold anything."""
    role = role_of_folder(levels)
    top = next((name for name in levels if comparable(name) not in PROVIDERS_OWN), "")
    is_buried = role in (Role.JUNK, Role.UNSURE) and role_of(top) not in (Role.JUNK, Role.UNSURE)
    return Role.SUSPECT if is_buried else role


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
