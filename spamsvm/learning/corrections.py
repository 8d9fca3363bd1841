"""Gives each correction as much weight as it needs, so that similar mail follows it.

Where no weight would do, the address book still holds the verdict of that very message.
"""

from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.calibration import Calibration
from spamsvm.model.settings import Settings
from spamsvm.progress import SILENT, Progress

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
    scores_all: bool = True,
) -> Solution:
    """Raises the corrections' weights until each passes the cut-off in force.

    They start from 1 in every fit, so a weight falls again once other samples make it needless.
    Without `scores_all`, the other rows may get no score.
    """
    examples = problem.examples
    raised = {row: 1.0 for row in examples.corrections if problem.weight(row) == 1}

    def falls_short(row: int, solution: Solution) -> bool:
        sign = examples.signs[row]
        highest = _HIGHEST_GOAL + sign * calibration.shift
        goal = min(calibration.cutoff(examples.labels[row]) + _SLACK, highest)
        return sign * solution.scores[row] < goal

    scored = None if scores_all else list(raised)
    while True:
        start = problem.solve(settings, start, raised=raised, scored=scored)
        rows = [row for row in raised if raised[row] < highest_weight and falls_short(row, start)]
        if not rows:
            break
        raised = raised | {row: raised[row] * _WEIGHT_STEP for row in rows}
    if not start.converged:
        progress.warn("the solver stopped before it converged; a lower -C would help")
    return start
