"""`undo`: takes back the latest `train` or `learn` that changed something."""

from datetime import datetime
from typing import NamedTuple

from spamsvm.actions.samples import local_time
from spamsvm.errors import SpamSVMError
from spamsvm.learning.catching_up import refit_changed
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import SITE
from spamsvm.store.transaction import writing


class Undoing(NamedTuple):
    """What `undo` took back."""

    command: str
    time: datetime
    removed: int  # samples that the step had added
    restored: int  # samples that it had changed or removed
    ham: int  # among the samples afterwards
    spam: int
    steps_left: int


def undo(
    directory: str,
    *,
    user: str = SITE,
    dry_run: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Undoing:
    with writing(
        directory, user=user, creating=False, dry_run=dry_run, jobs=jobs, progress=progress
    ) as transaction:
        store = transaction.store
        if not (steps := store.undo_log.steps()):
            raise SpamSVMError("there is nothing to undo; 'spamsvm forget' erases single samples")
        step, *earlier = steps
        added = store.added_after(step.last_number)
        for sample in added:
            transaction.remove(sample.number)
        restored = store.undo_log.put_back(step.step)
        store.undo_log.drop(step.step)
        store.changed = True
        if user == SITE:
            store.set_settings(step.settings)
            transaction.cache.read_as(store.settings().reading)
        if not dry_run:
            refit_changed(transaction)
        removed = sum(store.find(sample.id) is None for sample in added)
        moment = local_time(step.time)
        return Undoing(step.command, moment, removed, restored, *store.counts(), len(earlier))
