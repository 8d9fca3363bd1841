"""Error rates, each with a 95% confidence interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest, norm, rankdata

from spamsvm.actions.samples import heading_of
from spamsvm.evaluation.corpus import Corpus
from spamsvm.evaluation.trials import Outcome


def summary(outcomes: Sequence[Outcome], mail: Corpus, most_mistakes: int) -> dict[str, Any]:
    ham = [outcome.verdict for outcome in outcomes if not outcome.is_spam]
    spam = [outcome.verdict for outcome in outcomes if outcome.is_spam]
    return {
        "ham": len(ham),
        "spam": len(spam),
        "ham_lost": proportion(ham.count("spam"), len(ham)),
        "spam_missed": proportion(len(spam) - spam.count("spam"), len(spam)),
        "unsure": proportion((ham + spam).count("unsure"), len(outcomes)),
        "ranking_error": ranking_error(outcomes),
        "verdicts": {
            label: {verdict: given.count(verdict) for verdict in ("ham", "unsure", "spam")}
            for label, given in (("ham", ham), ("spam", spam))
        },
        "alternatives": [_with_loss(outcomes, loss) for loss in sorted(outcomes[0].other_cutoffs)],
        "mistakes": [_described(outcome, mail) for outcome in _mistakes(outcomes)[:most_mistakes]],
    }


def proportion(count: int, total: int) -> dict[str, float]:
    """Returns the share, with the exact interval of Clopper and Pearson."""
    low, high = binomtest(count, total).proportion_ci()
    return {"count": count, "rate": count / total, "low": float(low), "high": float(high)}


def ranking_error(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Returns the chance that a ham outscores a spam, with DeLong's interval on the log scale."""
    scores = np.array([outcome.score for outcome in outcomes])
    is_spam = np.array([outcome.is_spam for outcome in outcomes])
    ranks = rankdata(scores)
    ham_errors = (ranks[~is_spam] - rankdata(scores[~is_spam])) / is_spam.sum()
    spam_errors = 1 - (ranks[is_spam] - rankdata(scores[is_spam])) / (~is_spam).sum()
    rate = float(ham_errors.mean())
    if rate == 0:  # the pairs of the smaller class are the most that can be independent
        pairs = min(len(ham_errors), len(spam_errors))
        return {"rate": 0.0, "low": 0.0, "high": proportion(0, pairs)["high"]}
    deviation = np.sqrt(sum(errors.var() / len(errors) for errors in (ham_errors, spam_errors)))
    factor = float(np.exp(norm.ppf(0.975) * deviation / rate))
    return {"rate": rate, "low": rate / factor, "high": min(1.0, rate * factor)}


def _with_loss(outcomes: Sequence[Outcome], ham_loss: float) -> dict[str, float]:
    """Returns what would be caught and lost with this value of the setting."""
    called_spam = [it.is_spam for it in outcomes if 0 < it.score >= it.other_cutoffs[ham_loss]]
    caught = sum(called_spam)
    return {"ham_loss": ham_loss, "spam_caught": caught, "ham_lost": len(called_spam) - caught}


def _mistakes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Puts lost ham first, since it costs most, and then goes by how wrong the score is."""

    def badness(outcome: Outcome) -> tuple[bool, float]:
        return outcome.verdict == "spam", -outcome.score if outcome.is_spam else outcome.score

    wrong = [outcome for outcome in outcomes if (outcome.verdict == "spam") != outcome.is_spam]
    wrong += [o for o in outcomes if o.verdict == "unsure" and not o.is_spam and o.score > 0]
    return sorted(wrong, key=badness, reverse=True)


def _described(outcome: Outcome, mail: Corpus) -> dict[str, Any]:
    entry = mail.entries[outcome.row]
    _, sender, subject = heading_of(entry.header())
    return {
        "source": entry.source,
        "id": entry.id,
        "from": sender,
        "subject": subject,
        "label": entry.label,
        "verdict": outcome.verdict,
        "score": outcome.score,
    }
