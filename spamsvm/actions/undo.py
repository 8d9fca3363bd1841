"""`undo`: takes back the latest `train`, `learn` or `senders` that changed something."""

from datetime import datetime
from typing import NamedTuple

from spamsvm.actions.samples import local_time
from spamsvm.errors import SpamSVMError
from spamsvm.learning.update_models import update_models
from spamsvm.progress import SILENT, Progress
from spamsvm.store.observations import Evidence, PlacedBy
from spamsvm.store.samples import SITE, Sample, Store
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
    rules: int  # for senders, that are as they were again
    # For each id whose lesson it took back: the label that an earlier one gives it, if any.
    untaught: dict[str, str | None]


def _is_own_catch(store: Store, sample: Sample) -> bool:
    seen = store.observations(sample.number)
    return sample.label == "spam" and all(it.placed_by == PlacedBy.FILTER for it in seen)


def undo(
    directory: str,
    *,
    user: str = SITE,
    only_step: int | None = None,
    dry_run: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Undoing:
    with writing(
        directory, user=user, creating=False, dry_run=dry_run, jobs=jobs, progress=progress
    ) as transaction:
        store = transaction.store
        step, later = store.undo_log.next_to_undo()
        if not step:
            raise SpamSVMError("there is nothing to undo; 'spamsvm forget' erases single samples")
        if only_step not in (None, step.step):
            raise SpamSVMError(
                "that can no longer be taken back, since the filter has changed again; "
                "correct it the other way instead"
            )
        added = store.added_after(step.last_number)
        if later:  # what those added stays, but for the filter's catch: that is judged again
            last = later[-1].last_number
            added = [it for it in added if it.number <= last or _is_own_catch(store, it)]
        corrections, taught = store.corrections(), store.corrections(Evidence.TAUGHT)
        for sample in added:
            transaction.remove(sample.number)
        restored = store.undo_log.put_back(step.step)
        rules = store.undo_log.put_back_rules(step.step)
        for each in (step, *later):
            store.undo_log.drop(each.step)
        left = store.corrections()
        undone = dict(corrections.items() - left.items())
        for identity in undone:
            store.set_taken_back(identity, True)
        store.changed = bool(added or restored)
        if user == SITE:
            store.set_settings(step.settings)
            transaction.cache.use_profile(store.settings().vector_basis)
            store.begin_epoch(by_undo=True)
        if (store.changed or not transaction.model) and not dry_run:
            update_models(transaction)
        removed = sum(store.find(sample.id) is None for sample in added)
        moment = local_time(step.time)
        counts = removed, restored, *store.counts(), len(store.undo_log.steps()), rules
        untaught = {each: left.get(each) for each in undone.keys() & taught}
        return Undoing(step.command, moment, *counts, untaught)
