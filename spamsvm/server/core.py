"""What the two protocols share: the model, the memory, judging, learning and the records."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.errors import SettingsError, SpamSVMError
from spamsvm.model.personal import user_name
from spamsvm.server.access import Access, Network
from spamsvm.server.lessons.teacher import Teacher
from spamsvm.server.limits import Limits
from spamsvm.server.metrics import Metrics
from spamsvm.server.net.memory_budget import MemoryBudget
from spamsvm.server.recording import Recorder, Recording
from spamsvm.server.reloading import ServedFilter
from spamsvm.server.scheduler import Scheduler
from spamsvm.store.history import Entry


class Policy(NamedTuple):
    """What the admin has switched on."""

    allow_tell: bool = False
    per_user: bool = False
    history: bool = False
    reject_score: float | None = None
    lesson_spool: str | None = None
    headers: str = "all"  # or "own", which leaves another filter's verdict alone
    trusted_account: Sequence[str] = ()
    allow_tell_from: Sequence[Network] = ()


class Core:
    def __init__(
        self, served: ServedFilter, limits: Limits, policy: Policy, metrics: Metrics
    ) -> None:
        self.served, self.limits, self.policy, self.metrics = served, limits, policy, metrics
        self.access = Access(policy.trusted_account, policy.allow_tell_from)
        self.memory = MemoryBudget()
        self.scheduler = Scheduler()
        # A queue of lessons must leave connections free for scoring.
        self.teacher = Teacher(served, max(1, limits.connections // 2))
        self.recorder = Recorder(served.directory, metrics)

    def filter_of(self, users: Sequence[str]) -> str:
        """Returns whose filter judges mail for these users: the only one's, or else the site's."""
        return users[0] if self.policy.per_user and len(users) == 1 else ""

    def recording_of(self, raw: bytes) -> Recording | None:
        return self.recorder.recording_of(raw) if self.policy.history else None

    def note(
        self, protocol: str, verdict: str, entry: Entry | None, users: Sequence[str], start: float
    ) -> None:
        """Counts and records a verdict on a message that had arrived at `start`."""
        self.metrics.verdict(protocol, verdict, time.perf_counter() - start)
        if self.policy.history:
            self.recorder.record(entry, users)

    def note_failure(self, error: SpamSVMError) -> None:
        """Counts and records that a message got no verdict."""
        self.metrics.error("no verdict")
        if self.policy.history:
            self.recorder.record_failure(str(error))

    def abort(self) -> None:
        """Makes all work that is still in hand fail at once."""
        self.teacher.close()
        self.scheduler.close()


def user_in(written: bytes) -> str:
    """Returns the user that a client named, or "" if that is no name."""
    try:
        return user_name(written.decode(errors="replace"))
    except SettingsError:
        return ""
