"""`export`: the samples as folders that `train` reads."""

import os
from collections import Counter
from functools import partial
from pathlib import Path

from spamsvm.errors import SpamSVMError
from spamsvm.model.directory import USERS
from spamsvm.model.personal import digest_of
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.transaction import cannot_write

_LABELS = ("ham", "spam")
_private = partial(os.open, mode=0o600)


def export(directory: str, target: Path, progress: Progress = SILENT) -> Counter[str]:
    """Returns how many `ham`, `spam` and `users` it wrote. A file's time is its mail's arrival."""
    try:
        with read_samples(directory) as site:
            _require_unused(target)
            written = _write(site, target, progress)
            for user in site.users():
                (target / USERS).mkdir(mode=0o700, exist_ok=True)
                home = target / USERS / digest_of(user)
                _write(site.of_user(user), home, progress)
                (home / "name").write_text(f"{user}\n", "utf-8")
                written[USERS] += 1
            return written
    except OSError as error:
        raise cannot_write(str(target), error) from error


def _write(store: Store, target: Path, progress: Progress) -> Counter[str]:
    for folder in (target, *(target / label for label in _LABELS)):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    samples, written = store.samples(), Counter[str]()
    progress.start("exporting", len(samples))
    for sample in samples:
        progress.advance()
        if (raw := store.message(sample.number)) is None:
            progress.warn(store.damage_to(sample))
            continue
        path = target / sample.label / f"{sample.id}.eml"
        with open(path, "xb", opener=_private) as file:
            file.write(raw)
        arrived = store.provenance(sample.number).arrived
        os.utime(path, (arrived, arrived))
        written[sample.label] += 1
    return written


def _require_unused(target: Path) -> None:
    """Files from an earlier export would bring back what was since forgotten or relabelled."""
    for folder in (target / name for name in (*_LABELS, USERS)):
        if folder.is_dir() and any(folder.iterdir()):
            raise SpamSVMError(f"{folder} is not empty; export to a new folder")
