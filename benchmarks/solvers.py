"""Time each solver beside scikit-learn's, on the same matrix and to the same tolerance.

    python benchmarks/solvers.py CORPUS
    python benchmarks/solvers.py CORPUS --messages 30000 --only rbf linear --no-peer

CORPUS holds ham/ and spam/, with one message a file. Each objective is the primal one, worked out
here from the fitted model, so lower is better.
"""

import argparse
import ctypes
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

import spamsvm

Data: TypeAlias = tuple[Any, Any]  # a matrix, and a bool for each row

PREDICTED_ROWS = 1000
SECONDS_FOR_REPEATS = 5
MOST_REPEATS = 9


class Measure(NamedTuple):
    seconds: float
    megabytes: float | None  # the peak, beyond what the process held before
    check: float  # the objective, or for a prediction the mean of |f(x)|


def read_messages(corpus: Path, count: int | None) -> list[tuple[bytes, bool]]:
    """The corpus in a fixed random order, cut or extended to `count` messages."""
    rng = random.Random(0)
    folders = {spam: corpus / ("spam" if spam else "ham") for spam in (False, True)}
    mail = {
        spam: [p.read_bytes() for p in sorted(path.iterdir())] for spam, path in folders.items()
    }
    messages = [(raw, spam) for spam in mail for raw in mail[spam]]
    rng.shuffle(messages)
    for raw, spam in rng.choices(messages, k=max(0, (count or 0) - len(messages))):
        messages.append((spliced(raw, rng.choice(mail[spam]), rng), spam))
    return messages[:count]


def spliced(first: bytes, second: bytes, rng: random.Random) -> bytes:
    """A new message: the header of the first, and a random half of the lines of both bodies."""
    header, _, body = first.partition(b"\n\n")
    lines = body.splitlines(True) + second.partition(b"\n\n")[2].splitlines(True)
    # MIME boundaries and part headers stay, so that the message keeps its structure.
    kept = [
        line for line in lines if line.startswith((b"--", b"Content-", b"\n")) or rng.random() < 0.5
    ]
    return header + b"\n\n" + b"".join(kept)


def mail_data(corpus: Path, count: int | None) -> Data:
    raws, labels = zip(*read_messages(corpus, count), strict=True)
    matrix = spamsvm.MailVectorizer().fit_transform(raws, labels)
    return matrix.astype(np.float64), np.array(labels)


def dense_data() -> Data:
    points, classes = make_classification(10_000, 50, n_informative=20, random_state=0)
    return points, classes == 1


def resident_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def run(work: Callable[[], Any], check: Callable[[Any], float]) -> Measure:
    """The median time of as many runs as fit a few seconds, and on Linux the first one's memory."""
    before = peak = None
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)  # or else the work would reuse freed memory unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = resident_megabytes("VmRSS")
    times: list[float] = []
    while sum(times) < SECONDS_FOR_REPEATS and len(times) < MOST_REPEATS:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if before is not None and peak is None:
            peak = resident_megabytes("VmHWM") - before
    return Measure(statistics.median(times), peak, check(result))


def hinge_sum(scores: Any, labels: Any) -> float:
    return float(np.maximum(0, 1 - np.where(labels, scores, -scores)).sum())


def linear_objective(svm: Any, data: Data) -> float:
    squared_norm = (svm.coef_**2).sum() + svm.intercept_[0] ** 2
    return float(squared_norm / 2 + svm.C * hinge_sum(svm.decision_function(data[0]), data[1]))


def rbf_objective(svm: Any, data: Data) -> float:
    """It uses the coefficients alone, and neither library's own prediction."""
    matrix, labels = data
    coefficients = svm.dual_coef_.T @ np.ones(1)  # SVC's are sparse if its input was
    support = matrix[svm.support_]
    blocks = (matrix[first : first + 2000] for first in range(0, len(labels), 2000))
    sums = np.concatenate(
        [rbf_kernel(block, support, svm.gamma) @ coefficients for block in blocks]
    )
    squared_norm = coefficients @ sums[svm.support_]
    return float(squared_norm / 2 + svm.C * hinge_sum(sums + svm.intercept_[0], labels))


def measure_rbf(svm: Any, data: Data) -> Iterator[Measure]:
    yield run(lambda: svm.fit(*data), lambda fitted: rbf_objective(fitted, data))
    queries = data[0][:PREDICTED_ROWS]
    yield run(lambda: svm.decision_function(queries), lambda scores: float(np.abs(scores).mean()))


def measure_linear(svm: Any, data: Data) -> Iterator[Measure]:
    yield run(lambda: svm.fit(*data), lambda fitted: linear_objective(fitted, data))


def print_row(name: str, ours: Measure, peer: Measure | None) -> None:
    def cells(measure: Measure | None) -> list[str]:
        if measure is None:
            return ["-"] * 3
        memory = "-" if measure.megabytes is None else f"{measure.megabytes:.0f}"
        return [f"{measure.seconds:.3f}", f"{measure.check:.4f}", memory]

    ratio = f"{peer.seconds / ours.seconds:.1f}" if peer else "-"
    pairs = zip(cells(ours), cells(peer), strict=True)
    print_cells(name, ratio, *(cell for pair in pairs for cell in pair))


def print_cells(name: str, *cells: str) -> None:
    print(f"{name:<18}", *(f"{cell:>11}" for cell in cells), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    cases = ["rbf", "linear", "dense"]
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--messages", type=int, help="use this many; more are spliced from pairs")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--no-peer", action="store_true", help="skip scikit-learn, which is slow")
    parser.add_argument("--cache-size", type=float, default=200, help="megabytes, for both sides")
    parser.add_argument("--threads", type=int, help="for KernelSVM; the others use one")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()

    def compare(names: list[str], measure: Any, data: Data, ours: Any, peer: Any) -> None:
        mine = list(measure(ours, data))
        theirs = [None] * len(mine) if options.no_peer else measure(peer, data)
        for row in zip(names, mine, theirs, strict=True):
            print_row(*row)

    def compare_rbf(name: str, data: Data, **settings: Any) -> None:
        settings |= {"tol": 1e-3, "cache_size": options.cache_size}
        ours = spamsvm.KernelSVM(n_threads=options.threads, **settings)
        compare([f"{name} fit", f"{name} prediction"], measure_rbf, data, ours, SVC(**settings))

    if options.only != ["dense"]:
        mail = mail_data(options.corpus, options.messages)
        (rows, columns), entries = mail[0].shape, mail[0].nnz
        size = (mail[0].data.nbytes + mail[0].indices.nbytes) / 2**20
        print(f"{rows} messages, {columns} columns, {entries // rows} a message, {size:.0f} MB")
    print(f"Prediction is of the first {PREDICTED_ROWS} rows, with mean |f(x)| for an objective.")
    print_cells("", "speed-up", "seconds", "peer", "objective", "peer", "extra MB", "peer")
    if "rbf" in options.only:
        compare_rbf("RBF", mail, C=10, gamma=0.5)
    if "linear" in options.only:
        settings: dict[str, Any] = {"C": 10, "loss": "hinge", "tol": 1e-3, "max_iter": 100_000}
        ours, peer = spamsvm.LinearSVM(**settings), LinearSVC(random_state=0, **settings)
        compare(["linear fit"], measure_linear, mail, ours, peer)
    if "dense" in options.only:
        dense = dense_data()
        compare_rbf("dense", dense, C=1, gamma=1 / (50 * dense[0].var()))  # SVC's defaults


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):  # Idle BLAS threads spin, and would slow what is timed next.
        main()
