"""The links that open the page. Each says, signed, whose mail it shows and for how long."""

import fcntl
import hmac
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from spamsvm.model import secrets
from spamsvm.model.directory import SAMPLES, create_file, replace_file
from spamsvm.store.history_queries import Selection
from spamsvm.store.transaction import cannot_write

_ADDRESS, _ADDRESS_LOCK = "web.url", "web.lock"


class Viewer(NamedTuple):
    """Whoever holds a link."""

    user: str | None = None  # None sees everything, and "" the mail that was judged for no user
    expires: int | None = None
    account: str = ""  # narrows that to one IMAP account

    @property
    def is_owner(self) -> bool:
        """Whether it is the owner of the model directory, or a site's administrator."""
        return self.user is None

    @property
    def manages_accounts(self) -> bool:
        """A link that is sent by mail expires, and so never can."""
        return self.is_owner and self.expires is None

    @property
    def teaches(self) -> str:
        """Whose filter their corrections and rules change."""
        return self.user or ""

    @property
    def mail(self) -> Selection:
        """All that they may see of the history."""
        return Selection(self.user, account=self.account, only_current=True)

    @property
    def scope(self) -> str:
        """Is the same for all links that show the same mail."""
        return json.dumps([self.user, self.account])


OWNER = Viewer()


def link(
    directory: str, viewer: Viewer = OWNER, days: float | None = None, address: str | None = None
) -> str | None:
    """Returns None if the page has never been served. Without `days`, the link lasts."""
    if not (address := address or served_at(directory)):
        return None
    expires = None if days is None else int(time.time() + days * 86_400)
    fields = [viewer.user, expires, viewer.account] if viewer.account else [viewer.user, expires]
    return f"{address}/?key={secrets.signed(directory, fields)}"


def viewer_with(directory: str, token: str) -> Viewer | None:
    """Returns None if the token is forged, expired, or from before `revoke_all`."""
    if not (fields := secrets.value_in(directory, token)):
        return None
    viewer = Viewer(*fields)
    return viewer if viewer.expires is None or viewer.expires > time.time() else None


def form_token(token: str) -> str:
    """Returns what a form must carry, which no other site can know."""
    return hmac.new(token.encode(), b"form", "sha256").hexdigest()[:32]


def revoke_all(directory: str) -> None:
    secrets.key(directory, secrets.LINK_KEY, anew=True)


def served_at(directory: str) -> str | None:
    with suppress(OSError), open(os.path.join(directory, _ADDRESS), encoding="utf-8") as file:
        return file.read().strip() or None
    return None


@contextmanager
def serving_at(directory: str, address: str) -> Iterator[None]:
    """Has links and digests point at this page, unless they point at a better one.

    Of two pages that run at once the first counts, until it ends. A public address replaces one
    on loopback, and never the other way round.
    """

    def note_address() -> None:
        if _is_public(address) or not _is_public(served_at(directory)):
            _write_address(directory, address)

    def take_over() -> None:
        with suppress(OSError, ValueError):  # the page may have ended meanwhile
            fcntl.flock(lock, fcntl.LOCK_EX)
            note_address()

    path = os.path.join(directory, _ADDRESS_LOCK)
    try:
        os.makedirs(directory, mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            create_file(path, like=os.path.join(directory, SAMPLES), replacing=False)
        lock = open(path, "r+b", buffering=0)  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            note_address()
        except BlockingIOError:
            if _is_public(address) and not _is_public(served_at(directory)):
                note_address()
            threading.Thread(target=take_over, daemon=True).start()
    except OSError as error:
        raise cannot_write(directory, error) from error
    with lock:
        yield


def _is_public(address: str | None) -> bool:
    return (address or "").startswith("https:")


def _write_address(directory: str, address: str) -> None:
    path = os.path.join(directory, _ADDRESS)
    create_file(f"{path}.new", like=os.path.join(directory, SAMPLES))
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        file.write(f"{address}\n")
    replace_file(f"{path}.new", path)
