"""The stored samples' observations, and what `resolve` needs to know beyond one message."""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence

from spamsvm.learning.evidence.bulk_change_guard import Change
from spamsvm.mail.arrival import delivery_of
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.store.intake import stored_header
from spamsvm.store.observations import (
    KEPT_SECONDS,
    PASSIVE,
    Label,
    Observation,
    Relationship,
    encode,
    extended,
    resolve,
)
from spamsvm.store.samples import Sample
from spamsvm.store.transaction import Transaction

_KEPT_TO_BE_KNOWN = 2  # messages that were only read; one may be spam that is not yet deleted

Resolved = tuple[Sample, Sequence[Observation], Label | None]  # no observations if none is new


class Records:
    def __init__(self, transaction: Transaction) -> None:
        self._store = transaction.store
        self.samples = {sample.id: sample for sample in self._store.samples()}  # as they were
        self._extended: dict[int, Sequence[Observation]] = {}  # by number, once they have changed
        self._relationship: dict[str, Relationship] = {}

    def vanished(
        self, mailboxes: Collection[int], seen: Container[str], now: float
    ) -> Iterator[tuple[str, Observation]]:
        """Yields an observation for each message that was only read, and has left its mailbox."""
        for sample in self._store.learned_since(now - KEPT_SECONDS) if mailboxes else ():
            if sample.evidence in PASSIVE and sample.id not in seen and sample.id in self.samples:
                latest = {each.delivery: each for each in self._observations(sample.number)}
                for last in latest.values():
                    if last.mailbox in mailboxes and last.role != Role.TRASH:
                        gone = Observation(Role.TRASH, mailbox=last.mailbox, time=now)
                        yield sample.id, gone._replace(delivery=last.delivery)

    def resolved(self, looks: Mapping[str, Sequence[Observation]]) -> list[Resolved]:
        """Stores what is news in each sample's look, and returns the labels that follow."""
        found = self._try(looks)
        lost = Counter(sample.label for sample, _, label in found if label is None)
        if Change(lost, Counter(sample.label for sample in self.samples.values())).is_bulk:
            # Whoever deletes or archives most of their mail says nothing of any one message.
            found = self._try({each: list(map(_as_cleanup, it)) for each, it in looks.items()})
        for sample, observations, label in found:
            if observations and label != sample.resolved:  # `undo` must take both back together
                self._store.undo_log.before_change(sample.number)
        for number, observations in self._extended.items():
            self._store.annotate(number, observations=encode(observations))
        return found

    def resolve(self, number: int, observations: Sequence[Observation]) -> Label | None:
        if not _was_in_trash(observations):
            return resolve(observations)
        return resolve(observations, self.relationship(self._store.senders.author(number).address))

    def relationship(self, address: str) -> Relationship:
        if address not in self._relationship:
            self._relationship[address] = self._work_out_relationship(address)
        return self._relationship[address]

    def _try(self, looks: Mapping[str, Sequence[Observation]]) -> list[Resolved]:
        self._extended.clear()
        self._relationship.clear()
        found: dict[int, Resolved] = {}
        changed = {}
        for identity, look in looks.items():
            sample = self.samples[identity]
            stored = self._store.observations(sample.number)
            known, look = (self._with_deliveries(sample, each) for each in (stored, look))
            observations = extended(known, look)
            if observations is stored:
                found[sample.number] = sample, (), sample.resolved
            else:
                self._extended[sample.number], changed[sample.number] = observations, sample
        changed |= self._thrown_away_before(changed)
        for number, sample in changed.items():
            observations = self._observations(number)
            found[number] = sample, observations, self.resolve(number, observations)
        return list(found.values())

    def _thrown_away_before(self, changed: Mapping[int, Sample]) -> dict[int, Sample]:
        """A sender whose last kept mail is thrown away becomes a stranger, for earlier mail too."""
        senders = self._store.senders
        in_trash = (number for number in changed if _was_in_trash(self._extended[number]))
        addresses = {senders.author(number).address for number in in_trash} - {""}
        strangers = (it for it in addresses if self.relationship(it) is Relationship.STRANGER)
        numbers = {past.number for address in strangers for past in senders.mail_from(address)}
        found = filter(None, map(self._store.numbered, numbers))
        samples = (it for it in found if it.id in self.samples)  # and so not new
        return {it.number: it for it in samples if _was_in_trash(self._observations(it.number))}

    def _work_out_relationship(self, address: str) -> Relationship:
        senders = self._store.senders
        if not address or senders.is_own(address):  # spam often claims to be from its recipient
            return Relationship.STRANGER
        is_allowed = any(rule.rule == "allow" for rule in senders.rules(address))
        if is_allowed or senders.is_correspondent(address):
            return Relationship.CORRESPONDENT
        only_read = 0
        for past in reversed(senders.mail_from(address)):
            if label := resolve(self._observations(past.number)):
                if label.label == "spam" and label.is_firm:
                    break
                only_read += label.evidence in PASSIVE
                is_kept = label.label == "ham" and label.evidence not in PASSIVE
                if is_kept or only_read >= _KEPT_TO_BE_KNOWN:
                    return Relationship.KNOWN
        return Relationship.STRANGER

    def _observations(self, number: int) -> Sequence[Observation]:
        return self._extended.get(number) or self._store.observations(number)

    def _with_deliveries(
        self, sample: Sample, seen: Sequence[Observation]
    ) -> Sequence[Observation]:
        """Earlier releases noted no delivery. The stored copy's header tells which it was."""
        if all(each.delivery is not None for each in seen):
            return seen
        own = delivery_of(stored_header(self._store, sample.number))
        return [each._replace(delivery=own) if each.delivery is None else each for each in seen]


def _was_in_trash(observations: Sequence[Observation]) -> bool:
    return any(seen.role == Role.TRASH for seen in observations)


def _as_cleanup(seen: Observation) -> Observation:
    return seen._replace(is_cleanup=True) if seen.role == Role.TRASH else seen
