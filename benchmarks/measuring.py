"""What the benchmarks share: corpus folders, and the time and memory of whole processes."""

import os
import subprocess
import sys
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
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(stdin)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def spamsvm(command: str, model: Path, *arguments: str | Path, stdin: bytes = b"") -> Cost:
    return measure([SPAMSVM, command, "--model", model, *arguments], stdin)


def listing(paths: Sequence[Path]) -> bytes:
    """As `bogofilter -b` takes them."""
    return b"".join(bytes(path) + b"\n" for path in paths)


def in_order(corpus: Path) -> list[tuple[str, Path]]:
    """From the corpus's `index`, which has a line `LABEL PATH` for each message."""
    lines = (corpus / "index").read_text().splitlines()
    return [(label, corpus / path) for label, path in map(str.split, lines)]
