"""The mail that `train` is given, from paths or from a program."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from spamsvm.decision.headers import stamped_verdict
from spamsvm.learning.evidence import rule
from spamsvm.learning.evidence.rule import Inbox, evidence_in, evidence_of_spam
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import read_paths
from spamsvm.progress import Progress
from spamsvm.store.intake import fit_for
from spamsvm.store.samples import Evidence

_MANY_UNSURE, _LEAST_UNSURE = 0.02, 5

Source = str | Found  # a path, or a message that a program gave


class Tree(NamedTuple):
    """Mail folders that are places to file mail. Each message's `folder` says which it is in."""

    root: str  # tells one tree from another
    folders: Collection[str] | None = None  # all that it has now; None if all its mail is given


class Batch(NamedTuple):
    """Mail under one label. Batches are read in turn, and the ham should come first."""

    label: str
    mail: Iterable[Found]
    weigh: Callable[[Found], Evidence] = lambda _: Evidence.SOME
    tree: Tree | None = None


class Places(NamedTuple):
    ham: Sequence[Source] = ()
    spam: Sequence[Source] = ()
    inbox: Sequence[Source] = ()
    folders: Sequence[Source] = ()


def batches_from(
    places: Places, tally: Tally, progress: Progress, exclude: Sequence[str] = ()
) -> list[Batch]:
    """Raises MailError at once if a path does not exist. The mail is read as it is asked for."""
    good = [*places.ham, *places.inbox, *places.folders]

    def read(sources: Sequence[Source], others: Sequence[Source], flags: bool) -> Iterator[Found]:
        excluding = [other for other in others if isinstance(other, str)]
        paths = [source for source in sources if isinstance(source, str)]
        return chain(
            read_paths(paths, tally, excluding=excluding, exclude=exclude, with_flags=flags),
            (source for source in sources if isinstance(source, Found)),
        )

    ham = fit_for("ham", read(places.ham, places.spam, False), tally)
    spam = fit_for("spam", read(places.spam, good, False), tally)
    batches = [Batch("ham", _warning_of_unsure(ham, progress))]
    for source in places.folders:
        filed = _filed(fit_for("ham", read([source], places.spam, True), tally), tally)
        root = os.path.realpath(source) if isinstance(source, str) else ""
        batches.append(Batch("ham", filed, evidence_in, Tree(root)))
    if not places.inbox:
        return [*batches, Batch("spam", spam, evidence_of_spam)] if any(places) else []
    inbox = Inbox(tally)
    mail = fit_for("ham", inbox.counting_junk(read(places.inbox, places.spam, True)), tally)
    return [
        *batches,
        Batch("ham", inbox.ham(mail), evidence_in),
        Batch("spam", inbox.counting_junk(spam, is_spam=True), evidence_of_spam),
        Batch("ham", inbox.brought_back(), lambda _: Evidence.FIRM),
    ]


def _filed(mail: Iterable[Found], tally: Tally) -> Iterator[Found]:
    for found in mail:
        if not found.folder:
            tally.skip("messages in no folder of your own")
        elif rule.is_sent(found):
            tally.skip("messages filed as sent")
        elif evidence_in(found) is Evidence.NONE:  # the filter filed it, and it is unread
            tally.skip(rule.LEFT_WAITING)
        else:
            yield found


def _warning_of_unsure(ham: Iterable[Found], progress: Progress) -> Iterator[Found]:
    count = unsure = 0
    for found in ham:
        count += 1
        unsure += stamped_verdict(found.raw) == "unsure"
        yield found
    if unsure >= max(_LEAST_UNSURE, _MANY_UNSURE * count):
        progress.warn(
            f"{unsure:,} of the {count:,} messages under --ham are ones that the filter called "
            "unsure, and any spam among them is now learned as good mail; for an inbox, use --inbox"
        )
