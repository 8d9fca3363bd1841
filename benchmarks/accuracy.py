"""Replays corpora in order through spamsvm and bogofilter, both at their defaults.

A filter judges each batch of mail and is then taught its labels; the first batch is only taught.
"""

import argparse
import random
import subprocess
import tempfile
import warnings
from array import array
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from measuring import in_order, listing
from sklearn.metrics import roc_auc_score

from spamsvm import SpamFilter
from spamsvm.features.extraction import VIEWS, vector, view_of
from spamsvm.features.matrix import Matrix
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.settings import Settings

Batch = list[tuple[str, Path]]


class Judged(NamedTuple):
    score: float
    called_spam: bool


def paths_of(batch: Batch, label: str | None = None) -> list[Path]:
    return [path for its_label, path in batch if label in (None, its_label)]


def by_training(batches: list[Batch], folder: str) -> Iterator[Judged]:
    spam_filter = SpamFilter(folder)
    for taught, unseen in pairwise(batches):
        spam_filter.train(paths_of(taught, "ham"), paths_of(taught, "spam"))
        for result in spam_filter.classify(paths_of(unseen)):
            yield Judged(result.score, result.verdict == "spam")


def by_bogofilter(batches: list[Batch], folder: str) -> Iterator[Judged]:
    def bogofilter(flag: str, paths: list[Path]) -> list[str]:
        command = ["bogofilter", "-C", "-d", folder, flag, "-b"]
        done = subprocess.run(command, input=listing(paths), capture_output=True)
        return done.stdout.decode().splitlines()

    for taught, unseen in pairwise(batches):
        bogofilter("-n", paths_of(taught, "ham"))
        bogofilter("-s", paths_of(taught, "spam"))
        # It prints a second line for a message with "From " in its body; the first one counts.
        spamicity = dict(line.split() for line in reversed(bogofilter("-TT", paths_of(unseen))))
        for path in paths_of(unseen):
            score = float(spamicity[str(path)])
            yield Judged(score, score >= 0.99)


def without_view(view: str) -> Callable[[list[Batch], str], Iterator[Judged]]:
    """Ranks only: its verdicts go by the sign."""

    def kept(path: Path) -> bytes:
        ids = array("I", vector(unwrapped(path.read_bytes()), "views"))
        return array("I", [feature for feature in ids if view_of(feature) != view]).tobytes()

    def replay(batches: list[Batch], _folder: str) -> Iterator[Judged]:
        mail = sum(batches, [])
        labels = [SimpleNamespace(id="", label=it, origin="", strength=2) for it, _ in mail]
        examples = Examples(Matrix(map(kept, paths_of(mail))), labels)
        step = len(batches[0])
        for seen in range(step, len(mail), step):
            problem = Problem(examples, "views", range(seen))
            scores = problem.solve(Settings()).scores[seen : seen + step]
            yield from (Judged(score, score > 0) for score in scores)

    return replay


def show(name: str, mail: Batch, judged: list[Judged]) -> None:
    is_spam = [label == "spam" for label, _ in mail[-len(judged) :]]
    verdicts = list(zip(is_spam, (each.called_spam for each in judged), strict=True))
    error = 1 - roc_auc_score(is_spam, [each.score for each in judged])
    missed = verdicts.count((True, False)) / sum(is_spam)
    print(
        f"  {name:26}1 - AUC {error:.3%}   ham lost {verdicts.count((False, True))}"
        f" of {is_spam.count(False)}   spam missed {missed:.1%}",
        flush=True,
    )


def check_drift(mail: Batch) -> None:
    """Teaches 1,000 messages one by one, and judges the last 1,000 before and after a refit."""
    known, taught, unseen = mail[:-2000], mail[-2000:-1000], mail[-1000:]
    with tempfile.TemporaryDirectory() as folder:
        spam_filter = SpamFilter(folder)

        def judge(name: str) -> None:
            results = spam_filter.classify(paths_of(unseen))
            show(name, unseen, [Judged(r.score, r.verdict == "spam") for r in results])

        spam_filter.train(paths_of(known, "ham"), paths_of(known, "spam"))
        judge("before")
        for label, path in taught:
            spam_filter.learn(label, path)
        judge("after 1,000 incremental fits")
        spam_filter.train()
        judge("after a full fit")


def flipped(mail: Batch, share: float) -> Batch:
    rng, other = random.Random(0), {"ham": "spam", "spam": "ham"}
    return [(other[label] if rng.random() < share else label, path) for label, path in mail]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders, each with an index")
    parser.add_argument("--flip", type=float, default=0, help="teach this share of labels wrongly")
    parser.add_argument("--views", action="store_true", help="leave out each view in turn")
    parser.add_argument(
        "--drift", action="store_true", help="compare incremental fits with a full one"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)  # of conflicts in the corpora, and the like
    filters = {"spamsvm": by_training, "bogofilter": by_bogofilter}
    if options.views:  # not the words, since a message without them counts as almost empty
        filters = {f"without {view}": without_view(view) for view in ("nothing", *VIEWS[1:])}
    for corpus in options.corpora:
        print(corpus.name)
        mail = in_order(corpus)
        if options.drift:
            check_drift(mail)
            continue
        taught, step = flipped(mail, options.flip), 100 if len(mail) >= 1000 else 25
        batches = [taught[start : start + step] for start in range(0, len(mail), step)]
        for name, replay in filters.items():
            with tempfile.TemporaryDirectory() as folder:
                show(name, mail, list(replay(batches, folder)))


if __name__ == "__main__":
    main()
