"""Time each solver beside its peers, on the same matrix and to the same tolerance.

    python benchmarks/solvers.py CORPUS
    python benchmarks/solvers.py CORPUS --only rbf linear --messages 30000 --no-peer

CORPUS holds ham/ and spam/, with one message a file. The result is a Markdown table. The peers are
scikit-learn's LIBSVM and LIBLINEAR, and oneDAL if scikit-learn-intelex is installed. Each check is
worked out here from the fitted model. For a fit it is the primal objective, so lower is better.
"""

import argparse
import ctypes
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn import svm as libsvm
from sklearn.datasets import make_classification, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

import spamsvm

Data: TypeAlias = tuple[Any, Any]  # a matrix, and a label for each row

PREDICTED_ROWS = 1000
ONE_CLASS_MESSAGES = 3000
SECONDS_FOR_REPEATS = 2
MOST_REPEATS = 9


class Case(NamedTuple):
    title: str
    data: Callable[[], Data]
    ours: Any
    peers: dict[str, Any]
    check: Callable[[Any, Data], float]
    with_prediction: bool = False


class Measure(NamedTuple):
    seconds: float
    megabytes: float | None  # the peak, beyond what the process held before
    check: float  # the case's own, or for a prediction the mean of |f(x)|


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


def dense_data(rows: int, columns: int, dtype: type, classes: int = 2) -> Data:
    points, labels = make_classification(
        rows, columns, n_informative=20, n_classes=classes, random_state=0
    )
    return points.astype(dtype), labels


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


def slacks(scores: Any, labels: Any) -> Any:
    return np.maximum(0, 1 - np.where(labels, scores, -scores))


def linear_objective(svm: Any, data: Data) -> float:
    """The sum over the machines, if there are more than two classes."""
    matrix, labels = data
    own = labels[:, np.newaxis] == svm.classes_[-len(svm.coef_) :]
    losses = slacks(matrix @ svm.coef_.T + svm.intercept_, own) ** (1 if svm.loss == "hinge" else 2)
    return float(((svm.coef_**2).sum() + (svm.intercept_**2).sum()) / 2 + svm.C * losses.sum())


def rbf_scores(svm: Any, matrix: Any) -> tuple[Any, float]:
    """f(x) and |w|^2 from the coefficients alone, with neither library's own prediction."""
    coefficients = svm.dual_coef_.T @ np.ones(1)  # SVC's are sparse if its input was
    matrix = matrix.astype(np.float64)
    support = matrix[svm.support_]
    blocks = (matrix[first : first + 2000] for first in range(0, matrix.shape[0], 2000))
    sums = np.concatenate([rbf_kernel(rows, support, svm.gamma) @ coefficients for rows in blocks])
    return sums + svm.intercept_[0], coefficients @ sums[svm.support_]


def rbf_objective(svm: Any, data: Data) -> float:
    scores, squared_norm = rbf_scores(svm, data[0])
    return float(squared_norm / 2 + svm.C * slacks(scores, data[1]).sum())


def one_class_objective(svm: Any, data: Data) -> float:
    scores, squared_norm = rbf_scores(svm, data[0])
    reward = svm.nu * len(scores) * svm.offset_[0]
    return float(squared_norm / 2 - reward + np.maximum(0, -scores).sum())


def regression_objective(svm: Any, data: Data) -> float:
    scores, squared_norm = rbf_scores(svm, data[0])
    excess = np.maximum(0, np.abs(scores - data[1]) - svm.epsilon)
    return float(squared_norm / 2 + svm.C * excess.sum())


def support_vectors(svm: Any, _: Data) -> float:
    return len(svm.support_)


def measures(case: Case, svm: Any) -> Iterator[Measure]:
    data = case.data()
    yield run(lambda: svm.fit(*data), lambda fitted: case.check(fitted, data))
    if case.with_prediction:
        queries = data[0][:PREDICTED_ROWS]
        yield run(lambda: svm.decision_function(queries), lambda f: float(np.abs(f).mean()))


def report(case: Case) -> None:
    titles = [case.title, f"Its prediction of {PREDICTED_ROWS:,} rows"]
    mine = list(measures(case, case.ours))
    theirs = {name: list(measures(case, peer)) for name, peer in case.peers.items()}
    for task, ours in enumerate(mine):
        memory = "" if ours.megabytes is None else f"{ours.megabytes:.0f} MB"
        start = [titles[task], f"{ours.seconds:.3g} s", memory]
        if not theirs:
            print_row(*start, "", "", f"{ours.check:.6g}")
        for name, results in theirs.items():
            peer = results[task]
            ratio, checks = peer.seconds / ours.seconds, f"{ours.check:.6g} / {peer.check:.6g}"
            print_row(*start, f"{name}: {peer.seconds:.3g} s", f"{ratio:.3g}", checks)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def onedal(**settings: Any) -> dict[str, Any]:
    """oneDAL's SVC by its name, or LIBSVM's where that is not installed."""
    try:
        from sklearnex.svm import SVC
    except ImportError:
        return {"LIBSVM": libsvm.SVC(**settings)}
    return {"oneDAL": SVC(**settings)}


def all_cases(options: argparse.Namespace) -> dict[str, Case]:
    mail = cache(lambda: mail_data(options.corpus, options.messages))
    dense = cache(dense_data)
    threads, cache_size = {"n_threads": options.threads}, {"cache_size": options.cache_size}

    def rbf(title: str, data: Any, gamma: float, check: Any = rbf_objective) -> Case:
        settings = {"C": 10, "gamma": gamma, **cache_size}
        ours = spamsvm.KernelSVM(**threads, **settings)
        peers = {"LIBSVM": libsvm.SVC(**settings)} if data is mail else onedal(**settings)
        return Case(title, data, ours, peers, check, with_prediction=True)

    def linear(title: str, data: Any, **settings: Any) -> Case:
        peers = {"LIBLINEAR": libsvm.LinearSVC(random_state=0, **settings)}
        return Case(title, data, spamsvm.LinearSVM(**threads, **settings), peers, linear_objective)

    one_class = {"nu": 0.1, "gamma": 0.5, **cache_size}
    regression = {"C": 1, "gamma": 1 / 50, **cache_size}
    return {
        "tall": linear("Linear fit, 100,000 rows of 50", partial(dense, 100_000, 50, float)),
        "dense": rbf("RBF fit, 10,000 rows of 50", partial(dense, 10_000, 50, np.float32), 1 / 50),
        "wide": rbf(
            "RBF fit, 10,000 rows of 784", partial(dense, 10_000, 784, np.float32), 1 / 784
        ),
        "rbf": rbf("RBF fit, mail", mail, 0.5),
        "linear": linear("Linear fit, mail", mail, C=10, loss="hinge", tol=1e-3, max_iter=100_000),
        "one-class": Case(
            f"One-class fit, {ONE_CLASS_MESSAGES:,} messages",
            lambda: (mail()[0][:ONE_CLASS_MESSAGES], None),
            spamsvm.OneClassSVM(**threads, **one_class),
            {"LIBSVM": libsvm.OneClassSVM(**one_class)},
            one_class_objective,
        ),
        "pairs": rbf(
            "RBF fit, 10 classes, 10,000 rows of 50",
            partial(dense, 10_000, 50, np.float32, 10),
            1 / 50,
            support_vectors,
        ),
        "rest": linear(
            "Linear fit, 10 classes, 20,000 rows of 50", partial(dense, 20_000, 50, float, 10)
        ),
        "regression": Case(
            "RBF regression, 5,000 rows of 50",
            partial(dense, 5000, 50, float),
            spamsvm.KernelSVR(**threads, **regression),
            {"LIBSVM": libsvm.SVR(**regression)},
            regression_objective,
        ),
        "clustering": Case(
            "Clustering, 10,000 rows in two moons",
            partial(make_moons, 10_000, noise=0.05, random_state=0),
            spamsvm.SupportVectorClustering(gamma=20, **threads, **cache_size),
            {},
            lambda fitted, _: fitted.n_clusters_,
        ),
        "bayesian": Case(
            "Bayesian fit, mail", mail, spamsvm.BayesianSVM(), {}, lambda fitted, _: fitted.C_
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--messages", type=int, help="use this many; more are spliced from pairs")
    parser.add_argument("--only", nargs="+", metavar="CASE", help="run only these")
    parser.add_argument("--no-peer", action="store_true", help="skip the peers, which are slow")
    parser.add_argument("--onedal-on-mail", action="store_true", help="add oneDAL to the case rbf")
    parser.add_argument("--cache-size", type=float, default=200, help="megabytes, for both sides")
    parser.add_argument("--threads", type=int, help="for our solvers; by default all CPUs")
    options = parser.parse_args()
    cases = all_cases(options)
    if unknown := set(options.only or ()) - cases.keys():
        parser.error(f"there is no case {unknown.pop()}; choose from {', '.join(cases)}")
    if options.onedal_on_mail:
        cases["rbf"].peers.update(onedal(C=10, gamma=0.5, cache_size=options.cache_size))

    print_row("Task", "Ours", "Extra memory", "Peer", "Times as fast", "Check, ours / theirs")
    print_row(*["---"] * 6)
    for name in options.only or cases:
        report(cases[name]._replace(peers={}) if options.no_peer else cases[name])


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):  # Idle BLAS threads spin, and would slow what is timed next.
        main()
