"""How quickly the page answers with 100,000 entries in the history.

    python benchmarks/web.py CORPUS

The model learns half of the corpus. The entries are the other half's, over and over for 29 days,
and only a tenth of those that are junked or unsure belong to an earlier one's campaign.
"""

import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from measuring import SPAMSVM, in_order

from spamsvm import SpamFilter
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.store import history

ENTRIES, SECONDS = 100_000, 29 * 86_400
PAGES = (
    "",
    "?days=36500",
    "message/5000",
    "history",
    "history?before=500",
    "history?text=zorblat",
    "history?text=grüße",
    "senders",
    "health",
)


def fill(directory: str, corpus: Path) -> None:
    mail, draw = in_order(corpus), random.Random(0)
    SpamFilter(directory).train(
        *([path for own, path in mail[::2] if own == it] for it in ("ham", "spam"))
    )
    judge = Filter(directory)
    real = [
        history.entry_for(decide(judge, path.read_bytes()), "stamped") for _, path in mail[1::2]
    ]
    start = time.time() - SECONDS
    entries = (
        (entry := real[number % len(real)])._replace(
            time=start + number * SECONDS / ENTRIES,
            id=f"1-{draw.randbytes(16).hex()}",
            sketch=entry.sketch if draw.random() < 0.1 else draw.randbytes(len(entry.sketch)),
        )
        for number in range(ENTRIES)
    )
    history.record(directory, entries)


def main() -> None:
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )

    def milliseconds(url: str, form: dict[str, str] | None = None) -> float:
        start = time.perf_counter()
        browser.open(url, form and urlencode(form).encode()).read()
        return 1000 * (time.perf_counter() - start)

    with tempfile.TemporaryDirectory() as directory:
        fill(directory, Path(sys.argv[1]))
        line = [SPAMSVM, "web", "--model", directory, "--port", "0"]
        with subprocess.Popen(
            line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                link = server.stdout.readline().strip()
                base, first = link.partition("?")[0], browser.open(link).read().decode()
                for page in PAGES:
                    url = base + urllib.request.quote(page, safe="/?=")
                    print(
                        f"/{page}: {statistics.median(milliseconds(url) for _ in range(5)):.0f} ms"
                    )
                token = re.search(r'name="token" value="(\w+)"', first)[1]
                forms = ({"token": token, "correct": f"spam {n}"} for n in range(1, 6))
                median = statistics.median(milliseconds(base + "correct", form) for form in forms)
                print(f"a correction, with the page that follows: {median:.0f} ms")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
