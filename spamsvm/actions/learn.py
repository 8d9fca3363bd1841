"""`learn`: corrections, which are in effect on return."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamsvm.decision.decide import decide
from spamsvm.decision.exemptions import is_never_learned
from spamsvm.decision.filter import Filter
from spamsvm.learning.catching_up import take_in
from spamsvm.learning.evidence.sender_rules import RuleChange, follow_decisions
from spamsvm.learning.evidence.sweeps import require_yes, swept
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.model.model import Model
from spamsvm.model.pins import key_of
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store.samples import SITE, Evidence, Sample
from spamsvm.store.transaction import Transaction, writing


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
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Learning:
    """Teaches the site's filter, or with `user` only that user's."""
    with writing(directory, "learn", user=user, jobs=jobs, progress=progress) as transaction:
        lesson = Lesson(transaction)
        lesson.teach(label, mail)
        return lesson.conclude(confirmed=confirmed)


def learn_own_verdict(directory: str, verdict: str, found: Found) -> None:
    """Learns a new message as the filter judged it. That only echoes it, and counts for little."""
    with writing(directory) as transaction:
        store, mail = transaction.store, intake.fit_for(verdict, [found], Tally())
        for _, message in intake.prepared(mail, store.settings(), 1, lambda _: False):
            if not store.find(message.id) and message.id not in store.forgotten():
                number = transaction.add(
                    message, label=verdict, origin="folder", source=found.source
                )
                store.annotate(number, evidence=Evidence.WEAK)
                take_in(transaction, [number])


class Lesson:
    """Corrections inside one transaction, which the model takes in together."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._model = transaction.next_model(transaction.store.user)
        self._taught: dict[str, int] = {}  # each sample's number, by id
        self._wrapped: list[tuple[Found, str]] = []
        self._outcomes: list[str] = []
        self._ids: list[str] = []
        self._had = dict(zip(("ham", "spam"), transaction.store.counts(), strict=True))
        self._relabelled: Counter[str] = Counter()  # by the label that they had
        self._decided: set[str] = set()  # the ids of which the user's word is news

    def teach(self, label: str, mail: Iterable[Found]) -> None:
        transaction, outcomes = self._transaction, self._outcomes
        keeps_wrapper = intake.wrapper_rule(label, transaction.label_of)
        transaction.progress.start("reading")
        for found, message in intake.prepared(
            mail, transaction.site.settings(), transaction.jobs, keeps_wrapper
        ):
            transaction.progress.advance()
            sample = transaction.store.find(message.id)
            self._ids.append(message.id)
            if is_never_learned(found.raw, transaction.directory):
                outcomes.append("unchanged")
                continue
            outcomes.append(_outcome(sample, label))
            self._relabelled.update([sample.label] if sample and sample.label != label else [])
            self._decided.update([message.id] * (outcomes[-1] != "unchanged"))
            transaction.store.set_taken_back(message.id, False)
            columns = {"label": label, "origin": "correction", "source": found.source}
            if sample is None:
                self._taught[message.id] = transaction.add(message, **columns)
            elif outcomes[-1] != "unchanged" or self._needs_renewing(sample, found):
                # The verdict must hold for this copy, which may have come by another route.
                self._taught[message.id] = transaction.replace(sample, message, **columns)
            if message.wrapper_id:
                self._wrapped.append((found, label))

    def conclude(self, *, confirmed: bool) -> Learning:
        """Updates the model. Unless that is `confirmed`, it does not relabel most of a class."""
        transaction = self._transaction
        if not confirmed and (most := swept(self._relabelled, self._had)):
            require_yes(f"this would relabel {most}", transaction.progress)
        decided = [number for identity, number in self._taught.items() if identity in self._decided]
        rules = follow_decisions(transaction.store, decided)
        if self._taught or not transaction.model:
            take_in(transaction, list(self._taught.values()))
        alone = 0
        if self._taught and (model := transaction.next_model(transaction.store.user)):
            self._warn_of_covers(model)
            alone = sum(key_of(identity) in model.pins for identity in self._taught)
        counts, step = transaction.site.counts(), transaction.store.undo_log.open_step
        return Learning(
            self._outcomes, *counts, alone, rules, self._ids, step if self._taught else 0
        )

    def _needs_renewing(self, sample: Sample, found: Found) -> bool:
        """Later updates can wear an old correction down, and a stored copy can be damaged."""
        if self._transaction.store.message(sample.number) is None:
            return True
        return self._model is not None and _verdict(self._model, found) != sample.label

    def _warn_of_covers(self, model: Model) -> None:
        for found, label in self._wrapped:
            if _verdict(model, found) != label:
                self._transaction.progress.warn(
                    f"the message inside {found.source} is learned as {label}, but the report "
                    "around it still reads as spam; take the message out of the report"
                )


def _verdict(model: Model, found: Found) -> str:
    """Returns the verdict by a model that may not be in its place yet."""
    return decide(Filter(model.directory, model=model), found.raw).verdict


def _outcome(sample: Sample | None, label: str) -> str:
    if sample is None:
        return "added"
    if sample.label != label:
        return "relabelled"
    return "confirmed" if sample.origin == "folder" else "unchanged"
