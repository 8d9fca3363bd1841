"""`learn`: corrections, which are in effect on return."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from spamsvm.learning.quick_update import update
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.model import Model
from spamsvm.model.verdict import judge
from spamsvm.progress import SILENT, Progress
from spamsvm.store import intake
from spamsvm.store import samples as store
from spamsvm.store.transaction import writing


class Changes(NamedTuple):
    """How many samples there are after a correction, and what it did."""

    ham: int
    spam: int
    added: int = 0
    relabelled: int = 0
    confirmed: int = 0  # had that label from a folder, and are now corrections
    removed: int = 0
    unchanged: int = 0

    @property
    def any(self) -> bool:
        return bool(self.added or self.relabelled or self.confirmed or self.removed)


def learn(
    folder: str, label: str, mail: Iterable[Found], jobs: int = 1, progress: Progress = SILENT
) -> Changes:
    done: Counter[str] = Counter()
    taught = []
    with writing(folder, jobs=jobs, progress=progress) as workspace:
        progress.start("reading")
        for found, message in intake.prepared(mail, workspace.settings.tokenizer, jobs):
            progress.advance()
            sample = workspace.store.find(message.id)
            done[change := _change_to(sample, label)] += 1
            if sample is None:
                taught.append(workspace.add(message, label, "correction", found.source))
            elif change != "unchanged" or _is_misjudged(workspace.model, found.raw, label):
                workspace.store.relabel(sample.number, label, "correction", found.source)
                # The verdict must hold for this copy, which may have come by another route.
                workspace.replace_message(sample.number, message)
                taught.append(sample.number)
        if taught or not workspace.model:
            update(workspace, taught)
        return Changes(*workspace.store.counts(), **done)


def _change_to(sample: store.Sample | None, label: str) -> str:
    if sample is None:
        return "added"
    if sample.label != label:
        return "relabelled"
    return "confirmed" if sample.origin == "folder" else "unchanged"


def _is_misjudged(model: Model | None, raw: bytes, label: str) -> bool:
    """Later updates can wear an old correction down; teaching it again restores it."""
    return model is not None and judge(model, raw).verdict != label
