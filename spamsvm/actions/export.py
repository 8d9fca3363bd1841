"""`export`: the samples as folders that `train` reads."""

import os
from functools import partial
from pathlib import Path

from spamsvm.errors import SpamSVMError
from spamsvm.progress import SILENT, Progress
from spamsvm.store import samples as store

_private = partial(os.open, mode=0o600)


def export(folder: str, target: Path, progress: Progress = SILENT) -> tuple[int, int]:
    """Returns how many ham and spam it wrote. A file's time is its message's arrival."""
    try:
        with store.opened(folder) as stored:
            _make_empty_folders(target)
            samples = stored.samples()
            progress.start("exporting", len(samples))
            for sample in samples:
                path = target / sample.label / f"{sample.id}.eml"
                with open(path, "xb", opener=_private) as file:
                    file.write(stored.message(sample.number))
                _, arrived = stored.provenance(sample.number)
                os.utime(path, (arrived, arrived))
                progress.advance()
            return stored.counts()
    except OSError as error:
        raise SpamSVMError(
            f"cannot write to {target} ({error.strerror}); check the free space and permissions"
        ) from error


def _make_empty_folders(target: Path) -> None:
    """Files from an earlier export would bring back what was since forgotten or relabelled."""
    folders = [target / "ham", target / "spam"]
    for folder in folders:
        if folder.is_dir() and any(folder.iterdir()):
            raise SpamSVMError(f"{folder} is not empty; export to a new folder")
    for folder in (target, *folders):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
