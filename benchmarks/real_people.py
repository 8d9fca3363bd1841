"""How the filter fares with people who have little mail, make mistakes and seldom correct it.

Wrong labels and a mailbox of mostly spam are replays: see accuracy.py, with --flip and on enron5.
"""

import argparse
import random
import shutil
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from accuracy import Batch, paths_of
from measuring import in_order

from spamsvm import SpamFilter

SIZES = ((1, 10), (3, 100), (10, 100), (20, 1000), (30, 30), (30, 100), (100, 100), (100, 1000))


def careless(mail: Batch, home: Path) -> str:
    """After 300 sorted messages come 100 a day, and each night the nightly recipe runs."""
    rng, tally, spam_filter = random.Random(1), Counter(), SpamFilter(home / "model")
    inbox, junk = home / "Maildir", home / "Maildir/.Junk"
    for folder in (inbox, junk):
        (folder / "cur").mkdir(parents=True)

    def lived(label: str, verdict: str) -> tuple[Path, str]:
        """Returns where the message ends up, and its flags."""
        if label == "ham":
            is_read = verdict == "spam" or rng.random() < 0.9  # lost mail is rescued
            return inbox, rng.choices(("RS", "S"), (25, 65))[0] if is_read else ""
        is_moved = verdict == "spam" or rng.random() < 0.3
        return junk if is_moved else inbox, "S" * (rng.random() < 0.2)

    for label, path in mail[:300]:
        shutil.copy(path, (inbox if label == "ham" else junk) / f"cur/{path.stem}.{label}:2,S")
    for start in range(300, min(len(mail), 4000), 100):
        spam_filter.train(inbox=inbox, spam=junk)
        day = mail[start : start + 100]
        for (label, path), result in zip(day, spam_filter.classify(paths_of(day)), strict=True):
            tally.update([label, (label, result.verdict)])
            folder, flags = lived(label, result.verdict)
            raw = path.read_bytes()
            raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
            stamp = f"X-SpamSVM: {result.verdict}; score={result.score}\n".encode()
            (folder / f"cur/{path.stem}.{label}:2,{flags}").write_bytes(stamp + raw)
    missed = 1 - tally["spam", "spam"] / tally["spam"]
    return f"ham lost {tally['ham', 'spam']} of {tally['ham']:,}, spam missed {missed:.0%}"


def called_spam(spam_filter: SpamFilter, paths: list[Path]) -> int:
    return sum(result.verdict == "spam" for result in spam_filter.classify(paths))


def scarce(mail: Batch, home: Path) -> str:
    """For each number of ham and spam taught, three draws, each judged on 300 others of a kind."""
    cells, rng = [], random.Random(1)
    for hams, spams in SIZES:
        lost = caught = 0
        for draw in range(3):
            ham = rng.sample(paths_of(mail, "ham"), hams + 300)
            spam = rng.sample(paths_of(mail, "spam"), spams + 300)
            spam_filter = SpamFilter(home / f"{hams}-{spams}-{draw}")
            spam_filter.train(ham[:hams], spam[:spams])
            lost += called_spam(spam_filter, ham[hams:])
            caught += called_spam(spam_filter, spam[spams:])
        cells.append(f"{hams}+{spams}: lost {lost / 900:.1%}, caught {caught / 900:.0%}")
    return "; ".join(cells)


def disturbed(mail: Batch, home: Path) -> str:
    """The later half's lost ham: as it is, after 3,000 near-copies of a spam, and an empty one."""
    early, late = mail[: len(mail) // 2], paths_of(mail[len(mail) // 2 :], "ham")
    SpamFilter(home / "calm").train(paths_of(early, "ham"), paths_of(early, "spam"))

    def lost_after(name: str, teach) -> int:
        spam_filter = SpamFilter(shutil.copytree(home / "calm", home / name))
        teach(spam_filter)
        return called_spam(spam_filter, late)

    def flood(path: Path) -> int:
        copies = [path.read_bytes() + b"\norder %d\n" % number for number in range(3000)]
        return lost_after(path.stem, lambda it: it.train(spam=copies))

    def empty(label: str) -> int:
        return lost_after(label, lambda it: (it.learn(label, b"Subject: \n\n"), it.train()))

    floods = list(map(flood, random.Random(1).sample(paths_of(early, "spam"), 5)))
    calm = called_spam(SpamFilter(home / "calm"), late)
    return f"ham lost {calm}; flooded {floods}; empty as ham {empty('ham')}, spam {empty('spam')}"


def main() -> None:
    people = {person.__name__: person for person in (careless, scarce, disturbed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders, each with an index")
    parser.add_argument("--only", choices=people, action="append")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    for corpus in options.corpora:
        for name in options.only or people:
            with tempfile.TemporaryDirectory() as home:
                print(corpus.name, name, people[name](in_order(corpus), Path(home)), flush=True)


if __name__ == "__main__":
    main()
