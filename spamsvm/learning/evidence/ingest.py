"""Stores the mail of batches as it comes, and settles the labels once all of it is in."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from spamsvm.decision.exemptions import is_never_learned
from spamsvm.features.matrix import unpack
from spamsvm.learning.evidence.batch import Batch
from spamsvm.learning.evidence.bulk_change_guard import is_sweeping, looks_like_junk
from spamsvm.learning.evidence.filing import Filing
from spamsvm.mail.arrival import route_of
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.sender import header_of
from spamsvm.store import intake
from spamsvm.store.automatic_rules import RuleChange, follow_decisions
from spamsvm.store.samples import Evidence, Sample
from spamsvm.store.sightings import DUPLICATES, UNDER_BOTH_LABELS, Conflict, Sightings
from spamsvm.store.transaction import Transaction
from spamsvm.text import readable

FORGOTTEN = "forgotten messages"
_OTHER_COPIES = "other copies of messages that you have dealt with"
_HELD = "messages in folders that look like spam"
_WRAPPED = "wrapped "  # before a cached identity


@dataclass
class Intake:
    """What became of the mail."""

    added: Counter[str] = field(default_factory=Counter)  # by label
    relabelled: int = 0
    unchanged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    conflicts: list[Conflict] = field(default_factory=list)
    held: dict[str, int] = field(
        default_factory=dict
    )  # new messages, by folder that looks like spam
    seems_swapped: bool = False  # it relabelled so much that the folders may be mixed up
    filed: int = 0  # messages that are new to their mail folder
    rules: list[RuleChange] = field(default_factory=list)


class Reader:
    def __init__(self, transaction: Transaction, done: Intake, *, holds_folders: bool) -> None:
        self._transaction, self._done = transaction, done
        self._store = transaction.store
        self._stored = {sample.id: sample for sample in self._store.samples()}
        self._forgotten = self._store.forgotten()
        self._forgotten_before = self._store.fact("forgotten before") or 0
        self._identities = transaction.cache.identities()
        self.taught: set[int] = set()  # the numbers of the new and the changed samples
        self._sightings = Sightings()
        self._filing = Filing()
        self._evidence: dict[str, dict[str, Evidence]] = {"ham": {}, "spam": {}}  # the best, by id
        self._new: dict[str, int] = {}  # each number, by id
        self._model = transaction.model if holds_folders else None
        self._verdicts: dict[str, dict[str, str]] = defaultdict(dict)  # by folder, then new id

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
            if message.arrived < self._forgotten_before and message.id not in self._stored:
                self._store.mark_forgotten(message.id)
                self._forgotten.add(message.id)
            is_firm = self._note(batch, message.id, found) is Evidence.FIRM
            if not self._is_known(message.id) and self._sightings.is_best_copy(message, is_firm):
                self._add(batch, message, found)
        self._store.senders.note_sent(batch.sent)

    def settle(self) -> None:
        done, moved = self._done, []
        done.skipped[DUPLICATES] = self._sightings.duplicates
        self._hold_folders()
        self._settle_conflicts()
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
            done.rules = follow_decisions(self._store, self._weigh(moved))
        self.taught |= {*self._new.values(), *(sample.number for sample in moved)}
        done.filed = self._filing.settle(self._store)
        done.skipped = +done.skipped

    def _unknown(self, batch: Batch) -> Iterator[Found]:
        """Passes on only what must be parsed: in a nightly run, little."""
        for found in batch.mail:
            cached = self._identities and self._identities.get(intake.digest_of(found.raw))
            identity = cached.removeprefix(_WRAPPED) if cached else ""
            # A wrapper that would change a label has to be looked at again.
            is_settled = identity == cached or self._label_of(identity) == batch.label
            if is_settled and self._is_known(identity):
                self._note(batch, identity, found)
            elif is_never_learned(found.raw, self._store.directory):
                self._done.skipped["digests and test messages"] += 1
            else:
                yield found

    def _is_known(self, identity: str) -> bool:
        return identity in self._stored or identity in self._forgotten

    def _label_of(self, identity: str) -> str | None:
        stored = self._stored.get(identity)
        return self._sightings.label_of(identity) or (stored and stored.label)

    def _note(self, batch: Batch, identity: str, found: Found) -> Evidence:
        self._transaction.progress.advance()
        evidence, best = batch.weigh(found), self._evidence[batch.label]
        stored = self._stored.get(identity)
        if stored and stored.label != batch.label and self._is_other_copy(stored, found, evidence):
            self._done.skipped[_OTHER_COPIES] += 1
            return Evidence.NONE
        self._sightings.note(batch.label, identity, found.source)
        best[identity] = max(evidence, best.get(identity, Evidence.NONE))
        if batch.tree:
            self._filing.note(identity, batch.tree, found.folder)
        return evidence

    def _is_other_copy(self, stored: Sample, found: Found, evidence: Evidence) -> bool:
        """Where a second delivery lands says nothing against what the user did with the first."""
        is_decided = stored.origin == "correction" or stored.evidence == Evidence.FIRM
        if not is_decided or evidence is Evidence.FIRM:
            return False
        first = intake.stored_header(self._store, stored.number)
        return route_of(first) != route_of(header_of(found.raw))

    def _add(self, batch: Batch, message: intake.Prepared, found: Found) -> None:
        if message.id in self._new:
            self._transaction.remove(self._new[message.id])
        self._new[message.id] = self._transaction.add(
            message,
            label=batch.label,
            folder_label=batch.label,
            origin="folder",
            source=found.source,
        )
        if self._model and batch.tree and found.folder:
            (score,) = self._model.scores_of([unpack(message.packed_vector)])
            verdict = self._model.calibration.verdict(score)
            self._verdicts[readable("/".join(found.folder))][message.id] = verdict

    def _hold_folders(self) -> None:
        for folder, verdicts in self._verdicts.items():
            if looks_like_junk(verdicts.values()):
                ham = self._sightings.sources["ham"]
                held = [
                    it for it in verdicts if it in ham and self._evidence["ham"][it] < Evidence.FIRM
                ]
                for identity in held:
                    del ham[identity]
                    self._keep_only_as(identity, self._sightings.label_of(identity))
                if held:
                    self._done.held[folder] = len(held)
                    self._done.skipped[_HELD] += len(held)

    def _settle_conflicts(self) -> None:
        """What the user did with one copy decides. Otherwise a new message is left out."""
        for identity, conflict in self._sightings.take_conflicts().items():
            firm = [it for it, best in self._evidence.items() if best[identity] is Evidence.FIRM]
            if len(firm) == 1 and not conflict.is_one_file:
                self._sightings.note(firm[0], identity, conflict[firm[0] == "spam"])
                self._keep_only_as(identity, firm[0])
                self._done.skipped[_OTHER_COPIES] += 1
                continue
            self._done.skipped[UNDER_BOTH_LABELS] += 1
            self._keep_only_as(identity, None)
            if identity not in self._stored or self._stored[identity].origin != "correction":
                self._done.conflicts.append(conflict)

    def _keep_only_as(self, identity: str, label: str | None) -> None:
        """Gives a new sample this label, or with none takes it out again."""
        if identity in self._new and label:
            source = self._sightings.sources[label][identity]
            self._store.relabel(self._new[identity], label=label, folder_label=label, source=source)
        elif identity in self._new:
            self._transaction.remove(self._new.pop(identity))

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
        is_exchange = len(lost) == 2 and is_sweeping(len(moved), len(moved) + self._done.unchanged)
        return is_exchange or any(is_sweeping(count, had[label]) for label, count in lost.items())

    def _weigh(self, moved: Sequence[Sample]) -> list[int]:
        """Stores the best evidence for each label, and returns the samples that are newly firm.

        Moving a message to the other folder is firm.
        """
        firm = [sample.number for sample in moved]
        for number in firm:
            self._store.annotate(number, evidence=Evidence.FIRM)
        for label, sources in self._sightings.sources.items():
            for identity in sources:
                evidence, stored = self._evidence[label][identity], self._stored.get(identity)
                if identity in self._new and evidence != Evidence.SOME:
                    number = self._new[identity]
                elif stored and stored.is_only_pinned:
                    continue
                elif stored and stored.label == label and evidence > stored.evidence:
                    number = stored.number
                    self._store.changed |= bool(stored.doubted) or stored.evidence == Evidence.WEAK
                else:
                    continue
                self._store.annotate(number, evidence=evidence)
                self.taught.add(number)
                is_news = not (stored and stored.origin == "correction")
                firm += [number] * (evidence is Evidence.FIRM and is_news)
        return firm
