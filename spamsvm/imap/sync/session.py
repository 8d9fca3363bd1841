"""What the steps of a pass share: the account, its connection, its state and the filter."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import NamedTuple

from spamsvm.decision.filter import Filter, LatestFilter
from spamsvm.errors import NotTrainedError
from spamsvm.imap.errors import RefusedError
from spamsvm.imap.report import Report
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.state.database import State
from spamsvm.imap.state.files import state_path
from spamsvm.imap.sync.downloads import Downloads
from spamsvm.imap.wire.connection import Connection


class Job(NamedTuple):
    """One account, and how it is to be served."""

    account: Account
    directory: str
    report: Report
    dry_run: bool = False
    judge_inbox: bool = False
    jobs: int = 1

    @property
    def state_path(self) -> str:
        return state_path(self.directory, self.account.name)


class AccountSession:
    """Lasts as long as one connection."""

    def __init__(self, job: Job, state: State, connection: Connection, moving: Lock) -> None:
        """`moving` is held during each move, so that a shutdown can wait for its end."""
        self.job, self.state, self.connection, self.moving = job, state, connection, moving
        self.report = job.report
        self.layout = connection.layout(job.account)
        self.began = time.time()  # of the current pass
        self.downloads = Downloads(job.directory, state, connection, job.report)
        self._filter = LatestFilter(job.directory, sorting=bool(job.account.sort))

    def begin_pass(self) -> None:
        self.began = time.time()
        self.downloads.clear()

    def filter(self) -> Filter | None:
        """Returns the filter as it is now, or None while it has no good mail."""
        with suppress(NotTrainedError):
            return self._filter.get()
        return None

    @contextmanager
    def step(self) -> Iterator[None]:
        """Keeps what the block did. A refusal by the server is named, and the rest goes on."""
        try:
            yield
        except RefusedError as error:
            self.report.problem(str(error))
        self.state.commit()
