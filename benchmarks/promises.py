"""Sets what the filter promises beside what it then does: the good mail lost, and the spam caught.

It is taught the start of a corpus, with all its spam or only the latest few, and judges the next
1,000 messages. The result is a Markdown table.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

from accuracy import Batch, paths_of
from measuring import in_order

from spamsvm import SpamFilter

SIZES = ((500, 3), (500, 10), (500, 30), (100, None), (500, None), (1200, None))  # ham, and spam


def cell(mail: Batch, hams: int, spams: int | None, ham_loss: float) -> tuple[str, int, int]:
    """Returns the text, the good messages that were lost, and how many there were."""
    places = [at for at, (label, _) in enumerate(mail) if label == "ham"]
    if len(places) <= hams:
        return "", 0, 0
    taught, later = mail[: places[hams]], mail[places[hams] :][:1000]
    with tempfile.TemporaryDirectory() as folder:
        spam_filter, spam = SpamFilter(folder), paths_of(taught, "spam")
        done = spam_filter.train(paths_of(taught, "ham"), spam[-(spams or 0) :], ham_loss=ham_loss)
        ham, spam = (
            [it.verdict == "spam" for it in spam_filter.classify(paths_of(later, label))]
            for label in ("ham", "spam")
        )
    shares = 100 * done.expected_spam_caught, 100 * sum(spam) / len(spam)
    return (
        f"{sum(ham) / len(ham) * 100:.1f} / {shares[0]:.0f} / {shares[1]:.0f}",
        sum(ham),
        len(ham),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders, each with an index")
    parser.add_argument("--ham-loss", type=float, default=0.001)
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    headings = (f"{hams:,} ham, {spams or 'all'} spam" for hams, spams in SIZES)
    print("| Lost / promised catch / real catch, in % |", " | ".join(headings), "|")
    print("|" + " --- |" * (len(SIZES) + 1))
    rows = []
    for corpus in options.corpora:
        rows.append([cell(in_order(corpus), *size, options.ham_loss) for size in SIZES])
        print(f"| `{corpus.name}` |", " | ".join(text for text, *_ in rows[-1]), "|", flush=True)
    columns = zip(*rows, strict=True)
    lost = (sum(it[1] for it in each) / max(1, sum(it[2] for it in each)) for each in columns)
    print("| All good mail lost |", " | ".join(f"{100 * share:.2f}" for share in lost), "|")


if __name__ == "__main__":
    main()
