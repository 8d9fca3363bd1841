"""How the filter fares with people who have little mail, make mistakes and seldom correct it.

Wrong labels and a mailbox of mostly spam are replays: see accuracy.py, with --flip and on enron5.
"""

import argparse
import random
import re
import shutil
import tempfile
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

from accuracy import Batch, paths_of
from measuring import in_order

from spamsvm import SpamFilter

BULK = re.compile(rb"(?im)^List-(Id|Unsubscribe):")
SIZES = ((1, 10), (3, 100), (10, 100), (20, 1000), (30, 30), (30, 100), (100, 100), (100, 1000))


def is_skipped(raw: bytes, habit: str) -> bool:
    return habit == "skimming" and bool(BULK.search(raw.partition(b"\n\n")[0]))


def live(
    start: Batch, mail: Batch, home: Path, a_day: int, habit: str = ""
) -> Counter[str | tuple[str, str]]:
    """`start` is sorted rightly. Then `mail` comes day by day, and each night the recipe runs.

    A trusting person never looks in Junk. A skimming one opens no newsletter or list post.
    """
    rng, tally, spam_filter = random.Random(1), Counter(), SpamFilter(home / "model")
    inbox, junk = home / "Maildir", home / "Maildir/.Junk"
    for folder in (inbox, junk):
        (folder / "cur").mkdir(parents=True)

    def lived(label: str, verdict: str) -> tuple[Path, str]:
        """Returns where the message ends up, and its flags."""
        if label == "ham" and (verdict, habit) == ("spam", "trusting"):
            return junk, ""
        if label == "ham":
            is_read = verdict == "spam" or rng.random() < 0.9  # lost mail is rescued
            return inbox, rng.choices(("RS", "S"), (25, 65))[0] if is_read else ""
        is_moved = verdict == "spam" or rng.random() < 0.3
        return junk if is_moved else inbox, "S" * (rng.random() < 0.2)

    def put(label: str, path: Path, folder: Path, flags: str, stamp: str = "") -> None:
        raw = path.read_bytes()
        raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
        name = f"{path.stem}.{label}:2,{'' if is_skipped(raw, habit) else flags}"
        (folder / "cur" / name).write_bytes(stamp.encode() + raw)

    for label, path in start:
        put(label, path, inbox if label == "ham" else junk, "S")
    for first in range(0, len(mail), a_day):
        spam_filter.train(inbox=inbox, spam=junk)
        day = mail[first : first + a_day]
        for (label, path), result in zip(day, spam_filter.classify(paths_of(day)), strict=True):
            tally.update([label, (label, result.verdict)])
            stamp = f"X-SpamSVM: {result.verdict}; score={result.score:.4f}\n"
            put(label, path, *lived(label, result.verdict), stamp)
    return tally


def summed_up(tally: Counter[str | tuple[str, str]]) -> str:
    unsure, caught = tally["ham", "unsure"] / tally["ham"], tally["spam", "spam"] / tally["spam"]
    lost = f"ham lost {tally['ham', 'spam']} of {tally['ham']:,}"
    return f"{lost}, ham unsure {unsure:.1%}, spam missed {1 - caught:.0%}"


def careless(mail: Batch, home: Path, habit: str = "") -> str:
    """After 300 sorted messages come 100 a day."""
    return summed_up(live(mail[:300], mail[300:4000], home, 100, habit))


def trusting(mail: Batch, home: Path) -> str:
    return careless(mail, home, "trusting")


def skimming(mail: Batch, home: Path) -> str:
    return careless(mail, home, "skimming")


def first_weeks(mail: Batch, home: Path, habit: str = "") -> str:
    """A new account has 100 ham and 20 spam, and gets 1,000 messages, 50 a day. Three accounts."""
    tally: Counter[str | tuple[str, str]] = Counter()
    for number in range(3):
        later = mail[number * max(0, len(mail) - 1200) // 2 :]
        ham, spam = ([it for it in later if it[0] == label] for label in ("ham", "spam"))
        opened = (it for it in ham if not is_skipped(it[1].read_bytes(), habit))
        start = [*islice(opened, 100), *spam[:20]]
        new = [it for it in later if it not in start][:1000]
        tally += live(start, new, home / str(number), 50, habit)
    return summed_up(tally)


def first_weeks_skimming(mail: Batch, home: Path) -> str:
    return first_weeks(mail, home, "skimming")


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
    people = {
        person.__name__: person
        for person in (
            careless,
            trusting,
            skimming,
            first_weeks,
            first_weeks_skimming,
            scarce,
            disturbed,
        )
    }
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
