"""`learn`: corrections, which are in effect on return."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from spamsvm.decision.verdict import judge
from spamsvm.learning.catching_up import take_in
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.model import Model
from spamsvm.model.pins import key_of
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store.samples import SITE, Sample
from spamsvm.store.transaction import Transaction, writing


class Learning(NamedTuple):
    """What `learn` did."""

    # For each message in turn: "added", "relabelled", "unchanged", or "confirmed" if it had that
    # label from a folder and is now a correction.
    outcomes: list[str]
    ham: int  # among the site's samples afterwards
    spam: int
    alone: int = 0  # corrections that hold, but will not carry their look-alikes along

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.outcomes)


def learn(
    directory: str,
    label: str,
    mail: Iterable[Found],
    *,
    user: str = SITE,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Learning:
    """Teaches the site's filter, or with `user` only that user's."""
    with writing(directory, "learn", user=user, jobs=jobs, progress=progress) as transaction:
        lesson = Lesson(transaction)
        outcomes = lesson.teach(label, mail)
        return Learning(outcomes, *transaction.site.counts(), lesson.conclude())


class Lesson:
    """Corrections inside one transaction, which the model takes in together."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._model = transaction.next_model(transaction.store.user)
        self._taught: dict[str, int] = {}  # each sample's number, by id
        self._wrapped: list[tuple[Found, str]] = []

    def teach(self, label: str, mail: Iterable[Found]) -> list[str]:
        """Stores the corrections, and returns the outcome for each."""
        transaction, outcomes = self._transaction, []
        keeps_wrapper = intake.wrapper_rule(label, transaction.label_of)
        transaction.progress.start("reading")
        for found, message in intake.prepared(
            mail, transaction.site.settings(), transaction.jobs, keeps_wrapper
        ):
            transaction.progress.advance()
            sample = transaction.store.find(message.id)
            outcomes.append(_outcome(sample, label))
            columns = {"label": label, "origin": "correction", "source": found.source}
            if sample is None:
                self._taught[message.id] = transaction.add(message, **columns)
            elif outcomes[-1] != "unchanged" or self._needs_renewing(sample, found):
                # The verdict must hold for this copy, which may have come by another route.
                self._taught[message.id] = transaction.replace(sample, message, **columns)
            if message.wrapper_id:
                self._wrapped.append((found, label))
        return outcomes

    def conclude(self) -> int:
        """Updates the model, and returns how many corrections hold for themselves alone."""
        transaction = self._transaction
        if self._taught or not transaction.model:
            take_in(transaction, list(self._taught.values()))
        model = transaction.next_model(transaction.store.user) if self._taught else None
        if model is None:
            return 0
        self._warn_of_covers(model)
        return sum(key_of(identity) in model.pins for identity in self._taught)

    def _needs_renewing(self, sample: Sample, found: Found) -> bool:
        """Later updates can wear an old correction down, and a stored copy can be damaged."""
        if self._transaction.store.message(sample.number) is None:
            return True
        return self._model is not None and judge(self._model, found.raw).verdict != sample.label

    def _warn_of_covers(self, model: Model) -> None:
        for found, label in self._wrapped:
            if judge(model, found.raw).verdict != label:
                self._transaction.progress.warn(
                    f"the message inside {found.source} is learned as {label}, but the report "
                    "around it still reads as spam; take the message out of the report"
                )


def _outcome(sample: Sample | None, label: str) -> str:
    if sample is None:
        return "added"
    if sample.label != label:
        return "relabelled"
    return "confirmed" if sample.origin == "folder" else "unchanged"
