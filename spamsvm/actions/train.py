"""`train`: folders of labelled mail become samples, and the model is fitted anew."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from spamsvm.actions.samples import Listed, listed
from spamsvm.errors import MissingClassError, ModelError
from spamsvm.learning.evidence.batch import Batch, with_profile_guessed
from spamsvm.learning.evidence.bulk_change_guard import Change
from spamsvm.learning.evidence.ingest import Ingest, Intake
from spamsvm.learning.tuning import Trial
from spamsvm.learning.update_models import refit_all, update_models
from spamsvm.model import readiness
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.transaction import Transaction, writing

_MOST_LISTED = 10


@dataclass
class Training(Intake):
    """What one run of `train` did, or in a dry run would do."""

    ham: int = 0  # among the samples afterwards
    spam: int = 0
    folders: int = 0  # that mail can be sorted into
    doubted: int = 0  # samples that look mislabelled, and are left out of the fit
    most_doubted: Sequence[Listed] = ()
    trials: Sequence[Trial] = ()
    ready: bool = False
    expected_spam_caught: float | None = None
    outlook: str = ""  # the last two, and what would help most, in plain words


def train(
    directory: str,
    batches: Sequence[Batch],
    settings: Mapping[str, Any],
    *,
    reset_settings: bool = False,
    fresh: bool = False,
    tune: bool = False,
    dry_run: bool = False,
    fitting: bool = True,
    confirmed: bool = False,
    step: str = "train",
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Training:
    """With no mail, the model is fitted again even if nothing has changed.

    Without `fitting`, the mail is only stored, and the next writer fits the model. Unless it is
    `confirmed`, a bulk change is not made, and a folder that looks like Junk is not learned.
    `step` names it for `undo`.
    """
    done = Training()
    with writing(
        directory,
        step,
        given=settings,
        reset_settings=reset_settings,
        fresh=fresh,
        dry_run=dry_run,
        jobs=jobs,
        progress=progress,
    ) as transaction:
        store = transaction.store
        must_refit = store.changed or not batches
        progress.start("reading")
        if not any(store.counts()):
            batches, guess = with_profile_guessed(batches)
            transaction.use_profile(guess)
        ingest = Ingest(transaction, done, holds_folders=not (confirmed or fresh))
        for batch in batches:
            ingest.read(batch)
        ingest.settle()
        (done.ham, done.spam), done.folders = store.counts(), store.folder_count()
        if fresh and transaction.has_working_model and not (done.ham and done.spam):
            raise MissingClassError(done.ham, done.spam)  # rather than give up a working model
        if dry_run:
            return done
        if not confirmed:
            ingest.relabelling.require_yes_if_bulk(swapping(done, "would change"), progress)
        if fresh and not confirmed:
            _ask_before_losing_most(store, progress)
        changed = None if must_refit or fresh else ingest.changed
        del ingest  # the fit needs its room
        if fitting:
            _fit(transaction, done, changed, tune)
        elif store.changed or store.refiled:
            transaction.leave_model_behind()
    if done.seems_swapped:
        progress.warn(f"{swapping(done, 'changed')}; 'spamsvm undo' takes it back")
    return done


def require_something_to_use(done: Training) -> None:
    """Good mail alone is enough for warnings and for sorting, but spam alone is of no use."""
    if not done.ham:
        raise MissingClassError(done.ham, done.spam)


def holding(folder: str, count: int) -> str:
    return (
        f"the folder {folder} looks like spam, so its {count:,} new messages were not learned; "
        "if it is, name it with --spam or --exclude, and if it is good mail, add --yes"
    )


def swapping(done: Training, verb: str) -> str:
    return f"this {verb} the label of {done.relabelled:,} messages, as if ham and spam were swapped"


def _ask_before_losing_most(store: Store, progress: Progress) -> None:
    """Starting over on the wrong folders, or on a part of them, is a bulk change too."""
    earlier = []
    with suppress(ModelError), read_samples(store.directory) as before:
        earlier = before.samples()
    kept = {(sample.id, sample.label) for sample in store.samples()}
    had = Counter(sample.label for sample in earlier)
    lost = Counter(it.label for it in earlier if (it.id, it.label) not in kept)
    Change(lost, had).require_yes_if_bulk("starting over would drop or relabel {}", progress)


def _fit(
    transaction: Transaction, done: Training, changed: Collection[int] | None, tune: bool
) -> None:
    """`changed` holds the numbers of the samples that did, or is None if all must be fitted."""
    if changed is not None and transaction.store.changed and not transaction.removed_vectors:
        changed = changed or None  # such as the way in which the mail is read
    refit = refit_all(transaction, tuning=True) if tune else update_models(transaction, changed)
    if refit:
        summary, done.trials, doubted = refit
        done.most_doubted = [listed(transaction.store, each) for each in doubted[:_MOST_LISTED]]
    elif model := transaction.next_model():
        summary = model.summary
    if summary.ham:
        done.doubted, done.expected_spam_caught = summary.doubted, summary.expected_spam_caught
        done.ready, done.outlook = readiness.is_ready(summary), readiness.outlook(summary)
    if summary.different_mailboxes and refit:
        transaction.progress.warn(readiness.DIFFERENT_MAILBOXES)
