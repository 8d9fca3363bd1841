"""Adds what one look at a mailbox or an account saw to the samples, and gives each its label."""

import os
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spamsvm.features.matrix import unpack
from spamsvm.learning.evidence.batch import Batch, Sighting
from spamsvm.learning.evidence.bulk_change_guard import Change, looks_like_junk
from spamsvm.learning.evidence.filing import Filing
from spamsvm.learning.evidence.habits import regular_address
from spamsvm.learning.evidence.records import Records
from spamsvm.mail.arrival import delivery_of
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.sender import header_of
from spamsvm.mail.wrapper import unwrapped
from spamsvm.store import intake
from spamsvm.store.automatic_rules import RuleChange, follow_decisions
from spamsvm.store.observations import (
    Label,
    Observation,
    Relationship,
    Strength,
    extended,
    is_contradictory,
    label_of,
    resolve,
)
from spamsvm.store.samples import Record, Sample
from spamsvm.store.senders import SentMail
from spamsvm.store.transaction import Transaction
from spamsvm.text import readable
from spamsvm.workers import batched

FORGOTTEN = "forgotten messages"
DUPLICATES = "duplicates"
UNDER_BOTH_LABELS = "messages under both labels"
_OTHER_COPIES = "other copies of messages that you have dealt with"
_CORRECTED = "messages that were corrected"
_HELD = "messages in folders that look like spam"
_NEVER_LEARNED = "digests and test messages"
_WRAPPED = "wrapped "  # before a cached identity


class Conflict(NamedTuple):
    """One message that was found under both labels."""

    ham_source: str
    spam_source: str

    def advice(self) -> str:
        if os.path.realpath(self.ham_source) == os.path.realpath(self.spam_source):
            return f"{self.ham_source} is named under both labels; name it under one of them"
        return (
            f"{self.ham_source} is under both labels, also as {self.spam_source}; "
            "say which it is with 'spamsvm learn ham' or 'spamsvm learn spam'"
        )


@dataclass
class Intake:
    """What became of the mail."""

    added: Counter[str] = field(default_factory=Counter)  # by label
    relabelled: int = 0
    unchanged: int = 0
    withdrawn: int = 0  # samples that have lost their evidence, as by being thrown away
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    conflicts: list[Conflict] = field(default_factory=list)
    held: dict[str, int] = field(default_factory=dict)  # new mail, by folder that looks like spam
    seems_swapped: bool = False  # it relabelled so much that the folders may be mixed up
    filed: int = 0  # messages that are new to their mail folder
    rules: list[RuleChange] = field(default_factory=list)


class _Place(NamedTuple):
    seen: Observation
    label: Label | None  # that it gives the message by itself
    source: str


def _is_in_trash(places: Sequence[_Place]) -> bool:
    return bool(places) and places[0].seen.role == Role.TRASH


class _Copy(NamedTuple):
    """One of the copies of a new message."""

    message: intake.Prepared
    record: Record
    own_folder: Sequence[str]  # if it is filed in one of the user's
    # The lowest is stored. Copies can differ in their route, and their order must not decide.
    rank: tuple[bool, int]

    def size(self) -> int:
        return len(self.message.packed)


class Ingest:
    """New mail is stored as it comes, to spare memory. Labels are settled once all of it is in."""

    def __init__(self, transaction: Transaction, done: Intake, *, holds_folders: bool) -> None:
        self._transaction, self._store, self._done = transaction, transaction.store, done
        self._records = Records(transaction)
        self._stored = self._records.samples
        self._forgotten = self._store.forgotten()
        self._forgotten_before = self._store.fact("forgotten before") or 0
        self._identities = transaction.cache.identities()
        self._time = round(time.time(), 3)
        self._places: dict[str, list[_Place]] = defaultdict(list)  # by id
        self._new: dict[str, tuple[int, tuple[bool, int]]] = {}  # the number and the copy's rank
        self._complete: set[int] = set()  # the mailboxes of which all mail was seen
        self._filing = Filing()
        self._model = transaction.model if holds_folders else None
        self._verdicts: dict[str, dict[str, str]] = defaultdict(dict)  # by folder, then new id
        self.changed: set[int] = set()  # the numbers of the samples that the model must take in
        self.relabelling = Change({}, {})

    def read(self, batch: Batch) -> None:
        if batch.tree:
            self._filing.begin(batch.tree)
        for copies in batched(self._copies(batch), _Copy.size):
            self._store_copies(copies)
        if batch.tree and batch.is_complete():
            self._complete.add(batch.tree.checksum)

    def settle(self) -> None:
        done, records = self._done, self._records
        self._identities.clear()  # all mail is in, and settling needs the room
        self._hold_folders()
        looks: dict[str, list[Observation]] = {}
        new, decided = [], []
        for each, places in self._places.items():
            labelled = [place for place in places if place.label]
            if len(labelled) > 1:
                done.skipped[DUPLICATES] += len(labelled) - len({it.seen.side for it in labelled})
            if len(labelled) > 1 and is_contradictory([place.seen for place in labelled]):
                self._leave_out(each, labelled)
            elif each in self._new:
                new.append(each)
            elif each in self._stored:
                looks[each] = [place.seen for place in places]
            elif labelled:
                done.skipped[FORGOTTEN] += 1
        # Whether mail in the Trash counts depends on what has become of its sender's other mail.
        in_trash = {each for each in new if _is_in_trash(self._places[each])}
        decided += self._settle_all_new(each for each in new if each not in in_trash)
        for each, seen in records.vanished(self._complete, self._places.keys(), self._time):
            looks.setdefault(each, []).append(seen)
        lost: Counter[str] = Counter()
        for sample, observations, label in records.resolved(looks):
            if self._settle_stored(sample, observations, label):
                lost[sample.label] += 1
            is_known = label and label.label == sample.label and sample.strength == Strength.FIRM
            if label and label.is_firm and not is_known:
                decided.append(sample.number)
        decided += self._settle_all_new(each for each in new if each in in_trash)
        done.relabelled = lost.total()
        had = Counter(sample.label for sample in self._stored.values())
        self.relabelling = Change(lost, had, done.relabelled + done.unchanged)
        done.seems_swapped = self.relabelling.is_bulk
        if not done.seems_swapped:
            done.rules = follow_decisions(self._store, decided, self._transaction.model)
        self.changed |= {number for number, _ in self._new.values()}
        done.filed = self._filing.settle(self._store)
        done.skipped = +done.skipped

    def _copies(self, batch: Batch) -> Iterator[_Copy]:
        """Yields the mail that was not among the samples, once it is tokenised."""
        waiting: deque[tuple[Sighting, Label]] = deque()
        for found, message in self._transaction.prepared(
            self._to_be_tokenised(batch, waiting),
            intake.wrapper_rule(batch.label, self._label_so_far),
        ):
            sighting, label = waiting.popleft()
            if message.is_exempt:
                self._done.skipped[_NEVER_LEARNED] += 1
                continue
            self._cache(found, message.delivery, _WRAPPED * bool(message.wrapper_id) + message.id)
            seen = self._note(batch, sighting, label, message.id, message.delivery).seen
            if message.id in self._stored or message.id in self._forgotten:
                continue
            if message.arrived < self._forgotten_before:
                self._store.mark_forgotten(message.id)
                self._forgotten.add(message.id)
                continue
            folder = found.folder if batch.tree and seen.role == Role.OWN else ()
            rank = not label.is_firm, message.rank
            yield _Copy(message, Record([seen], label, found.source), folder, rank)

    def _to_be_tokenised(
        self, batch: Batch, waiting: deque[tuple[Sighting, Label]]
    ) -> Iterator[Found]:
        """Notes each sighting, and passes on what must be tokenised: on most nights, little."""
        for sighting in batch.mail:
            found, seen = sighting.found, sighting.seen
            if seen.role == Role.SENT:
                self._store.senders.note_sent([SentMail.of(header_of(found.raw))])
                continue
            label = label_of(seen)
            known, delivery = self._recognise(sighting, batch.label, must=not label)
            if known in self._stored or known in self._forgotten:
                self._note(batch, sighting, label, known, delivery)
            elif not (label := label or self._label_in_trash(sighting)):
                self._note(batch, sighting, None, known, delivery)
            elif found.raw:
                waiting.append((sighting, label))
                yield found

    def _recognise(self, sighting: Sighting, side: str, *, must: bool) -> tuple[str, int | None]:
        """Returns the message's identity and delivery, or no identity if that needs parsing."""
        found = sighting.found
        if sighting.id:
            return sighting.id, sighting.seen.delivery
        if cached := self._identities and self._identities.get(intake.digest_of(found.raw)):
            delivery, _, wrapped = cached.partition(" ")
            known = wrapped.removeprefix(_WRAPPED)
            # A wrapper that would change a label has to be looked at again.
            if must or known == wrapped or self._label_so_far(known) == side:
                return known, int(delivery)
        if not must:
            return "", None
        known, checksum = identity(unwrapped(found.raw)), delivery_of(header_of(found.raw))
        self._cache(found, checksum, _WRAPPED + known)  # for all that was checked, it may be
        return known, checksum

    def _cache(self, found: Found, delivery: int, known: str) -> None:
        self._transaction.cache.put_identity(intake.digest_of(found.raw), f"{delivery} {known}")

    def _label_so_far(self, known: str) -> str | None:
        labels = (place.label.label for place in self._places.get(known, ()) if place.label)
        stored = self._stored.get(known)
        return next(labels, stored and stored.label)

    def _label_in_trash(self, sighting: Sighting) -> Label | None:
        """Many people delete what they have read, often before anyone has looked at their inbox."""
        found, seen = sighting.found, sighting.seen
        if (
            seen.role != Role.TRASH
            or not found.raw
            or not resolve([seen], Relationship.CORRESPONDENT)
        ):
            return None
        return resolve([seen], self._records.relationship(regular_address(header_of(found.raw))))

    def _note(
        self,
        batch: Batch,
        sighting: Sighting,
        label: Label | None,
        known: str,
        delivery: int | None,
    ) -> _Place:
        self._transaction.progress.advance()
        place = _Place(
            Observation(*sighting.seen[:-2], delivery, self._time), label, sighting.found.source
        )
        stored = self._stored.get(known)
        self._places[stored.id if stored else known].append(place)  # which spares a copy of the id
        if batch.tree and label and place.seen.role != Role.TRASH:
            self._filing.note(known, batch.tree, sighting.found.folder)
        return place

    def _store_copies(self, copies: Sequence[_Copy]) -> None:
        best: dict[str, _Copy] = {}
        for copy in copies:
            each = copy.message.id
            if each in best:
                if best[each].rank <= copy.rank:
                    continue
            elif earlier := self._new.get(each):
                if earlier[1] <= copy.rank:
                    continue
                self._transaction.remove(earlier[0])
            best[each] = copy
        numbers = self._transaction.add_all([(it.message, it.record) for it in best.values()])
        for number, copy in zip(numbers, best.values(), strict=True):
            self._new[copy.message.id] = number, copy.rank
            if self._model and copy.own_folder:
                (score,) = self._model.scores_of([unpack(copy.message.packed_vector)])
                verdict = self._model.calibration.verdict(score)
                self._verdicts[readable("/".join(copy.own_folder))][copy.message.id] = verdict

    def _hold_folders(self) -> None:
        """Leaves out the new mail of a folder that looks like Junk, unless it was answered."""
        for folder, verdicts in self._verdicts.items():
            for each in verdicts if looks_like_junk(verdicts.values()) else ():
                places = self._places[each]
                if not any(place.label and place.label.is_firm for place in places):
                    self._places[each] = [place for place in places if place.seen.side == "spam"]
                    self._done.held[folder] = self._done.held.get(folder, 0) + 1
                    self._done.skipped[_HELD] += 1

    def _leave_out(self, known: str, places: Sequence[_Place]) -> None:
        self._done.skipped[UNDER_BOTH_LABELS] += 1
        if known in self._new:
            self._transaction.remove(self._new.pop(known)[0])
        if known not in self._stored or self._stored[known].origin != "correction":
            sources = {place.seen.side: place.source for place in reversed(places)}
            self._done.conflicts.append(Conflict(sources["ham"], sources["spam"]))

    def _settle_all_new(self, ids: Iterable[str]) -> list[int]:
        """Returns the numbers of those that the user has decided on."""
        labels = ((each, self._settle_new(each, self._places[each])) for each in ids)
        return [self._new[each][0] for each, label in labels if label and label.is_firm]

    def _settle_new(self, known: str, places: Sequence[_Place]) -> Label | None:
        number = self._new[known][0]
        if len(places) == 1 and not self._done.held and not _is_in_trash(places):
            label = places[0].label
        else:
            observations = extended([], [place.seen for place in places]) if places else []
            if label := self._records.resolve(number, observations):
                self._store.relabel(number, Record(observations, label, self._source(known, label)))
                if any(place.label and place.seen.side != label.label for place in places):
                    self._done.skipped[_OTHER_COPIES] += 1
        if label:
            self._done.added[label.label] += 1
        else:
            self._transaction.remove(self._new.pop(known)[0])
        return label

    def _settle_stored(
        self, sample: Sample, observations: Sequence[Observation], label: Label | None
    ) -> bool:
        """Returns whether it has changed sides."""
        done, store, places = self._done, self._store, self._places.get(sample.id, ())
        if label is None:
            self._transaction.withdraw(sample.number)
            done.withdrawn += 1
            return False
        if (label.label, label.origin) != (sample.label, sample.origin):
            store.relabel(
                sample.number, Record(observations, label, self._source(sample.id, label))
            )
            self.changed.add(sample.number)
        elif (label.evidence, label.strength) != (sample.evidence, sample.strength):
            store.annotate(sample.number, evidence=label.evidence, strength=label.strength)
            # More strength matters to a sample that was left out, or had little weight.
            is_held_back = sample.doubted or sample.strength == Strength.WEAK
            if is_held_back and label.strength != sample.strength:
                store.changed = True
                self.changed.add(sample.number)
        if label.label != sample.label:
            return True
        if sides := {place.seen.side for place in places if place.label}:
            done.unchanged += label.label in sides
            if sides != {label.label}:
                done.skipped[_CORRECTED if label.is_correction else _OTHER_COPIES] += 1
        return False

    def _source(self, known: str, label: Label) -> str:
        places = self._places[known]
        return next((it for it in places if it.seen.side == label.label), places[0]).source
