"""Sorting into folders, beside scikit-learn's LinearSVC on tf-idf and Debian's ifile.

A corpus's index has a line `FOLDER PATH` for each message, in time order.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from measuring import IMPORT_CLICK, in_order, measure, spamsvm
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from spamsvm import SpamFilter, StructuredSVM, Taxonomy
from spamsvm.features.terms import terms_of
from spamsvm.learning.folder_fit import fit_sorter
from spamsvm.mail.message import Message

MEASURES = ("accuracy", "tree", "speed", "scale")

Mail = list[tuple[str, Path]]


def lay_out(tree: Path, mail: Mail) -> None:
    for folder, path in mail:
        (tree / folder).mkdir(parents=True, exist_ok=True)
        (tree / folder / f"{path.stem}.eml").write_bytes(path.read_bytes())


def texts_of(mail: Mail) -> list[str]:
    return [path.read_text("latin-1") for _, path in mail]


def baseline(mail: Mail) -> Pipeline:
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
    return pipeline.fit(texts_of(mail), [folder for folder, _ in mail])


def ifile(home: Path, *arguments: str | Path) -> str:
    command = ["ifile", f"--db-file={home}/idata", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def ifile_guesses(home: Path, taught: Mail, judged: Mail) -> list[str]:
    by_folder = defaultdict(list)
    for folder, path in taught:
        by_folder[folder].append(path)
    for folder, paths in by_folder.items():
        ifile(home, f"--insert={folder}", *paths)
    lines = ifile(home, "--query", "--concise", *(path for _, path in judged)).splitlines()
    return [line.split()[-1] for line in lines]


def accuracy(mail: Mail, home: Path) -> None:
    """Every other hundred messages is guessed from all the mail before it."""
    spam_filter, right, sure = SpamFilter(home / "model"), defaultdict(list), []
    for start in range(100, len(mail), 200):
        taught, judged = mail[max(0, start - 200) : start], mail[start : start + 100]
        lay_out(home / "mail", taught)
        spam_filter.train(folders=home / "mail")
        ours = spam_filter.sort([path for _, path in judged])
        sure += [result.sure for result in ours]
        for name, guesses in (
            ("spamsvm", [result.folder for result in ours]),
            ("LinearSVC", baseline(mail[:start]).predict(texts_of(judged))),
            ("ifile", ifile_guesses(home, taught, judged)),
        ):
            right[name] += [guess == it[0] for guess, it in zip(guesses, judged, strict=True)]
    when_sure = [hit for hit, is_sure in zip(right["spamsvm"], sure, strict=True) if is_sure]
    shares = ", ".join(f"{name} {statistics.fmean(hits):.1%}" for name, hits in right.items())
    print(f"  right: {shares}")
    print(f"  sure of {statistics.fmean(sure):.0%}, right on {statistics.fmean(when_sure):.1%}")


def on_a_tree(mail: Mail) -> None:
    """Beside the sorter, a structured SVM on its rows. A name's first word is its parent folder."""
    letters = [terms_of(Message(path.read_bytes())) for _, path in mail]
    paths = [folder.replace("_", "/", 1) for folder, _ in mail]
    right = defaultdict(list)
    for start in range(500, len(mail), 1000):
        sorter = fit_sorter(letters[:start], paths[:start], 0.9)
        rows, _ = sorter.rows(letters[: start + 300])
        matrix = csr_matrix((rows.values, rows.indices, rows.offsets))
        ages = np.arange(start)[::-1]
        structured = StructuredSVM(Taxonomy(), tol=0.05)
        structured.fit(matrix[:start], paths[:start], 0.1 + 2 * 0.5 ** (ages / 500))
        for name, guesses in (
            ("sorter", [guess.folder for guess in sorter.guesses(letters[start : start + 300])]),
            ("structured", structured.predict(matrix[start:])),
        ):
            right[name] += map(str.__eq__, guesses, paths[start:])
    print("  right:", ", ".join(f"{name} {statistics.fmean(it):.1%}" for name, it in right.items()))


def costs(mail: Mail, home: Path, runs: int, *, with_baseline: bool) -> None:
    spam = home / "spam.eml"
    spam.write_bytes(b"Subject: WIN\n\nclaim your lottery prize now\n")
    ours, theirs = [], []
    for run in range(runs):
        ours.append(spamsvm("train", home / f"model{run}", "--folders", home / "mail"))
        if with_baseline:
            start = time.perf_counter()
            baseline(mail)
            theirs.append(time.perf_counter() - start)
    seconds, megabytes = map(statistics.median, zip(*ours, strict=True))
    beside = f"; LinearSVC {statistics.median(theirs):.2f} s" if theirs else ""
    print(f"  train {seconds:.2f} s, {megabytes:.0f} MB{beside}")
    model, raw = home / "model0", mail[-1][1].read_bytes()
    spamsvm("train", model, "--spam", spam)
    pairs = [
        (spamsvm("filter", model, "--sort", stdin=raw).seconds, measure(IMPORT_CLICK).seconds)
        for _ in range(21)
    ]
    ratio = statistics.median(own / click for own, click in pairs)
    size = (model / "folders.bin").stat().st_size / 2**20
    print(f"  filter --sort {ratio:.2f} of importing click; folders.bin {size:.1f} MB")


def lay_out_large(tree: Path, mail: Mail) -> None:
    """40,000 messages in 200 folders: each pass over the mail goes to other folders and words."""
    numbers = {folder: number for number, folder in enumerate(sorted({it[0] for it in mail}))}
    rng = random.Random(0)
    for count, (folder, path) in enumerate(islice(cycle(mail), 40_000)):
        turn = count // len(mail)
        header, _, body = path.read_bytes().partition(b"\n\n")
        words = (word + b"x%d" % turn * (rng.random() < 0.3) for word in body.split(b" "))
        target = tree / f"{(numbers[folder] + turn * len(numbers)) % 200}"
        target.mkdir(parents=True, exist_ok=True)
        (target / f"{count}.eml").write_bytes(b"%s\n\n%s\n%d\n" % (header, b" ".join(words), count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--measure", choices=MEASURES, default="accuracy")
    options = parser.parse_args()
    for corpus in options.corpora:
        print(corpus.name)
        mail = in_order(corpus)
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            if options.measure == "accuracy":
                accuracy(mail, home)
            elif options.measure == "tree":
                on_a_tree(mail)
            elif options.measure == "speed":
                lay_out(home / "mail", mail)
                costs(mail, home, 5, with_baseline=True)
            else:
                lay_out_large(home / "mail", mail)
                costs(mail, home, 1, with_baseline=False)


if __name__ == "__main__":
    main()
