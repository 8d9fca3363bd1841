"""Makes corrections hold: by as much weight as each needs, and failing that by a pin."""

from collections.abc import Iterable, Sequence

from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.calibration import Calibration
from spamsvm.model.pins import key_of_message
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress
from spamsvm.store.intake import learned_reading
from spamsvm.store.samples import Sample, Store

_WEIGHT_STEP = 3.0
_HIGHEST_WEIGHT = 243.0
_SLACK = 0.05  # for a copy that came by another route
_HIGHEST_GOAL = 0.95  # no weight takes a sample past the margin at 1


def solve_for_corrections(
    problem: Problem,
    settings: Settings,
    calibration: Calibration,
    start: Solution | None = None,
    progress: Progress = SILENT,
    highest_weight: float = _HIGHEST_WEIGHT,
) -> Solution:
    """Raises the corrections' weights until each passes the cut-off in force.

    They start from 1 in every fit, so a weight falls again once other samples make it needless.
    """
    examples = problem.examples
    raised = {row: 1.0 for row in examples.corrections if problem.weight(row) == 1}

    def falls_short(row: int, solution: Solution) -> bool:
        goal = min(calibration.cutoff(examples.labels[row]) + _SLACK, _HIGHEST_GOAL)
        return examples.signs[row] * solution.scores[row] < goal

    while True:
        start = problem.solve(settings, start, raised=raised)
        rows = [row for row in raised if raised[row] < highest_weight and falls_short(row, start)]
        if not rows:
            break
        raised = raised | {row: raised[row] * _WEIGHT_STEP for row in rows}
    if not start.converged:
        progress.warn("the solver stopped before it converged; a lower -C would help")
    return start


def pins_for(
    store: Store, samples: Sequence[Sample], scores: Sequence[float], calibration: Calibration
) -> dict[int, str]:
    """Returns a pin for each correction among the samples whose score does not hold it."""

    def falls_short(sample: Sample, score: float) -> bool:
        weakened = score - _SLACK / 2 if sample.label == "spam" else score + _SLACK / 2
        return sample.origin == "correction" and calibration.verdict(weakened) != sample.label

    pairs = zip(samples, scores, strict=True)
    return as_pins(store, [sample for sample, score in pairs if falls_short(sample, score)])


def as_pins(store: Store, samples: Iterable[Sample]) -> dict[int, str]:
    stored = ((store.message(sample.number), sample.label) for sample in samples)
    return {key_of_message(learned_reading(raw)): label for raw, label in stored if raw}
