"""Learns how much like spam a part of a message must be, for the whole to be called spam.

Passages are not cached, so some of the ham is read again, each by the fit that did not see it.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from spamsvm.features.extraction import Scorer
from spamsvm.learning.assessment import Assessment
from spamsvm.learning.cross_validation import FoldFit
from spamsvm.learning.examples import Examples
from spamsvm.model.settings import Settings
from spamsvm.store.intake import learned_reading
from spamsvm.store.samples import unpacked
from spamsvm.workers import batched, each_done

# So much of the ham with the highest scores is read, and as much of the rest.
_ENOUGH_HAM = 400
_IN_TAIL = 10
_LEAST_MARGIN, _UNMEASURED_MARGIN = 0.1, 0.35  # above the cut-off for whole messages
_SPREAD_MARGIN = 0.15  # since future ham is less familiar than a fold's
_TYPICAL_SPAM = 1.0

_Probe = tuple[bytes, float]  # a compressed message, and how many it stands for


def passage_cutoff(
    assessment: Assessment,
    examples: Examples,
    settings: Settings,
    packed: Callable[[int], bytes],
    jobs: int,
) -> float | None:
    """Returns the strength that only its share of `ham_loss` should reach, if there is a guard.

    `packed` gives the compressed message of a row.
    """
    fits = [fit for fit in assessment.fits if fit.weights]
    cutoff = assessment.calibration.spam_cutoff
    if not (settings.guards_passages and fits):
        return None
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

    def strengths(task: tuple[int, list[_Probe]]) -> list[tuple[float, float]]:
        fit, reader = fits[task[0]], settings.view_reader()
        scales, weights = (memoryview(each).cast("f") for each in (fit.scales, fit.weights))
        scorer = Scorer(examples.matrix.vocabulary, scales, weights, fit.bias)
        found = []
        for batch in batched(task[1], lambda probe: len(probe[0])):
            messages = [learned_reading(unpacked(data) or b"") for data, _ in batch]
            for views, (_, count) in zip(
                reader.all_views(messages, in_order=False), batch, strict=True
            ):
                strength = scorer.score(views, cutoff)[1]
                found.append((-math.inf if strength is None else strength, count))
        return found

    tasks = [(number, list(probes(fit))) for number, fit in enumerate(fits)]
    done = each_done(strengths, tasks, min(jobs, len(tasks)))
    ham = sorted((each for _, some in done for each in some), reverse=True)
    return beyond_ham(ham, cutoff, settings.passage_loss)


def beyond_ham(ham: Sequence[tuple[float, float]], cutoff: float, rate: float) -> float:
    """Takes the strengths from the top down, each with how many messages it stands for."""
    if len(ham) <= _IN_TAIL or ham[_IN_TAIL][0] == -math.inf:
        return max([cutoff, *(strength for strength, _ in ham[:1])]) + _UNMEASURED_MARGIN
    return max(_beyond_tail(ham, rate), _beyond_spread(ham, rate), cutoff + _LEAST_MARGIN)


def _beyond_tail(ham: Sequence[tuple[float, float]], rate: float) -> float:
    """Fits an exponential tail to the highest strengths, as `cutoffs.py` does to scores."""
    tail, base = ham[:_IN_TAIL], ham[_IN_TAIL][0]
    in_tail = sum(count for _, count in tail)
    mean_excess = sum((strength - base) * count for strength, count in tail) / in_tail
    return base + mean_excess * math.log(in_tail / (rate * sum(count for _, count in ham)))


def _beyond_spread(ham: Sequence[tuple[float, float]], rate: float) -> float:
    """The tail alone is too short where there is little ham, or the hardest is never learned."""
    from statistics import NormalDist, fmean  # slow to import, and a quick update does without

    strengths, counts = zip(*(each for each in ham if each[0] > -math.inf), strict=True)
    mean = fmean(strengths, counts)
    spread = math.sqrt(fmean([(strength - mean) ** 2 for strength in strengths], counts))
    bound = mean - spread * NormalDist().inv_cdf(rate)
    return min(bound + _SPREAD_MARGIN, _TYPICAL_SPAM)
