"""Fills a model directory with a few weeks of made-up mail, for `make demo-web`.

python scripts/demo_history.py DIRECTORY
"""

import random
import re
import sys
import time
import warnings
from pathlib import Path

from spamsvm import SpamFilter
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.store import history

CORPORA = Path(__file__).parent.parent / "corpora"
DAYS, DAY = 26, 86_400
# The filter meets these for the first time in its last days, and so has something to be unsure of.
NEW = (
    "garden-newsletter",
    "plumber-invoice",
    "book-order",
    "biglietto",
    "gift-card",
    "search-ranking",
    "fake-invoice",
    "parcel-fee",
)


def again(path: Path, number: int) -> bytes:
    """Returns the message as if it were sent once more."""
    return re.sub(rb"(?im)^(Message-ID: <)", rb"\g<1>%d." % number, path.read_bytes(), count=1)


def main(directory: str) -> None:
    draw, now = random.Random(0), time.time()
    ham, spam = (sorted((CORPORA / label).iterdir()) for label in ("ham", "spam"))
    known_ham, known_spam = ([it for it in paths if it.stem not in NEW] for paths in (ham, spam))
    spam_filter = SpamFilter(directory)
    spam_filter.train(
        *([again(it, -n) for it in paths for n in (1, 2)] for paths in (known_ham, known_spam))
    )
    spam_filter.allow("@scuola.example.org")
    spam_filter.block("@replica-outlet.example.net")
    arrivals = [
        (now - (day + draw.random()) * DAY, draw.choice(paths))
        for day in range(DAYS)
        for paths, most in ((known_ham, 16), (draw.sample(known_spam[day // 7 * 5 :][:5], 2), 7))
        for _ in range(draw.randint(most // 3, most))
    ]
    arrivals += [(now - draw.random() * 3 * DAY, it) for it in ham + spam if it.stem in NEW]
    judge, entries = Filter(directory), []
    for number, (moment, path) in enumerate(sorted(arrivals)):
        decision = decide(judge, again(path, number))
        action = "moved to Junk" if decision.verdict == "spam" else "left in the inbox"
        if path.stem == "book-order":
            action = history.PROBABLY_WANTED
        entries.append(history.entry_for(decision, action, model=judge.model)._replace(time=moment))
    history.record(directory, entries)
    spam_filter.learn("spam", again(CORPORA / "spam/loan.eml", -3))


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    main(sys.argv[1])
