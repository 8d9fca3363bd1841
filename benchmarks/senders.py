"""What 100,000 rules and 100,000 correspondents add to one `filter`.

python benchmarks/senders.py CORPUS
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import spamsvm

from spamsvm import SpamFilter

COUNT, RUNS = 100_000, 41


def main(corpus: Path, folder: Path) -> None:
    plain, ruled = folder / "plain", folder / "ruled"
    SpamFilter(plain).train(corpus / "ham", corpus / "spam")
    spam_filter = SpamFilter(shutil.copytree(plain, ruled))
    sent = (
        b"From: me@example.org\nTo: %d@example.com\nMessage-ID: <%d@example.org>\n\n" % (n, n)
        for n in range(COUNT)
    )
    spam_filter.train(sent=sent)
    start = time.perf_counter()
    spam_filter.block(*(f"{number}@example.net" for number in range(COUNT)))
    print(f"making the rules: {time.perf_counter() - start:.1f} s")
    raw = min((corpus / "spam").iterdir()).read_bytes()
    pairs = [
        [spamsvm("filter", it, stdin=raw).seconds for it in (plain, ruled)] for _ in range(RUNS)
    ]
    print(f"filter: {statistics.median(slow / quick for quick, slow in pairs):.2f} times as long")
    print(f"one learn: {spamsvm('learn', ruled, 'ham', stdin=raw).seconds:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
