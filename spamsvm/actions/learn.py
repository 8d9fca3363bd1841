"""`learn`: corrections, which are in effect on return."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spamsvm.decision.authors import Author
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.learning.evidence.bulk_change_guard import Change
from spamsvm.learning.update_models import update_models
from spamsvm.mail import forwarded
from spamsvm.mail.contents import contents_of
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.model import Model
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store.automatic_rules import RuleChange, follow_decisions
from spamsvm.store.observations import Observation, PlacedBy, Strength, extended, resolve
from spamsvm.store.samples import SITE, Record, Sample
from spamsvm.store.transaction import Transaction, writing

_ROLES = {"ham": Role.INBOX, "spam": Role.JUNK}
_LONGEST_NOTE = 200  # bytes; a cover with more text may be a pitch of its own


class Learning(NamedTuple):
    """What `learn` did."""

    # For each message in turn: "added", "relabelled", "unchanged", or "confirmed" if it had that
    # label from a folder and is now a correction.
    outcomes: list[str]
    ham: int  # among the site's samples afterwards
    spam: int
    alone: int = 0  # corrections that hold, but will not carry their look-alikes along
    rules: Sequence[RuleChange] = ()  # the automatic rules that it made or lifted
    ids: Sequence[str] = ()  # of the messages, in turn
    step: int = 0  # by which `undo` can tell this lesson from a later one
    reports: int = 0  # messages whose attached ones were taught in their place
    changed: Sequence[bool] = ()  # for each message that was given, report or not

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.outcomes)


def learn(
    directory: str,
    label: str,
    mail: Iterable[Found],
    *,
    user: str = SITE,
    confirmed: bool = False,
    attached: bool | None = False,
    was_moved: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Learning:
    """Teaches the site's filter, or with `user` only that user's. See `Lesson.teach`.

    `was_moved` says that the user gave the label by moving the mail on an account.
    """
    with writing(directory, "learn", user=user, jobs=jobs, progress=progress) as transaction:
        lesson = Lesson(transaction, was_moved=was_moved)
        lesson.teach(label, mail, attached=attached)
        return lesson.conclude(confirmed=confirmed)


def learn_own_verdict(directory: str, verdict: str, found: Found) -> None:
    """Learns a new message as the filter judged it. That only echoes it, and counts for little."""
    with writing(directory) as transaction:
        store, mail = transaction.store, intake.fit_for(verdict, [found], Tally())
        for _, message in transaction.prepared(mail, lambda _: False):
            if not (message.is_exempt or store.find(message.id) or message.id in store.forgotten()):
                seen = Observation(_ROLES[verdict], PlacedBy.FILTER, is_read=True, verdict=verdict)
                record = _record([], seen._replace(delivery=message.delivery), found)
                update_models(transaction, [transaction.add(message, record)], is_urgent=True)


class Lesson:
    """Corrections inside one transaction, which the model takes in together."""

    def __init__(self, transaction: Transaction, *, was_moved: bool = False) -> None:
        self._transaction = transaction
        self._was_moved = was_moved
        self._model = transaction.next_model(transaction.store.user)
        self._taught: dict[str, int] = {}  # each sample's number, by id
        self._covers: set[str] = set()  # the ids among those that are only pinned
        self._wrapped: list[tuple[Found, str]] = []
        self._outcomes: list[str] = []
        self._ids: list[str] = []
        self._had = transaction.store.counts_by_label()
        self._relabelled: Counter[str] = Counter()  # by the label that they had
        self._decided: set[str] = set()  # the ids of which the user's word is news
        self._reports = 0
        self._changed: list[bool] = []

    def teach(self, label: str, mail: Iterable[Found], *, attached: bool | None = False) -> None:
        """With `attached`, the messages that one carries are taught in its place.

        None does so for what looks like someone's report of spam.
        """
        transaction = self._transaction
        places: deque[tuple[int, bool]] = deque()  # in `_changed`, and whether it is a cover

        def opened() -> Iterator[Found]:
            for given in mail:
                inside = self._inside(given, label, attached)
                self._changed.append(False)
                for found in [*(inside or ()), given]:
                    places.append((len(self._changed) - 1, inside is not None and found is given))
                    yield found

        keeps_wrapper = intake.wrapper_rule(label, transaction.label_of)
        transaction.progress.start("reading")
        for found, message in transaction.prepared(opened(), keeps_wrapper):
            transaction.progress.advance()
            place, is_cover = places.popleft()
            if is_cover:
                self._changed[place] |= self._pin(label, found, message)
            else:
                self._outcomes.append(self._take(label, found, message))
                self._changed[place] |= self._outcomes[-1] != "unchanged"
            self._ids.append(message.id)

    def conclude(self, *, confirmed: bool) -> Learning:
        """Updates the model. Unless that is `confirmed`, it does not relabel most of a class."""
        transaction = self._transaction
        if not confirmed:
            change = Change(self._relabelled, self._had)
            change.require_yes_if_bulk("this would relabel {}", transaction.progress)
        decided = [number for each, number in self._taught.items() if each in self._decided]
        rules = follow_decisions(transaction.store, decided, transaction.model)
        if self._taught or not transaction.model:
            update_models(transaction, self._taught.values(), is_urgent=True)
        alone = 0
        if self._taught and (model := transaction.next_model(transaction.store.user)):
            self._warn_of_covers(model)
            alone = self._count_unconvincing(model)
        counts, step = transaction.site.counts(), transaction.store.undo_log.open_step
        return Learning(
            self._outcomes,
            *counts,
            alone,
            rules,
            self._ids,
            step if self._taught else 0,
            self._reports,
            self._changed,
        )

    def _inside(self, given: Found, label: str, attached: bool | None) -> list[Found] | None:
        """Returns what is taught in place of a report, or None if this is no report."""
        is_wanted = label == "spam" if attached is None else attached
        if not (is_wanted and (inside := forwarded.attached_to(given))):
            return None
        if attached:
            return inside
        if self._is_spam_itself(given):
            return None
        return [found for found in inside if not self._is_spared(found)]

    def _is_spam_itself(self, given: Found) -> bool:
        """A pitch or a bounce can carry a message too."""
        if (cover := forwarded.own_words(given)) is None:
            return True
        model, size = self._model, sum(len(text) for _, text in contents_of(cover).letter)
        if model is None or size <= _LONGEST_NOTE:
            return False
        return model.calibration.verdict(model.scores([cover])[0]) == "spam"

    def _is_spared(self, found: Found) -> bool:
        """Anyone can attach a good message to spam, so that overrules only the filter's guess."""
        transaction, its_id = self._transaction, identity(unwrapped(found.raw))
        sample = transaction.store.find(its_id) or transaction.site.find(its_id)
        if not sample or sample.label != "ham" or sample.doubted or sample.strength < Strength.SOME:
            return False
        transaction.progress.warn(
            f"the attached message {found.source} is known as good mail, and stays so; if it is "
            "spam, run 'spamsvm learn spam --attached' on the report"
        )
        return True

    def _take(self, label: str, found: Found, message: intake.Prepared) -> str:
        """Stores one correction, and returns its outcome."""
        transaction, sample = self._transaction, self._transaction.store.find(message.id)
        if message.is_exempt:
            return "unchanged"
        outcome = _outcome(sample, label)
        if sample and sample.label != label:
            self._relabelled[sample.label] += 1
        if outcome != "unchanged":
            self._decided.add(message.id)
        transaction.store.set_taken_back(message.id, False)
        if sample is None or outcome != "unchanged" or self._needs_renewing(sample, found):
            seen = Observation(_ROLES[label], PlacedBy.TAUGHT, delivery=0)
            if self._was_moved:
                seen = Observation(seen.role, PlacedBy.USER, was_moved=True)
                seen = seen._replace(delivery=message.delivery)
            self._store(seen, found, message, sample)
            self._covers.discard(message.id)
        if message.wrapper_id:
            self._wrapped.append((found, label))
        return outcome

    def _pin(self, label: str, cover: Found, message: intake.Prepared) -> bool:
        """Gives a cover its verdict, and nothing more. Returns whether that is a change."""
        store = self._transaction.store
        sample = store.find(message.id)
        self._reports += 1
        is_held = bool(sample and sample.is_only_pinned and sample.label == label)
        if is_held or message.is_exempt:
            return False
        seen = Observation(_ROLES[label], PlacedBy.REPORT, delivery=0)
        self._store(seen, cover, message._replace(author=Author("", "")), sample)
        self._covers.add(message.id)
        return True

    def _store(
        self, seen: Observation, found: Found, message: intake.Prepared, sample: Sample | None
    ) -> None:
        transaction = self._transaction
        if sample is None:
            self._taught[message.id] = transaction.add(message, _record([], seen, found))
        else:  # the verdict must hold for this copy, which may have come by another route
            record = _record(transaction.store.observations(sample.number), seen, found)
            self._taught[message.id] = transaction.replace(sample, message, record)

    def _needs_renewing(self, sample: Sample, found: Found) -> bool:
        """Later updates can wear an old correction down, and a stored copy can be damaged."""
        if self._transaction.store.message(sample.number) is None:
            return True
        return self._model is not None and _verdict(self._model, found) != sample.label

    def _count_unconvincing(self, model: Model) -> int:
        """Returns how many of the corrections the model alone would not give their verdict."""
        numbers = [number for each, number in self._taught.items() if each not in self._covers]
        samples = filter(None, map(self._transaction.store.numbered, numbers))
        scores = model.scores_of(list(self._transaction.vectors(numbers))) if numbers else ()
        verdicts = map(model.calibration.verdict, scores)
        return sum(it.label != verdict for it, verdict in zip(samples, verdicts, strict=True))

    def _warn_of_covers(self, model: Model) -> None:
        for found, label in self._wrapped:
            if _verdict(model, found) != label:
                self._transaction.progress.warn(
                    f"the message inside {found.source} is learned as {label}, but the report "
                    "around it still reads as spam; take the message out of the report"
                )


def _record(known: Sequence[Observation], seen: Observation, found: Found) -> Record:
    observations = extended(known, [seen._replace(time=round(time.time(), 3))])
    label = resolve(observations)
    assert label, "whatever is taught has a label"
    return Record(observations, label, found.source)


def _verdict(model: Model, found: Found) -> str:
    """Returns the verdict by a model that may not be in its place yet."""
    return decide(Filter(model.directory, model=model), found.raw).verdict


def _outcome(sample: Sample | None, label: str) -> str:
    if sample is None:
        return "added"
    if sample.label != label:
        return "relabelled"
    return "confirmed" if sample.origin == "folder" or sample.is_only_pinned else "unchanged"
