"""Measures sorting: the later half of the filed mail is guessed from the mail before it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from spamsvm.errors import NotTrainedError
from spamsvm.evaluation.metrics import proportion
from spamsvm.learning import filed_mail
from spamsvm.learning.evidence.batch import Batch
from spamsvm.learning.filed_mail import FiledMail, Packed
from spamsvm.learning.folder_fit import fit_sorter
from spamsvm.model.settings import Settings
from spamsvm.model.sorter import Guess
from spamsvm.progress import Progress
from spamsvm.store import intake
from spamsvm.store.samples import read_samples
from spamsvm.text import readable

_PARTS = 10
_MOST_CONFUSIONS = 10


def stored_mail(directory: str, jobs: int, progress: Progress) -> FiledMail:
    with suppress(NotTrainedError), read_samples(directory) as store:
        return filed_mail.from_store(store, store.filed(), jobs, progress)
    return FiledMail([], [])


def given_mail(
    batches: Sequence[Batch], settings: Settings, jobs: int, progress: Progress
) -> FiledMail:
    def packed() -> Iterator[Packed]:
        seen = set()
        for batch in (each for each in batches if each.tree):
            mail = (sighting.found for sighting in batch.labelled())
            for found, message in intake.prepared(mail, settings, jobs, lambda _: False):
                if message.id not in seen:
                    seen.add(message.id)
                    yield Packed(message.packed, readable("/".join(found.folder)), message.arrived)

    progress.start("reading folders")
    return filed_mail.in_order(packed(), 1, progress)


def figures(mail: FiledMail, settings: Settings, progress: Progress) -> dict[str, Any] | None:
    """Returns None if there is too little filed mail to measure on."""
    count = len(mail.letters)
    judged: list[tuple[str, Guess]] = []
    edges = sorted(
        {count // 2 + part * (count - count // 2) // _PARTS for part in range(_PARTS + 1)}
    )
    progress.start("sorting", len(edges) - 1)
    for start, end in pairwise(edges):
        if len(set(mail.folders[:start]) - {""}) > 1:
            sorter = fit_sorter(mail.letters[:start], mail.folders[:start], settings.sort_certainty)
            guesses = sorter.guesses(mail.letters[start:end])
            judged += zip(mail.folders[start:end], guesses, strict=True)
        progress.advance()
    if not any(folder for folder, _ in judged):
        return None
    sure = [folder == guess.folder for folder, guess in judged if guess.sure]
    # Mail that belongs in no folder counts only where it would be filed.
    judged = [(folder or "(inbox)", guess) for folder, guess in judged if folder or guess.sure]
    wrong = [(folder, guess) for folder, guess in judged if folder != guess.folder]
    confused = Counter((folder, guess.folder) for folder, guess in wrong)
    misfiled = Counter((folder, guess.folder) for folder, guess in wrong if guess.sure)
    return {
        "folders": len(set(mail.folders) - {""}),
        "messages": len(judged),
        "right": proportion(len(judged) - len(wrong), len(judged)),
        "sure": proportion(len(sure), len(judged)),
        "right_when_sure": proportion(sum(sure), len(sure)) if sure else None,
        "confused": [
            {"folder": pair[0], "guess": pair[1], "count": times, "sure": misfiled[pair]}
            for pair, times in confused.most_common(_MOST_CONFUSIONS)
        ],
    }
