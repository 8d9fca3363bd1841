"""Spares a large model the full fit, when a nightly `train` has found only a little new mail."""

from collections.abc import Sequence

from spamsvm.learning import incremental_fit
from spamsvm.learning.assessment import FIRMLY_WRONG, TURNED
from spamsvm.store.samples import Evidence
from spamsvm.store.transaction import Transaction

_LARGE = 10_000  # samples; a full fit of fewer takes about a second
_SMALL_SHARE = 0.03  # of them, added up since the last full fit


def is_small_change(transaction: Transaction, taught: Sequence[int]) -> bool:
    if not (transaction.model and incremental_fit.suffices(transaction, len(taught))):
        return False
    summary = transaction.model.summary
    changes = summary.quick_updates + len(taught)
    return summary.fitted >= _LARGE and changes <= _SMALL_SHARE * summary.fitted


def screened(transaction: Transaction, taught: Sequence[int]) -> list[int]:
    """Returns those to learn now. The others look mislabelled, and wait for the next full fit.

    The model has not seen them, so its scores serve as those of cross-validation would.
    """
    store, model, trusted = transaction.site, transaction.model, []
    scores = model.scores_of(list(transaction.vectors(taught))) if model else ()
    for sample, score in zip(map(store.numbered, taught), scores, strict=True):
        if sample:
            wrongness = -score if sample.label == "spam" else score
            limit = TURNED if sample.evidence == Evidence.WEAK else FIRMLY_WRONG
            is_vouched = sample.origin == "correction" or sample.evidence == Evidence.FIRM
            is_doubted = wrongness > limit and not is_vouched
            store.annotate(sample.number, doubted=is_doubted)
            trusted += [sample.number] * (not is_doubted)
    return trusted
