"""Serves accounts until it is told to stop, each on a thread and a connection of its own."""

import math
import signal
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from threading import Lock, Thread

from spamsvm.errors import NewerReleaseError, SpamSVMError
from spamsvm.imap.errors import BusyError, RefusedError, UnclearLoginError, WrongSecretError
from spamsvm.imap.setup.secrets import read_secret
from spamsvm.imap.state import database
from spamsvm.imap.state.command_queue import queued_commands
from spamsvm.imap.state.locks import is_watched
from spamsvm.imap.sync import passes
from spamsvm.imap.sync.recorder import refit
from spamsvm.imap.sync.session import AccountSession, Job

_POLL_SECONDS = 5  # without IDLE
# Between looks at Junk and Sent. That also renews IDLE, and finds a dead connection.
_ROUND_SECONDS = 30
_QUIET_SECONDS = 600  # between looks at all folders, while no mail comes or goes
_GLANCE_SECONDS = 0.5
_LEARNING_SECONDS, _UNTRAINED_SECONDS = 3600, 120
_STEADY_SECONDS = 60  # after a connection that lasted so long, the delays start afresh
# The seconds before each new try. The last is repeated. Refused logins can lock an account.
_DELAYS = (1, 2, 4, 8, 16, 32, 64, 128, 300)
_UNCLEAR_LOGIN_DELAYS = (10, 60, 600, 3600)
_WRONG_SECRET_DELAYS = (3600, 3600, 3600, 6 * 3600)
_SECRET_SECONDS = 10  # between looks for a new secret, after the old one was refused
_GRACE_SECONDS = 3
_STOPS = (signal.SIGTERM, signal.SIGINT)
_STOPPED, _ALL_TAKEN, _OUTDATED = 0, 1, 75


def watch(jobs: Sequence[Job]) -> int:
    """Returns the exit status: a signal stopped it, others watch its accounts, or it is outdated.

    Threads may still be waiting for the network then, so the caller must end the process at once.
    """
    endings: list[int] = []
    for number in _STOPS:
        signal.signal(number, lambda *_: endings.append(_STOPPED))
    watchers = [_Watcher(job, endings) for job in jobs]
    for watcher in watchers:
        watcher.start()
    while not endings and any(watcher.is_alive() for watcher in watchers):
        time.sleep(0.25)
    deadline = time.monotonic() + _GRACE_SECONDS
    for watcher in watchers:
        watcher.moving.acquire(timeout=max(0, deadline - time.monotonic()))
    return endings[0] if endings else _ALL_TAKEN


def delay_after(error: Exception, earlier_failures: int) -> float:
    """Takes how many failures of this kind came just before."""
    delays: Sequence[int] = _DELAYS
    if isinstance(error, WrongSecretError):
        delays = _WRONG_SECRET_DELAYS
    elif isinstance(error, UnclearLoginError):
        delays = _UNCLEAR_LOGIN_DELAYS
    least = error.seconds if isinstance(error, BusyError) else 0
    return max(delays[min(earlier_failures, len(delays) - 1)], least)


class _Watcher(Thread):
    def __init__(self, job: Job, endings: list[int]) -> None:
        super().__init__(daemon=True)
        self.moving = Lock()
        self._job, self._endings = job, endings
        self._judge_inbox = job.judge_inbox

    def run(self) -> None:
        """Whatever goes wrong may pass, or be put right, so it is tried again."""
        job, is_locked = self._job, self._job.dry_run
        failures: Counter[type] = Counter()
        with ExitStack() as locks:
            while True:
                began = time.monotonic()
                try:
                    if not is_locked:
                        locks.enter_context(
                            database.locked(job.directory, job.account, watching=True)
                        )
                        is_locked = True
                    with passes.connected(job, self.moving, math.inf) as session:
                        self._serve(session)
                except NewerReleaseError as error:  # a new start may run the upgraded program
                    job.report.warn(str(error))
                    self._endings.append(_OUTDATED)
                    return
                except Exception as error:
                    problem = passes.problem_in_words(error)
                    if not is_locked and is_watched(job.state_path):
                        job.report.warn(problem)
                        return
                    if time.monotonic() - began > _STEADY_SECONDS:
                        failures.clear()
                    delay = delay_after(error, failures[type(error)])
                    failures[type(error)] += 1
                    wait = f"{delay:.0f} s" if delay < 120 else f"{delay / 60:.0f} min"
                    job.report.warn(f"{problem}. Trying again in {wait}")
                    self._wait(delay, for_secret=isinstance(error, WrongSecretError))

    def _wait(self, seconds: float, *, for_secret: bool) -> None:
        """A new secret from `imap add` ends the wait. A command is not run just to look."""
        if not for_secret or self._job.account.password_command:
            time.sleep(seconds)
            return
        refused, deadline = self._secret(), time.monotonic() + seconds
        while time.monotonic() < deadline and self._secret() in (refused, None):
            time.sleep(_SECRET_SECONDS)

    def _secret(self) -> str | None:
        with suppress(SpamSVMError):
            return read_secret(self._job.account)
        return None

    def _serve(self, session: AccountSession) -> None:
        session.report.problems.clear()
        passes.whole_pass(session, judge_inbox=self._judge_inbox)
        self._judge_inbox = False
        session.report.say("Watching for new mail.")
        learned = looked = time.monotonic()
        counts, has_news = None, False
        while True:
            counts = _wait_for_news(session, counts)
            now = time.monotonic()
            gap = _ROUND_SECONDS if has_news else _QUIET_SECONDS
            everywhere = now - looked >= gap or _has_commands(session.job)
            if everywhere:
                looked, has_news = now, False
            has_news |= passes.quick_pass(session, everywhere=everywhere)
            has_spam = (spam_filter := session.filter()) and spam_filter.model.summary.spam
            patience = _LEARNING_SECONDS if has_spam else _UNTRAINED_SECONDS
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
