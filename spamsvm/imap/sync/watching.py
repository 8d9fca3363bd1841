"""Serves accounts until it is told to stop, each on a thread and a connection of its own."""

import math
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from threading import Lock, Thread

from spamsvm.errors import NewerReleaseError, SpamSVMError
from spamsvm.imap.errors import AccountError, BusyError, RefusedError, UnclearLoginError
from spamsvm.imap.state import database
from spamsvm.imap.state.command_queue import queued_commands
from spamsvm.imap.sync import passes
from spamsvm.imap.sync.recorder import refit
from spamsvm.imap.sync.session import AccountSession, Job

_POLL_SECONDS = 5  # without IDLE
_ROUND_SECONDS = 30  # between looks at all folders; it also renews IDLE and finds a dead connection
_GLANCE_SECONDS = 0.5
_LEARNING_SECONDS, _UNTRAINED_SECONDS = 3600, 120
_FIRST_DELAY, _LONGEST_DELAY = 1, 300
_STEADY_SECONDS = 60  # after a connection that lasted so long, the delay starts afresh
_UNCLEAR_DELAYS = (10, 60, 600, 3600)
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
        try:
            with ExitStack() as locks:
                self._keep_connected(locks)
        except SpamSVMError as error:
            self._job.report.warn(f"{error}. This account is not watched until you start again")

    def _keep_connected(self, locks: ExitStack) -> None:
        """Gives up only on what the user has to mend. A full disk passes, as a bad network does."""
        job, waits, unclear = self._job, delays(), iter(_UNCLEAR_DELAYS)
        is_locked = job.dry_run
        while True:
            began = time.monotonic()
            try:
                if not is_locked:
                    locks.enter_context(database.locked(job.directory, job.account, watching=True))
                    is_locked = True
                with (
                    database.opened(job.state_path, as_copy=job.dry_run) as state,
                    passes.connected(job, state, self.moving, math.inf) as session,
                ):
                    self._serve(session)
            except (AccountError, NewerReleaseError):
                raise
            except (SpamSVMError, OSError) as error:
                if time.monotonic() - began > _STEADY_SECONDS:
                    waits, unclear = delays(), iter(_UNCLEAR_DELAYS)
                delay: float = next(waits)
                if isinstance(error, BusyError):
                    delay = max(delay, error.seconds)
                elif isinstance(error, UnclearLoginError):
                    delay = next(unclear, _UNCLEAR_DELAYS[-1])
                job.report.warn(f"{error}. Trying again in {delay:.0f} s")
                time.sleep(delay)

    def _serve(self, session: AccountSession) -> None:
        session.report.problems.clear()
        passes.whole_pass(session, judge_inbox=self._judge_inbox)
        self._judge_inbox = False
        session.report.say("Watching for new mail.")
        learned = looked = time.monotonic()
        counts = None
        while True:
            counts = _wait_for_news(session, counts)
            now = time.monotonic()
            is_round = now - looked >= _ROUND_SECONDS or _has_commands(session.job)
            looked = now if is_round else looked
            passes.quick_pass(session, everywhere=is_round)
            patience = _LEARNING_SECONDS if session.filter() else _UNTRAINED_SECONDS
            if now - learned >= patience or session.state.fact("urgent"):
                _learn(session)
                learned = time.monotonic()


def _learn(session: AccountSession) -> None:
    session.report.problems.clear()  # what is still wrong is named again
    passes.whole_pass(session)
    if (spam_filter := session.filter()) and spam_filter.model.summary.quick_updates:
        refit(session)


def _has_commands(job: Job) -> bool:
    return not job.dry_run and bool(queued_commands(job.state_path))


def _wait_for_news(
    session: AccountSession, earlier: tuple[int, ...] | None
) -> tuple[int, ...] | None:
    """`earlier` is from before the last pass: IDLE does not tell of mail that came during it."""
    if session.connection.can("IDLE"):
        with suppress(RefusedError):  # some servers offer it, and then refuse
            status = session.connection.open(session.layout.inbox)
            if (counts := (status.next_uid, status.messages)) == earlier:
                session.connection.idle(_ROUND_SECONDS, partial(_has_commands, session.job))
            return counts
    deadline = time.monotonic() + _POLL_SECONDS
    while time.monotonic() < deadline and not _has_commands(session.job):
        time.sleep(_GLANCE_SECONDS)
    return None
