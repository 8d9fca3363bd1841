"""spamsvm beside bogofilter, as whole processes run in turn. Use a quiet machine.

usage: speed.py CORPUS...      each a folder with ham/ and spam/
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import IMPORT_CLICK, Cost, listing, measure, spamsvm


def compare(
    task: str, ours: Callable[[int], Cost], rival: str, theirs: Callable[[int], Cost], runs: int
) -> None:
    pairs = [(ours(run), theirs(run)) for run in range(runs)]
    own, other = (
        Cost(*map(statistics.median, zip(*c, strict=True))) for c in zip(*pairs, strict=True)
    )
    ratio = statistics.median(mine.seconds / its.seconds for mine, its in pairs)
    print(
        f"{task:12}{own.seconds:7.3f} s{own.megabytes:5.0f} MB   {rival:13}"
        f"{other.seconds:7.3f} s{other.megabytes:5.0f} MB   time ratio {ratio:.2f}"
    )


def benchmark(corpus: Path, scratch: Path) -> None:
    ham, spam = (sorted((corpus / label).iterdir()) for label in ("ham", "spam"))
    folders = ("--ham", corpus / "ham", "--spam", corpus / "spam")
    model, message = scratch / "model0", spam[0].read_bytes()

    def bogofilter(run: int, flag: str, paths: list[Path]) -> Cost:
        command = ["bogofilter", "-C", "-d", str(scratch / f"words{run}"), flag, "-b"]
        return measure(command, listing(paths), statuses=(0, 1, 2))

    def train_bogofilter(run: int) -> Cost:
        first, second = bogofilter(run, "-n", ham), bogofilter(run, "-s", spam)
        return Cost(first.seconds + second.seconds, max(first.megabytes, second.megabytes))

    def train(run: int) -> Cost:
        return spamsvm("train", scratch / f"model{run}", *folders)

    def classify(_: int) -> Cost:
        return spamsvm("classify", model, "--format", "json", corpus / "ham", corpus / "spam")

    def filter_one(_: int) -> Cost:
        return spamsvm("filter", model, stdin=message)

    def learn(run: int) -> Cost:
        return spamsvm("learn", model, "ham", stdin=spam[-run].read_bytes() + b"\nagain\n")

    print(f"{corpus.name}: {len(ham) + len(spam):,} messages")
    compare("train", train, "bogofilter", train_bogofilter, 5)
    compare("train again", train, "first train", lambda run: train(run + 5), 5)
    compare("classify", classify, "bogofilter", lambda _: bogofilter(0, "-TT", ham + spam), 5)
    compare("filter", filter_one, "import click", lambda _: measure(IMPORT_CLICK), 21)
    compare("learn", learn, "import click", lambda _: measure(IMPORT_CLICK), 11)


if __name__ == "__main__":
    for folder in sys.argv[1:] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as temporary:
            benchmark(Path(folder), Path(temporary))
