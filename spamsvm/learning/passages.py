"""Learns how much like spam a part of a message must be, for the whole to be called spam.

Passages are not cached, so some of the ham is read again, each by the fit that did not see it.
"""

from collections.abc import Callable, Iterator, Sequence

from spamsvm.features.extraction import Scorer
from spamsvm.learning.calibration import Assessment, tail_quantile
from spamsvm.learning.cross_validation import FoldFit
from spamsvm.learning.examples import Examples
from spamsvm.model.calibration import Calibration
from spamsvm.model.settings import Settings
from spamsvm.store.intake import learned_layer
from spamsvm.store.samples import unpacked
from spamsvm.workers import batched

# So much of the ham with the highest scores is read, and as much of the rest.
_ENOUGH_HAM = 280
# Each message's worst passage is a maximum already, and ten of those say too little of their tail.
_LEAST_IN_TAIL, _IN_TAIL = 10, 130
_LEAST_MARGIN, _WIDEST_MARGIN = 0.02, 0.55  # above the cut-off; the second reaches typical spam
_UNMEASURED_MARGIN = 0.35
_NO_PASSAGE = -2.0  # stands for a text too short to have one

_Probe = tuple[bytes, int]  # a compressed message, and how many it stands for


def passage_cutoff_finder(
    assessment: Assessment, examples: Examples, settings: Settings, packed: Callable[[int], bytes]
) -> Callable[[], float | None]:
    """Returns a function that finds the cut-off, or None if passages are off.

    `packed` gives the compressed message of a row. It is used at once, so that the function needs
    no database and can run in another process.
    """
    fits = [fit for fit in assessment.fits if fit.weights]
    shift = assessment.calibration.shift
    cutoff = assessment.calibration.spam_cutoff - shift  # the folds' scores have no shift
    if not (settings.guards_passages and fits):
        return lambda: None
    kept = set(examples.thinned(sorted(row for fit in fits for row in fit.scores)))

    def probes(fit: FoldFit) -> Iterator[_Probe]:
        ham = [
            row for row, score in fit.scores.items() if examples.signs[row] < 0 and score < cutoff
        ]
        ham = [row for row in ham if row in kept and row not in assessment.doubted]
        ham.sort(key=lambda row: (row not in examples.corrections, -fit.scores[row]))
        top = _ENOUGH_HAM // len(fits)
        step = 1 + len(ham[top:]) // top
        yield from ((packed(row), 1) for row in ham[:top])
        yield from ((packed(row), step) for row in ham[top::step])

    def strengths(fit: FoldFit, its_probes: list[_Probe]) -> list[float]:
        reader = settings.view_reader()
        scales, weights = (memoryview(each).cast("f") for each in (fit.scales, fit.weights))
        scorer = Scorer(examples.matrix.vocabulary, scales, weights, fit.bias)
        found = []
        for batch in batched(its_probes, lambda probe: len(probe[0])):
            messages = [learned_layer(unpacked(data) or b"") for data, _ in batch]
            for views, (_, count) in zip(
                reader.all_views(messages, in_order=False), batch, strict=True
            ):
                strength = scorer.score(views, cutoff)[1]
                found += [_NO_PASSAGE if strength is None else strength] * count
        return found

    tasks = [(fit, list(probes(fit))) for fit in fits]

    def find() -> float:
        ham = [strength for task in tasks for strength in strengths(*task)]
        return beyond_ham(ham, cutoff, settings.passage_loss) + shift

    return find


def beyond_ham(strengths: Sequence[float], cutoff: float, rate: float) -> float:
    """Reads it from the ham's tail, as for whole messages, but never below their usual cut-off."""
    lowest = max(cutoff, Calibration().spam_cutoff)
    if sum(strength > _NO_PASSAGE for strength in strengths) < _LEAST_IN_TAIL:
        return max(lowest, max(strengths, default=lowest)) + _UNMEASURED_MARGIN
    by_tail = tail_quantile(
        strengths, rate, min(max(len(strengths) // 5, _LEAST_IN_TAIL), _IN_TAIL)
    )
    # The fitted tail can overshoot, but what ham has really reached is no guess.
    highest = max(lowest + _WIDEST_MARGIN, max(strengths) + _LEAST_MARGIN)
    return max(lowest + _LEAST_MARGIN, min(by_tail, highest))
