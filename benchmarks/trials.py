"""Try the other machines on mail, each beside the plain way to do the same job.

    python benchmarks/trials.py CORPUS... [--only one-class transductive bayesian clustering]

Each CORPUS has an index in order of arrival, as in accuracy.py. The result is Markdown tables.
"""

import argparse
import re
import tempfile
import warnings
from collections.abc import Callable
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measuring import in_order
from sklearn.cluster import DBSCAN
from sklearn.metrics import log_loss, pair_confusion_matrix, roc_auc_score

from spamsvm import (
    BayesianSVM,
    KernelSVM,
    MailVectorizer,
    OneClassSVM,
    SpamFilter,
    SupportVectorClustering,
    TransductiveSVM,
)

LABELLED, UNLABELLED, DRAWS = 20, 1000, 5
TAUGHT, JUDGED = 2000, 1000
JUNK = 1000


class Mail(NamedTuple):
    messages: Any  # an array of bytes objects
    is_spam: Any

    def part(self, chosen: Any) -> "Mail":
        return Mail(self.messages[chosen], self.is_spam[chosen])

    def earlier_and_later(self) -> tuple["Mail", "Mail"]:
        taught = min(TAUGHT, len(self.messages) * 2 // 3)
        return self.part(slice(taught)), self.part(slice(taught, taught + JUDGED))


def read(corpus: Path) -> Mail:
    labels, paths = zip(*in_order(corpus), strict=True)
    return Mail(np.array([path.read_bytes() for path in paths], object), np.array(labels) == "spam")


def ranking_error(is_spam: Any, scores: Any) -> float:
    return float(100 * (1 - roc_auc_score(is_spam, scores)))


def filter_results(taught: Mail, judged: Mail) -> tuple[Any, Any]:
    """The scores and the probabilities of the filter itself."""
    with tempfile.TemporaryDirectory() as directory:
        spam_filter = SpamFilter(directory)
        ham, spam = (list(taught.messages[taught.is_spam == label]) for label in (False, True))
        spam_filter.train(ham=ham, spam=spam)
        results = spam_filter.classify(list(judged.messages))
    return np.array([(result.score, result.probability) for result in results]).T


def one_class(mail: Mail) -> list[str]:
    """Fit to the earlier ham alone, and rank the later mail by how novel it is."""
    earlier, later = mail.earlier_and_later()
    vectorizer = MailVectorizer()
    ham = vectorizer.fit_transform(earlier.messages[~earlier.is_spam])
    svm = OneClassSVM(nu=0.1, gamma=0.5).fit(ham)
    novelty = -svm.decision_function(vectorizer.transform(later.messages))
    few_spam = earlier.part(~earlier.is_spam | (np.cumsum(earlier.is_spam) <= 10))
    scores, _ = filter_results(few_spam, later)
    return [f"{ranking_error(later.is_spam, found):.1f}" for found in (novelty, scores)]


def transductive(mail: Mail) -> list[str]:
    """Fit to a few labelled messages and many unlabelled, and judge the unlabelled."""
    size = LABELLED + UNLABELLED
    rng, results = np.random.default_rng(0), []
    while len(results) < DRAWS:
        drawn = mail.part(rng.permutation(len(mail.messages))[:size])
        known, unknown = drawn.part(slice(LABELLED)), drawn.part(slice(LABELLED, None))
        if not 2 <= known.is_spam.sum() <= LABELLED - 2:
            continue
        rows = MailVectorizer().fit_transform(drawn.messages)
        labels = np.r_[known.is_spam, np.full(len(unknown.messages), -1)]
        machines = [
            KernelSVM(kernel="linear", C=10).fit(rows[:LABELLED], known.is_spam),
            TransductiveSVM("linear", 10).fit(rows, labels),
            TransductiveSVM("linear", 10, positive_share=unknown.is_spam.mean()).fit(rows, labels),
        ]
        scores = [svm.decision_function(rows[LABELLED:]) for svm in machines]
        scores.append(filter_results(known, unknown)[0])
        truth = unknown.is_spam
        results.append([(ranking_error(truth, f), 100 * np.mean((f > 0) != truth)) for f in scores])
    return [f"{ranking:.1f} / {error:.1f}" for ranking, error in np.mean(results, axis=0)]


def bayesian(mail: Mail) -> list[str]:
    """Fit to the earlier mail, and give probabilities for the later."""
    earlier, later = mail.earlier_and_later()
    vectorizer = MailVectorizer()  # Without y, whose scaling would make its own rows look easy.
    rows = vectorizer.fit_transform(earlier.messages)
    svm = BayesianSVM().fit(rows, earlier.is_spam)
    ours = svm.predict_proba(vectorizer.transform(later.messages))[:, 1]
    truth, both = later.is_spam, (ours, filter_results(earlier, later)[1])
    return [f"{log_loss(truth, p):.3f} / {ranking_error(truth, p):.2f}" for p in both]


def clustering(mail: Mail) -> list[str]:
    """Group the first spam, and count the pairs that are rightly or wrongly together."""
    junk = mail.messages[mail.is_spam][:JUNK]
    # No corpus names its campaigns. Messages that have the same words for a subject stand in.
    subjects = [str(BytesHeaderParser().parsebytes(raw)["subject"] or "") for raw in junk]
    keys = [" ".join(re.findall(r"[^\W\d]+", text.lower())) for text in subjects]
    campaigns = np.unique([key or str(n) for n, key in enumerate(keys)], return_inverse=True)[1]
    rows = MailVectorizer().fit_transform(junk)
    methods = [SupportVectorClustering(gamma) for gamma in (6, 8, 12)]
    cells = []
    for method in [*methods, DBSCAN(0.7, min_samples=1)]:
        found = method.fit_predict(rows)
        found = np.where(found < 0, len(found) + np.arange(len(found)), found)
        (_, wrong), (missed, right) = pair_confusion_matrix(campaigns, found)
        precision, recall = right / max(1, right + wrong), right / max(1, right + missed)
        cells.append(f"{(np.bincount(found) > 1).sum()} / {precision:.2f} / {recall:.2f}")
    return cells


# Each with the headings of its table.
TRIALS: dict[str, tuple[Callable[[Mail], list[str]], list[str]]] = {
    "one-class": (
        one_class,
        [
            "1 - AUC on later mail, in %",
            "One-class on ham",
            "The filter, given that ham and 10 spam",
        ],
    ),
    "transductive": (
        transductive,
        [
            "1 - AUC / error, in %",
            "Labels alone",
            "Transductive",
            "Told the true share of spam",
            "The filter",
        ],
    ),
    "bayesian": (
        bayesian,
        ["Log loss / 1 - AUC in %, on later mail", "Bayesian", "The filter"],
    ),
    "clustering": (
        clustering,
        ["Groups / precision / recall", "Clustering, γ = 6", "γ = 8", "γ = 12", "DBSCAN, ε = 0.7"],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* gave no features")  # Some mail is truly empty.
    corpora = {corpus.name: read(corpus) for corpus in options.corpora}
    for name in options.only:
        trial, headings = TRIALS[name]
        print("\n|", " | ".join(headings), "|\n|" + " --- |" * len(headings))
        for corpus, mail in corpora.items():
            print(f"| `{corpus}` |", " | ".join(trial(mail)), "|", flush=True)


if __name__ == "__main__":
    main()
