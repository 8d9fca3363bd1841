"""`learn` and `forget`: corrections, which are in effect on return."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from spamsvm.filter import intake, store
from spamsvm.filter.model import Model
from spamsvm.filter.progress import SILENT, Progress
from spamsvm.filter.refitting import refit, update
from spamsvm.filter.workspace import writing
from spamsvm.mail.mailboxes.found import Found


class Changes(NamedTuple):
    """What a correction did, and how many samples there are afterwards."""

    added: int
    relabelled: int
    confirmed: int  # had that label from a folder, and are now corrections
    removed: int
    unchanged: int
    ham: int
    spam: int

    @property
    def any(self) -> bool:
        return bool(self.added or self.relabelled or self.confirmed or self.removed)


def learn(
    folder: str, label: str, mail: Iterable[Found], jobs: int = 1, progress: Progress = SILENT
) -> Changes:
    added = relabelled = confirmed = unchanged = 0
    taught = []
    with writing(folder, jobs=jobs, progress=progress) as workspace:
        progress.start("reading")
        for found, message in intake.prepared(mail, workspace.settings.tokenizer, jobs):
            progress.advance()
            sample = workspace.store.find(message.id)
            if sample is None:
                added += 1
                taught.append(workspace.add(message, label, "correction", found.source))
            elif (sample.label, sample.origin) != (label, "correction"):
                relabelled += sample.label != label
                confirmed += sample.label == label
                workspace.store.relabel(sample.number, label, "correction", found.source)
                taught.append(sample.number)
            else:
                unchanged += 1
                if workspace.model and _is_misjudged(workspace.model, message.vector, label):
                    taught.append(sample.number)
        if taught or not workspace.model:
            update(workspace, taught)
        return Changes(added, relabelled, confirmed, 0, unchanged, *workspace.store.counts())


def forget(
    folder: str,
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
    if not os.path.isdir(folder):
        raise store.no_samples(folder)
    with writing(folder, jobs=jobs, progress=progress) as workspace:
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
        return Changes(0, 0, 0, len(doomed), absent, *workspace.store.counts())


def _is_misjudged(model: Model, vector: bytes, label: str) -> bool:
    """Later updates can wear an old correction down; teaching it again restores it."""
    return model.calibration.verdict(model.scores([vector])[0]) != label
