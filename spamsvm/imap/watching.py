"""Serves accounts until it is told to stop, each on a thread and a connection of its own."""

import signal
import time
from collections.abc import Iterator, Sequence
from threading import Lock, Thread

from spamsvm.errors import ModelError, SpamSVMError
from spamsvm.imap import passes, state, teaching
from spamsvm.imap.errors import RefusedError, UnreachableError
from spamsvm.imap.visit import Job, Visit

_POLL_SECONDS = 10  # without IDLE
_ROUND_SECONDS = 30  # between looks at all folders; it also renews IDLE and finds a dead connection
_LEARNING_SECONDS, _UNTRAINED_SECONDS = 3600, 120
_BREATH_SECONDS = 0.2  # between passes that follow each other at once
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
                    self._serve(Visit(self._job, known, connection, self.moving))
            except (UnreachableError, RefusedError, ModelError) as error:
                known.rollback()
                if time.monotonic() - began > _STEADY_SECONDS:
                    waits = delays()
                delay = next(waits)
                self._job.report.warn(f"{error}. Trying again in {delay} s")
                time.sleep(delay)

    def _serve(self, visit: Visit) -> None:
        passes.whole_pass(visit, judge_inbox=self._judge_inbox)
        self._judge_inbox = False
        visit.report.say("Watching for new mail.")
        learned = looked = time.monotonic()
        while True:
            _wait_for_news(visit)
            now = time.monotonic()
            is_round = now - looked >= _ROUND_SECONDS
            looked = now if is_round else looked
            passes.quick_pass(visit, everywhere=is_round)
            patience = _LEARNING_SECONDS if visit.model() else _UNTRAINED_SECONDS
            if now - learned >= patience or _cannot_wait(visit):
                _learn(visit)
                learned = time.monotonic()


def _cannot_wait(visit: Visit) -> bool:
    """Whether the user has corrected the sorting, or a folder was numbered anew."""
    return bool(visit.state.fact("refiled")) or any(
        (folder.wire, place.uid) not in visit.unreadable
        for folder in visit.layout.having(*teaching.LEARNED_ROLES)
        for place in visit.state.due(folder.wire, state.Task.BACKLOG, state.Task.RECOGNISE)
    )


def _learn(visit: Visit) -> None:
    visit.report.problems.clear()  # what is still wrong is named again
    passes.whole_pass(visit)
    if (model := visit.model()) and model.summary.quick_updates:
        teaching.refit(visit)


def _wait_for_news(visit: Visit) -> None:
    if not visit.connection.can("IDLE"):
        time.sleep(_POLL_SECONDS)
    elif not _has_news(visit):
        visit.connection.idle(_ROUND_SECONDS)


def _has_news(visit: Visit) -> bool:
    """Opens the inbox. IDLE would not tell of mail that came while the last pass went on."""
    inbox = visit.layout.inbox
    now = visit.connection.open(inbox)
    surveyed = visit.state.folders().get(inbox.wire)
    # Servers count messages in different ways, so only the numbering is compared.
    numbering = f"{now.validity} {now.next_uid} "
    if has_changed := bool(now.next_uid and surveyed and not surveyed.status.startswith(numbering)):
        time.sleep(_BREATH_SECONDS)
    return has_changed
