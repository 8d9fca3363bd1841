"""Serves accounts until it is told to stop, each on a thread and a connection of its own."""

import signal
import time
from collections.abc import Iterator, Sequence
from threading import Lock, Thread

from spamsvm.errors import ModelError, SpamSVMError
from spamsvm.imap.errors import RefusedError, UnreachableError
from spamsvm.imap.sync import passes, state, teaching
from spamsvm.imap.sync.session import AccountSession, Job
from spamsvm.imap.wire.connection import Status

_POLL_SECONDS = 5  # without IDLE
_ROUND_SECONDS = 30  # between looks at all folders; it also renews IDLE and finds a dead connection
_FIRST_IDLE_SECONDS = 0.5
_LEARNING_SECONDS, _UNTRAINED_SECONDS = 3600, 120
_FIRST_DELAY, _LONGEST_DELAY = 1, 300
_STEADY_SECONDS = 60  # after a connection that lasted so long, the delay starts afresh
_GRACE_SECONDS = 3
_STOPS = (signal.SIGTERM, signal.SIGINT)


def watch(jobs: Sequence[Job]) -> bool:
    """Returns True when a signal stops it, and False when no account is left that can be served.

    Threads may still be waiting for the network then, so the caller must end the process at once.
    """
    signals: list[int] = []
    for number in _STOPS:
        signal.signal(number, lambda number, _frame: signals.append(number))
    watchers = [_Watcher(job) for job in jobs]
    for watcher in watchers:
        watcher.start()
    while not signals and any(watcher.is_alive() for watcher in watchers):
        time.sleep(0.25)
    deadline = time.monotonic() + _GRACE_SECONDS
    for watcher in watchers:
        watcher.moving.acquire(timeout=max(0, deadline - time.monotonic()))
    return bool(signals)


def delays() -> Iterator[int]:
    """Yields the seconds to wait before each new try."""
    delay = _FIRST_DELAY
    while True:
        yield delay
        delay = min(2 * delay, _LONGEST_DELAY)


class _Watcher(Thread):
    def __init__(self, job: Job) -> None:
        super().__init__(daemon=True)
        self.moving = Lock()
        self._job = job
        self._judge_inbox = job.judge_inbox

    def run(self) -> None:
        job = self._job
        try:
            with state.opened(job.directory, job.account, dry_run=job.dry_run) as known:
                self._keep_connected(known)
        except SpamSVMError as error:
            job.report.warn(f"{error}. This account is not watched until you start again")

    def _keep_connected(self, known: state.State) -> None:
        waits = delays()
        while True:
            began = time.monotonic()
            try:
                with passes.connect(self._job) as connection:
                    self._serve(AccountSession(self._job, known, connection, self.moving))
            except (UnreachableError, RefusedError, ModelError) as error:
                known.rollback()
                if time.monotonic() - began > _STEADY_SECONDS:
                    waits = delays()
                delay = next(waits)
                self._job.report.warn(f"{error}. Trying again in {delay} s")
                time.sleep(delay)

    def _serve(self, session: AccountSession) -> None:
        passes.whole_pass(session, judge_inbox=self._judge_inbox)
        self._judge_inbox = False
        session.report.say("Watching for new mail.")
        learned = looked = time.monotonic()
        status = None
        while True:
            status = _wait_for_news(session, status)
            now = time.monotonic()
            is_round = now - looked >= _ROUND_SECONDS
            looked = now if is_round else looked
            passes.quick_pass(session, everywhere=is_round)
            patience = _LEARNING_SECONDS if session.model() else _UNTRAINED_SECONDS
            if now - learned >= patience or session.state.fact("urgent"):
                _learn(session)
                learned = time.monotonic()


def _learn(session: AccountSession) -> None:
    session.report.problems.clear()  # what is still wrong is named again
    passes.whole_pass(session)
    if (model := session.model()) and model.summary.quick_updates:
        teaching.refit(session)


def _wait_for_news(session: AccountSession, earlier: Status | None) -> Status | None:
    """`earlier` is from before the last pass: IDLE does not tell of mail that came during it."""
    if not session.connection.can("IDLE"):
        time.sleep(_POLL_SECONDS)
        return None
    status = session.connection.open(session.layout.inbox)
    # News that comes in one packet with the answer to IDLE is seen only when that IDLE ends.
    if status == earlier and not session.connection.idle(_FIRST_IDLE_SECONDS):
        session.connection.idle(_ROUND_SECONDS)
    return status
