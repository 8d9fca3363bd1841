"""Time, memory and disk as the samples grow.

usage: scale.py CORPUS SIZE... [--kernel]      CORPUS is a folder with an index

The messages are the corpus's own, each copy with a new Message-ID and with a third of its words
swapped for others of the same length, so that few copies are near-duplicates.
"""

import random
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from itertools import chain, cycle, islice
from pathlib import Path

from measuring import Cost, in_order, spamsvm

from spamsvm.mail.mailboxes import mbox

WORD = re.compile(rb"(?<= )[a-z]{3,12}(?= )")
SWAPPED_SHARE = 1 / 3
NEW_MESSAGES = 100  # that a nightly train finds


def write_mailboxes(corpus: Path, size: int, folder: Path) -> None:
    originals = [(label, path.read_bytes()) for label, path in in_order(corpus)]
    words = defaultdict(list)
    for word in sorted({word for _, raw in originals for word in WORD.findall(raw)}):
        words[len(word)].append(word)
    rng = random.Random(0)

    def varied(match: re.Match[bytes]) -> bytes:
        return rng.choice(words[len(match[0])]) if rng.random() < SWAPPED_SHARE else match[0]

    with ExitStack() as stack:
        files = {it: stack.enter_context(open(folder / it, "wb")) for it in ("ham", "spam", "new")}
        new = [("new", raw) for label, raw in originals if label == "ham"][-NEW_MESSAGES:]
        for number, (label, raw) in enumerate(chain(islice(cycle(originals), size), new)):
            header, _, body = raw.partition(b"\n\n")
            header = re.sub(
                rb"(?im)^message-id:.*", b"Message-ID: <%d@example.org>" % number, header
            )
            copy = b"%s\n\n%s\n%d\n" % (header, WORD.sub(varied, body), number)
            files[label].write(mbox.entry(copy))


def show(task: str, *costs: Cost) -> None:
    seconds = statistics.median(cost.seconds for cost in costs)
    print(f"  {task:12}{seconds:9.3f} s{max(c.megabytes for c in costs):7.0f} MB", flush=True)


def benchmark(corpus: Path, size: int, folder: Path, kernel: bool) -> None:
    model, ham, spam = folder / "model", folder / "ham", folder / "spam"
    probes = [path.read_bytes() for label, path in in_order(corpus) if label == "spam"][-9:]
    settings = ["--kernel", "rbf"] if kernel else []
    print(f"{size:,} messages")
    show("train", spamsvm("train", model, "--ham", ham, "--spam", spam, *settings))
    for path in sorted(model.iterdir()):
        stored = path.stat().st_size
        print(f"  {path.name:16}{stored / 2**20:7.0f} MB, {stored / size:,.0f} bytes a message")
    show("nightly", spamsvm("train", model, "--ham", ham, folder / "new", "--spam", spam))
    show("filter", *(spamsvm("filter", model, stdin=raw) for raw in probes))
    show("classify", spamsvm("classify", model, "--format", "json", ham, spam))
    if not kernel:
        show("learn", *(spamsvm("learn", model, "ham", stdin=raw) for raw in probes))
        show("export", spamsvm("export", model, folder / "exported"))
        show("evaluate", spamsvm("evaluate", model))


if __name__ == "__main__":
    source, *sizes = [word for word in sys.argv[1:] if word != "--kernel"] or sys.exit(__doc__)
    for count in map(int, sizes):
        with tempfile.TemporaryDirectory() as temporary:
            write_mailboxes(Path(source), count, Path(temporary))
            benchmark(Path(source), count, Path(temporary), "--kernel" in sys.argv)
