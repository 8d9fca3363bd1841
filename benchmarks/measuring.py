"""What the benchmarks share: corpus folders, and the time and memory of whole processes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SPAMSVM = Path(sys.executable).with_name("spamsvm")
IMPORT_CLICK = (sys.executable, "-c", "import click")

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def measure(command: Command, stdin: bytes = b"", statuses: Sequence[int] = (0,)) -> Cost:
    """Through GNU time, since a child of ours would report at least our own size as its peak."""
    with tempfile.NamedTemporaryFile() as report:
        timed = ["time", "--quiet", "--format", "%M", "--output", report.name, *command]
        start = time.perf_counter()
        status = subprocess.run(timed, input=stdin, stdout=subprocess.DEVNULL).returncode
        seconds = time.perf_counter() - start
        if status not in statuses:
            raise subprocess.CalledProcessError(status, command)
        return Cost(seconds, int(report.read()) / 1024)


def spamsvm(command: str, model: Path, *arguments: str | Path, stdin: bytes = b"") -> Cost:
    return measure([SPAMSVM, command, "--model", model, *arguments], stdin)


def listing(paths: Sequence[Path]) -> bytes:
    """As `bogofilter -b` takes them."""
    return b"".join(bytes(path) + b"\n" for path in paths)


def in_order(corpus: Path) -> list[tuple[str, Path]]:
    """From the corpus's `index`, which has a line `LABEL PATH` for each message."""
    lines = (corpus / "index").read_text().splitlines()
    return [(label, corpus / path) for label, path in map(str.split, lines)]
