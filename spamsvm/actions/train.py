"""`train`: folders of labelled mail become samples, and the model is fitted anew."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spamsvm.actions.samples import Listed, listed
from spamsvm.errors import MissingClassError, SpamSVMError
from spamsvm.learning.catching_up import refit_all, refit_folders
from spamsvm.learning.evidence.filing import Filing
from spamsvm.learning.evidence.labelled_mail import Batch
from spamsvm.learning.tuning import Trial
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model import readiness
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store.samples import Evidence, Sample
from spamsvm.store.sightings import DUPLICATES, UNDER_BOTH_LABELS, Conflict, Sightings
from spamsvm.store.transaction import Transaction, writing

FORGOTTEN = "forgotten messages"

_MOST_LISTED = 10
_LEAST_SWEEPING = 5  # fewer changes of label are a few moves, whatever their share
_WRAPPED = "wrapped "  # before a cached identity


@dataclass
class Training:
    """What one run of `train` did, or in a dry run would do."""

    added: Counter[str] = field(default_factory=Counter)  # by label
    relabelled: int = 0
    unchanged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    conflicts: list[Conflict] = field(default_factory=list)
    seems_swapped: bool = False  # it relabelled so much that the folders may be mixed up
    filed: int = 0  # messages that are new to their mail folder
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
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Training:
    """With no mail, the model is fitted again even if nothing has changed.

    Without `fitting`, the mail is only stored, and the next writer fits the model.
    """
    with writing(
        directory,
        "train",
        given=settings,
        reset_settings=reset_settings,
        fresh=fresh,
        dry_run=dry_run,
        jobs=jobs,
        progress=progress,
    ) as transaction:
        must_refit = transaction.store.changed or tune or not batches
        progress.start("reading")
        reader = _Reader(transaction)
        for batch in batches:
            reader.read(batch)
        done = reader.settle()
        done.ham, done.spam = transaction.store.counts()
        done.folders = len({filed.folder for filed in transaction.store.filed().values()})
        if fresh and transaction.has_working_model and not (done.ham and done.spam):
            raise MissingClassError(done.ham, done.spam)  # rather than give up a working model
        if dry_run:
            return done
        if done.seems_swapped and not progress.allows(f"{swapping(done, 'would change')}."):
            raise SpamSVMError("nothing was changed")
        model = transaction.model
        is_behind = not model or model.summary.quick_updates or transaction.store.changed
        if fitting:
            _fit(transaction, done, bool(must_refit or is_behind), tune)
        elif transaction.store.changed or transaction.store.refiled:
            transaction.leave_model_behind()
    if done.seems_swapped:
        progress.warn(f"{swapping(done, 'changed')}; 'spamsvm undo' takes it back")
    return done


def require_something_to_use(done: Training, *, is_sorting: bool) -> None:
    """Whoever gave folders to sort into need have no spam."""
    if not (done.ham and done.spam or is_sorting and done.folders > 1):
        raise MissingClassError(done.ham, done.spam)


def swapping(done: Training, verb: str) -> str:
    return f"this {verb} the label of {done.relabelled:,} messages, as if ham and spam were swapped"


def _fit(transaction: Transaction, done: Training, must_refit: bool, tune: bool) -> None:
    if must_refit or not transaction.model:
        summary, done.trials, doubted = refit_all(transaction, tuning=tune)
        done.most_doubted = [listed(transaction.store, each) for each in doubted[:_MOST_LISTED]]
    else:
        summary = transaction.model.summary
        refit_folders(transaction)
    if summary.ham and summary.spam:
        done.doubted, done.expected_spam_caught = summary.doubted, summary.expected_spam_caught
        done.ready, done.outlook = readiness.is_ready(summary), readiness.outlook(summary)
    if summary.different_mailboxes and must_refit:
        transaction.progress.warn(readiness.DIFFERENT_MAILBOXES)


class _Reader:
    """Stores new mail as it comes, and settles the labels once all of it is in."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._store = transaction.store
        self._stored = {sample.id: sample for sample in self._store.samples()}
        self._forgotten = self._store.forgotten()
        self._identities = transaction.cache.identities()
        self._sightings = Sightings()
        self._filing = Filing()
        self._evidence: dict[str, Evidence] = {}  # the best that was seen, by id
        self._new: dict[str, int] = {}  # each number, by id
        self._done = Training()

    def read(self, batch: Batch) -> None:
        transaction, label = self._transaction, batch.label
        if batch.tree:
            self._filing.begin(batch.tree)
        keeps_wrapper = intake.wrapper_rule(label, self._label_of)
        for found, message in intake.prepared(
            self._unknown(batch), self._store.settings(), transaction.jobs, keeps_wrapper
        ):
            cached = _WRAPPED * bool(message.wrapper_id) + message.id
            transaction.cache.put_identity(intake.digest_of(found.raw), cached)
            self._note(batch, message.id, found)
            if not self._is_known(message.id) and self._sightings.is_best_copy(message):
                if message.id in self._new:
                    transaction.remove(self._new[message.id])
                self._new[message.id] = transaction.add(
                    message, label=label, folder_label=label, origin="folder", source=found.source
                )

    def settle(self) -> Training:
        done, moved = self._done, []
        done.skipped[DUPLICATES] = self._sightings.duplicates
        for identity, conflict in self._sightings.take_conflicts().items():
            done.skipped[UNDER_BOTH_LABELS] += 1
            if identity in self._new:
                self._transaction.remove(self._new.pop(identity))
            if identity not in self._stored or self._stored[identity].origin != "correction":
                done.conflicts.append(conflict)
        for label, sources in self._sightings.sources.items():
            for identity, source in sources.items():
                if identity in self._new:
                    done.added[label] += 1
                elif identity not in self._stored:
                    done.skipped[FORGOTTEN] += 1
                elif self._settle_stored(self._stored[identity], label, source):
                    moved.append(self._stored[identity])
        done.relabelled, done.seems_swapped = len(moved), self._is_sweeping(moved)
        if not done.seems_swapped:
            self._weigh(moved)
        done.filed = self._filing.settle(self._store)
        done.skipped = +done.skipped
        return done

    def _unknown(self, batch: Batch) -> Iterator[Found]:
        """Passes on only what must be parsed: in a nightly run, little."""
        for found in batch.mail:
            cached = self._identities and self._identities.get(intake.digest_of(found.raw))
            identity = cached.removeprefix(_WRAPPED) if cached else ""
            # A wrapper that would change a label has to be looked at again.
            is_settled = identity == cached or self._label_of(identity) == batch.label
            if is_settled and self._is_known(identity):
                self._note(batch, identity, found)
            else:
                yield found

    def _is_known(self, identity: str) -> bool:
        return identity in self._stored or identity in self._forgotten

    def _label_of(self, identity: str) -> str | None:
        stored = self._stored.get(identity)
        return self._sightings.label_of(identity) or (stored and stored.label)

    def _note(self, batch: Batch, identity: str, found: Found) -> None:
        self._sightings.note(batch.label, identity, found.source)
        self._evidence[identity] = max(
            batch.weigh(found), self._evidence.get(identity, Evidence.NONE)
        )
        if batch.tree:
            self._filing.note(identity, batch.tree, found.folder)
        self._transaction.progress.advance()

    def _settle_stored(self, sample: Sample, label: str, source: str) -> bool:
        """Returns whether it was relabelled. A folder overrides a correction only after a move."""
        has_moved = sample.folder_label not in (None, label)
        is_relabelled = sample.label != label and (sample.origin == "folder" or has_moved)
        if is_relabelled:
            self._store.relabel(sample.number, label=label, origin="folder", source=source)
        elif sample.label == label:
            self._done.unchanged += 1
        else:
            self._done.skipped["messages that were corrected"] += 1
        if sample.folder_label != label:
            self._store.annotate(sample.number, folder_label=label)
        return is_relabelled

    def _is_sweeping(self, moved: Sequence[Sample]) -> bool:
        """Whether most of one class changed its label, or most of what was seen, both ways."""
        lost = Counter(sample.label for sample in moved)
        had = Counter(sample.label for sample in self._stored.values())
        is_most_of_a_class = any(2 * count > had[label] for label, count in lost.items())
        is_exchange = len(lost) == 2 and len(moved) > self._done.unchanged
        return len(moved) >= _LEAST_SWEEPING and (is_most_of_a_class or is_exchange)

    def _weigh(self, moved: Sequence[Sample]) -> None:
        """Stores the best evidence for each label. Moving a message to the other folder is firm."""
        for sample in moved:
            self._store.annotate(sample.number, evidence=Evidence.FIRM)
        for label, sources in self._sightings.sources.items():
            for identity in sources:
                evidence, stored = self._evidence[identity], self._stored.get(identity)
                if identity in self._new and evidence != Evidence.SOME:
                    self._store.annotate(self._new[identity], evidence=evidence)
                elif stored and stored.label == label and evidence > stored.evidence:
                    self._store.annotate(stored.number, evidence=evidence)
                    self._store.changed |= bool(stored.doubted) or stored.evidence == Evidence.WEAK
