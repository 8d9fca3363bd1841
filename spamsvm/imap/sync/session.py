"""What the steps of a pass share: the account, its connection and its state."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
from typing import NamedTuple

from spamsvm.errors import NotTrainedError
from spamsvm.imap.errors import RefusedError
from spamsvm.imap.report import Report
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.sync.state import Place, State
from spamsvm.imap.wire.connection import Connection
from spamsvm.imap.wire.folders import Folder
from spamsvm.mail.limits import KB, MB
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.model import Model
from spamsvm.workers import batched

_BATCH_BYTES, _BATCH_MESSAGES = 8 * MB, 200
_CACHED_BYTES = 16 * MB  # spares new mail a second download, between tracing and judging it
_MESSAGE_ID = re.compile(rb"<([^<>\s]+)>")


class Job(NamedTuple):
    """One account, and how it is to be served."""

    account: Account
    directory: str
    report: Report
    dry_run: bool = False
    judge_inbox: bool = False
    jobs: int = 1


class AccountSession:
    """Lasts as long as one connection."""

    def __init__(self, job: Job, state: State, connection: Connection, moving: Lock) -> None:
        """`moving` is held during each move, so that a shutdown can wait for its end."""
        self.job, self.state, self.connection, self.moving = job, state, connection, moving
        self.report = job.report
        self.layout = connection.layout()
        self.began = time.time()  # of the current pass
        self.unreadable: set[tuple[str, int]] = set()
        self._cached: dict[tuple[str, int], bytes] = {}
        self._room = _CACHED_BYTES
        self._model: Model | None = None

    def begin_pass(self) -> None:
        self.began = time.time()
        self.forget_downloads()

    def forget_downloads(self) -> None:
        self._cached, self._room = {}, _CACHED_BYTES

    def model(self) -> Model | None:
        """Returns the model as it is now, or None while it lacks ham or spam."""
        if not (self._model and self._model.is_current()):
            self._model = None
            with suppress(NotTrainedError):
                self._model = Model(self.job.directory)
        return self._model

    @contextmanager
    def step(self) -> Iterator[None]:
        """Keeps what the block did. A refusal by the server is named, and the rest goes on."""
        try:
            yield
        except RefusedError as error:
            self.report.problem(str(error))
        self.state.commit()

    def mail(self, folder: Folder, places: Sequence[Place]) -> Iterator[list[tuple[Place, bytes]]]:
        """Downloads in batches. What cannot be read is named, and keeps its task for later."""
        readable = [it for it in places if it[:2] not in self.unreadable]
        for batch in batched(readable, _size_of, _BATCH_MESSAGES, _BATCH_BYTES):
            raws = {it.uid: self._cached[it[:2]] for it in batch if it[:2] in self._cached}
            wanted = [it.uid for it in batch if it.uid not in raws]
            for uid, raw in self.connection.bodies(folder, wanted).items():
                raws[uid] = raw
                if len(raw) <= self._room:
                    self._cached[folder.wire, uid] = raw
                    self._room -= len(raw)
            self._name_unreadable(folder, {it.uid for it in batch} - raws.keys())
            yield [(it, raws[it.uid]) for it in batch if it.uid in raws]

    def found(self, folder: Folder, place: Place, raw: bytes) -> Found:
        source = f"imap:{self.job.account.name}/{folder.name}"
        return Found(raw, source, place.uid, modified=place.arrived or None)

    def _name_unreadable(self, folder: Folder, uids: set[int]) -> None:
        if not uids:
            return
        for uid in sorted(uids & self.connection.search(folder, "UID", ",".join(map(str, uids)))):
            self.unreadable.add((folder.wire, uid))
            self.report.problem(
                f"the server cannot send the message with UID {uid} in {folder.name}; "
                "it is left where it is"
            )


def message_ids_in(field: bytes) -> list[bytes]:
    return _MESSAGE_ID.findall(field) or field.split()


def _size_of(place: Place) -> int:
    return place.size or 100 * KB
