"""`forget`: erases samples for good, with their effect on the model and every record of them."""

from collections.abc import Iterable
from typing import NamedTuple

from spamsvm.errors import SpamSVMError
from spamsvm.learning.catching_up import refit_changed
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import unwrapped
from spamsvm.progress import SILENT, Progress
from spamsvm.store import history
from spamsvm.store.samples import SITE, Sample, Store
from spamsvm.store.transaction import writing

_LEAST_SWEEPING = 5


class Forgetting(NamedTuple):
    """What `forget` did, or in a dry run would do."""

    ids: set[str]  # of the samples that were removed
    absent: int  # of those named, how many were not among the samples
    ham: int  # among the samples afterwards
    spam: int
    verdicts: int = 0  # erased from the history


def forget(
    directory: str,
    mail: Iterable[Found] = (),
    *,
    only_label: str | None = None,
    ids: Iterable[str] = (),
    before: float | None = None,
    user: str = SITE,
    dry_run: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Forgetting:
    """Erases these messages, these ids, and all that arrived before a time.

    The fit is a full one, since the scaling too must lose what it learned from them.
    """
    named = {(each, each) for each in ids}
    named |= {(identity(Message(f.raw)), identity(unwrapped(f.raw))) for f in mail}
    with writing(
        directory, user=user, creating=False, dry_run=dry_run, jobs=jobs, progress=progress
    ) as transaction:
        store, had = transaction.store, sum(transaction.store.counts())
        identities = {whole if store.find(whole) else inner for whole, inner in named}
        doomed, spared = _found(store, identities, only_label)
        absent = len(identities) - len(doomed)
        if before is not None:
            doomed.update(store.arrived_before(before))
        is_sweeping = len(doomed) >= _LEAST_SWEEPING and 2 * len(doomed) > had and not dry_run
        most = f"{len(doomed):,} of the {had:,} samples"
        if is_sweeping and not progress.allows(f"this would erase {most}, for good."):
            raise SpamSVMError("nothing was changed")
        gone = {sample.id for sample in doomed}
        erased = (identities - spared) | gone
        for sample in doomed:
            transaction.remove(sample.number)
        for each in store.undo_log.erase(erased, before) | gone:
            store.mark_forgotten(each)
        if dry_run:
            return Forgetting(gone, absent, *store.counts())
        verdicts = history.erase(directory, erased, before, user or None)
        if doomed or not transaction.model:
            refit_changed(transaction)
        done = Forgetting(gone, absent, *store.counts(), verdicts)
    if is_sweeping:
        progress.warn(f"this erased {most}; only a backup can bring them back")
    return done


def _found(store: Store, identities: set[str], label: str | None) -> tuple[set[Sample], set[str]]:
    """Returns the samples with these ids that have the label, and the ids of those that do not."""
    found = set(filter(None, map(store.find, identities)))
    spared = {sample for sample in found if label not in (None, sample.label)}
    return found - spared, {sample.id for sample in spared}
