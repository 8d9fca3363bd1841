"""Every command that is sent to the server.

Nothing here can mark a message read, or expunge one that is not named by its UID.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from imapclient import IMAPClient, imap_utf7

from spamsvm.imap.errors import BusyError, RefusedError, UnreachableError
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.wire.client import Counts, Fetched
from spamsvm.imap.wire.folders import Folder, Layout, ServerFolder, layout_of
from spamsvm.imap.wire.login import logged_in
from spamsvm.imap.wire.refusals import pause_asked, words_of
from spamsvm.mail.limits import MESSAGE_BYTES

_UIDS_A_COMMAND = 700  # servers take lines of 8 KB
_MOST_FAILURES = 30  # in one fetch, to find the messages that the server cannot send
_FEW = 4
_STATUS_ITEMS = ("UIDVALIDITY", "UIDNEXT", "MESSAGES", "HIGHESTMODSEQ")
_DELETED = b"\\Deleted"


class Status(NamedTuple):
    """Of a folder. While it stays the same, no message has come or gone."""

    validity: int
    next_uid: int
    messages: int
    changes: int = 0  # counts the changes of flags too, on a server with CONDSTORE


class Stamp(NamedTuple):
    """What a message keeps when it is moved, and a server tells without sending it."""

    arrived: int = 0
    size: int = 0


class Connection:
    """A command on messages fails unless their folder has the validity in `validities`."""

    def __init__(self, account: Account, password: Callable[[], str]) -> None:
        self._account, self._password = account, password
        self.validities: dict[str, int] = {}  # that the caller's UIDs belong to, by folder
        self._connect()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            with suppress(OSError, IMAPClient.Error):
                self._client.logout()
        self._client.hang_up()

    def can(self, capability: str) -> bool:
        return bool(self._client.has_capability(capability))

    def layout(self, account: Account) -> Layout:
        listed, (own, *foreign) = self._folders_and_prefixes()
        namespaces = dict.fromkeys(chain(*foreign), False) | dict.fromkeys(own, True)
        return layout_of(listed, namespaces, account)

    def create(self, name: str) -> str:
        """Makes a folder where the server allows one, and returns its name as a setting has it.

        That is at the top or, as at Proton, below a folder that holds the user's own.
        """
        listed, (own, *_) = self._folders_and_prefixes()
        wire = imap_utf7.encode(name).decode()
        places = {name: next(iter(own), "") + wire}
        for it in listed:
            if it.wire == "Folders" and it.separator:
                places = {f"{it.wire}/{name}": it.wire + it.separator + wire} | places
        refusals = []
        for shown, path in places.items():
            try:
                with _trying(f"make the folder {name}"):
                    if not any(it.wire == path for it in listed):
                        self._client.create_folder(path)
            except RefusedError as error:
                refusals.append(error)
                continue
            with suppress(RefusedError), _trying(f"subscribe to {name}"):
                self._client.subscribe_folder(path)
            return shown
        raise refusals[0]

    def status(self, folder: Folder) -> Status:
        with _trying(f"look at {folder.name}"):
            if folder.wire == self._selected:
                self._client.noop()  # or the answer may be stale
            return _as_status(self._client.counts_of(folder.wire, self._status_items()))

    def statuses(self) -> dict[str, Status]:
        """Returns those that the server can give in one command, by the folders' names in it."""
        if self.can("LIST-STATUS"):
            with suppress(RefusedError), _trying("look at the folders"):
                answers = self._client.counts_of_all(self._status_items())
                # The open folder's may be stale.
                return {it: _as_status(answers[it]) for it in answers if it != self._selected}
        return {}

    def open(self, folder: Folder) -> Status:
        """Opens the folder afresh, whatever its validity is now."""
        return self._select(folder, writable=False)

    def require_steady(self, folder: Folder) -> None:
        if self.open(folder).validity != self.open(folder).validity:
            raise RefusedError(
                f"the server numbers {folder.name} anew each time it is opened, so its messages "
                "cannot be told apart safely; it is left alone"
            )

    @contextmanager
    def numbered_as_now(self, folder: Folder, status: Status | None = None) -> Iterator[Status]:
        """Opens the folder, and accepts its validity of this moment until the block ends.

        With a fresh `status`, a folder that is open is not opened again, which can be slow.
        """
        is_open = status and (folder.wire, status.validity) == (self._selected, self._validity)
        now = status if status and is_open else self.open(folder)
        before = self.validities.get(folder.wire, now.validity)
        self.validities[folder.wire] = now.validity
        try:
            yield now
        finally:
            self.validities[folder.wire] = before

    def search(self, folder: Folder, *criteria: str) -> set[int]:
        with self._within(folder, "search"):
            # An empty answer to this one would say that all of the folder's mail is gone.
            expects_answer = criteria == ("UNDELETED",) and self._had_mail
            return self._client.search_all(criteria, expects_answer=expects_answer)

    def from_uid(self, folder: Folder, first: int) -> set[int]:
        """Returns the UIDs from `first` on, of messages that are not marked deleted."""
        found = self.search(folder, "UNDELETED", "UID", f"{max(first, 1)}:*")
        return {uid for uid in found if uid >= first}  # `*` is the last message, whatever its UID

    def stamps(self, folder: Folder, uids: Sequence[int]) -> dict[int, Stamp]:
        return {
            uid: Stamp(int(it[b"INTERNALDATE"].timestamp()), it.get(b"RFC822.SIZE") or 0)
            for uid, it in self._fetch(folder, uids, "INTERNALDATE", "RFC822.SIZE").items()
            if it.get(b"INTERNALDATE")
        }

    def flags(self, folder: Folder, uids: Sequence[int]) -> dict[int, frozenset[str]]:
        """Returns the system's flags, such as "seen", and none of the keywords."""
        return {
            uid: frozenset(
                flag[1:].decode("latin-1").lower()
                for flag in it.get(b"FLAGS") or ()
                if isinstance(flag, bytes) and flag.startswith(b"\\")
            )
            for uid, it in self._fetch(folder, uids, "FLAGS").items()
        }

    def bodies(
        self, folder: Folder, uids: Sequence[int], most: int = MESSAGE_BYTES
    ) -> dict[int, bytes]:
        """Returns the messages that could be read, up to `most` bytes of each."""
        return _texts(self._fetch(folder, uids, f"BODY.PEEK[]<0.{most}>"))

    def headers(self, folder: Folder, uids: Sequence[int]) -> dict[int, bytes]:
        return _texts(self._fetch(folder, uids, "BODY.PEEK[HEADER]"))

    def add_keyword(self, folder: Folder, uid: int, keyword: str) -> bool:
        """Returns False if the server keeps no such keyword, which some only say when asked."""
        with suppress(RefusedError), self._within(folder, "set a keyword in", writable=True):
            if self._lasting & {b"\\*", keyword.lower().encode()}:
                self._client.add_flags([uid], [keyword], silent=True)
                return True
        return False

    def move(self, folder: Folder, uid: int, target: Folder) -> None:
        with self._within(folder, f"move mail to {target.name} from", writable=True):
            self._client.move([uid], target.wire)

    def copy(self, folder: Folder, uid: int, target: Folder) -> None:
        with self._within(folder, f"move mail to {target.name} from", writable=True):
            if _DELETED.lower() not in self._lasting:
                raise IMAPClient.Error("mail may not be taken out of it")
            self._client.copy([uid], target.wire)

    def remove_original(self, folder: Folder, uid: int) -> None:
        """Expunges one message, of which the caller has just seen its own copy."""
        with self._within(folder, "finish a move from", writable=True):
            if not self.can("UIDPLUS"):
                raise IMAPClient.Error("the server cannot expunge a single message")
            self._client.add_flags([uid], [_DELETED], silent=True)
            self._client.uid_expunge([uid])

    def keep_original(self, folder: Folder, uid: int) -> None:
        """Takes back a `remove_original` that was cut short."""
        with self._within(folder, "take back a move from", writable=True):
            self._client.remove_flags([uid], [_DELETED], silent=True)

    def append(self, folder: Folder, raw: bytes) -> None:
        with _trying(f"put a message in {folder.name}"):
            self._client.append(folder.wire, raw)

    def idle(self, seconds: float, is_called_away: Callable[[], bool]) -> None:
        """Waits up to `seconds` for news of the open folder."""
        with _trying("wait for mail"):
            self._client.wait_for_news(seconds, is_called_away)

    def take_downloaded(self) -> int:
        """Returns how many bytes of mail have come since the last call."""
        count, self._client.downloaded = self._client.downloaded, 0
        return count

    def _folders_and_prefixes(self) -> tuple[list[ServerFolder], list[list[str]]]:
        with _trying("list the folders"):
            listed = [ServerFolder.of(*each) for each in self._client.all_folders()]
            return listed, self._client.prefixes() if self.can("NAMESPACE") else [[]]

    def _status_items(self) -> Sequence[str]:
        return _STATUS_ITEMS if self.can("CONDSTORE") else _STATUS_ITEMS[:-1]

    def _connect(self) -> None:
        self._client = logged_in(self._account, self._password())
        self._selected: str | None = None
        self._validity = 0
        self._is_writable = self._had_mail = False
        self._lasting: set[bytes] = set()  # the flags that the open folder keeps

    @contextmanager
    def _within(self, folder: Folder, verb: str, *, writable: bool = False) -> Iterator[None]:
        if folder.wire != self._selected or (writable and not self._is_writable):
            self._select(folder, writable)
        if self.validities.get(folder.wire, self._validity) != self._validity:
            self._selected = None
            raise RefusedError(f"the server numbered {folder.name} anew; the next pass goes on")
        with _trying(f"{verb} {folder.name}"):
            yield

    def _select(self, folder: Folder, writable: bool) -> Status:
        """Leaves the last folder without CLOSE, which would expunge what others marked deleted."""
        self._selected = None
        with _trying(f"open {folder.name}"):
            answer = self._client.select_folder(folder.wire, readonly=not writable)
        status = Status(*(answer.get(it, 0) for it in (b"UIDVALIDITY", b"UIDNEXT", b"EXISTS")))
        if not status.validity:
            raise RefusedError(
                f"the server gives {folder.name} no UIDVALIDITY, so its messages cannot be told "
                "apart safely; it is left alone"
            )
        self._selected, self._is_writable, self._validity = folder.wire, writable, status.validity
        self._had_mail = status.messages > 0
        self._lasting = set(map(bytes.lower, answer.get(b"PERMANENTFLAGS", [_DELETED, b"\\*"])))
        return status

    def _fetch(self, folder: Folder, uids: Sequence[int], *items: str) -> Fetched:
        """Leaves out the messages that the server cannot send."""
        fetched: Fetched = {}
        for start in range(0, len(uids), _UIDS_A_COMMAND):
            asked = uids[start : start + _UIDS_A_COMMAND]
            if self._try_fetch(folder, asked, items, fetched) and len(asked) > 1:
                self._fetch_around(folder, asked, items, fetched)
        return fetched

    def _fetch_around(
        self, folder: Folder, uids: Sequence[int], items: Sequence[str], fetched: Fetched
    ) -> None:
        """Halves a request that failed, once two single messages show that others can be had."""
        requests: list[Sequence[int]] = [[uid] for uid in uids]
        if len(uids) > _FEW:
            probes = uids[-1], random.choice(uids[:-1])
            errors = [self._try_fetch(folder, [uid], items, fetched) for uid in probes]
            if errors[0] and errors[1]:
                raise errors[0]
            requests = [[uid for uid in uids if uid not in probes]]
        failures = 0
        while requests and failures < _MOST_FAILURES:
            asked = requests.pop()
            if self._try_fetch(folder, asked, items, fetched):
                failures += 1
                if half := len(asked) // 2:
                    requests += [asked[:half], asked[half:]]

    def _try_fetch(
        self, folder: Folder, uids: Sequence[int], items: Sequence[str], fetched: Fetched
    ) -> RefusedError | None:
        """Adds to `fetched`, or returns a failure that one bad message may have caused."""
        try:
            with self._within(folder, "read"):
                fetched |= self._client.fetch_all(uids, items)
        except RefusedError as error:
            if self._selected is None:
                raise
            return error
        except UnreachableError as error:  # Dovecot hangs up on a message that it cannot read
            is_session_over = "expired" in str(error).lower()  # with its token
            if (
                is_session_over
                or isinstance(error, BusyError)
                or isinstance(error.__cause__, OSError)
            ):
                raise
            self._client.hang_up()
            downloaded = self.take_downloaded()
            self._connect()
            self._client.downloaded = downloaded
            return RefusedError(f"cannot read {folder.name}: {error}")
        return None


@contextmanager
def _trying(work: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError) as error:  # the library's, on a senseless answer
        raise RefusedError(f"cannot {work} (the server's answer cannot be read)") from error
    except (OSError, IMAPClient.Error) as error:
        words = words_of(error)
        if (seconds := pause_asked(words)) is not None:
            raise BusyError(words, seconds) from error
        if isinstance(error, OSError | IMAPClient.AbortError):
            raise UnreachableError(
                f"the connection broke ({words}); no mail is lost, and the next pass goes on"
            ) from error
        raise RefusedError(f"cannot {work} ({words})") from error


def _as_status(counts: Counts) -> Status:
    return Status(*(counts.get(item, 0) for item in _STATUS_ITEMS))


def _texts(fetched: Fetched) -> dict[int, bytes]:
    return {
        uid: text
        for uid, items in fetched.items()
        for name, text in items.items()
        if name.startswith(b"BODY[") and isinstance(text, bytes)
    }
