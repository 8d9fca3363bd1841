"""`forget`: erases samples, and their effect on the model."""

import os
from collections.abc import Iterable

from spamsvm.actions.learn import Changes
from spamsvm.learning.full_fit import refit
from spamsvm.mail.mailboxes.found import Found
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store import samples as store
from spamsvm.store.transaction import writing


def forget(
    directory: str,
    mail: Iterable[Found] = (),
    only_label: str | None = None,
    *,
    ids: Iterable[str] = (),
    before: float | None = None,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Changes:
    """Erases these messages, these ids, and all that arrived before a time.

    The fit is a full one, since the scaling too must lose what it learned from them.
    """
    identities = {*ids, *(intake.identity_of(found.raw) for found in mail)}
    if not os.path.isdir(directory):
        raise store.no_samples(directory)
    with writing(directory, jobs=jobs, progress=progress) as workspace:
        named = map(workspace.store.find, identities)
        doomed = {sample for sample in named if sample and only_label in (None, sample.label)}
        absent = len(identities) - len(doomed)
        if before is not None:
            doomed.update(workspace.store.arrived_before(before))
        for sample in doomed:
            workspace.remove(sample.number)
            workspace.store.mark_forgotten(sample.id)
        if doomed or not workspace.model:
            refit(workspace)
        return Changes(*workspace.store.counts(), removed=len(doomed), unchanged=absent)
