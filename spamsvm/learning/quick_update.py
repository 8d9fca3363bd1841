"""Takes a few corrections into the model without fitting all of it again."""

from __future__ import annotations

import random
from array import array
from collections.abc import Sequence

from spamsvm.features.matrix import UNSEEN_SCALE, Scaling
from spamsvm.learning.fit import Examples, Problem, Solution
from spamsvm.learning.full_fit import refit, solve_and_keep_weights
from spamsvm.model.model import Model, Summary, write_model
from spamsvm.store.transaction import Workspace

_ALWAYS_REFIT_SAMPLES = 200
_GROWTH_BETWEEN_REFITS = 0.25
_QUICK_SUPPORT_VECTORS = 1500
_QUICK_CORRECTIONS = 200
_QUICK_OTHERS = 400


def update(workspace: Workspace, taught: Sequence[int]) -> None:
    """Takes in the samples numbered in `taught`, quickly where that is as good as a full fit."""
    model = workspace.model
    if model is None or model.settings.needs_smo or _has_outgrown(model.summary, len(taught)):
        refit(workspace)
    else:
        _update_quickly(workspace, model, taught)


def _has_outgrown(summary: Summary, taught: int) -> bool:
    is_small = summary.fitted < _ALWAYS_REFIT_SAMPLES
    return is_small or summary.quick_updates + taught > _GROWTH_BETWEEN_REFITS * summary.fitted


def _update_quickly(workspace: Workspace, model: Model, taught: Sequence[int]) -> None:
    """Solves for a block of the dual variables, with the others and the scaling held fixed.

    The block is drawn anew each time, so a run of updates converges on the whole problem.
    """
    old = model.machine
    coefficient_of = dict(zip(old.support_numbers, old.coefficients, strict=True))
    draw = random.Random(model.summary.quick_updates)
    block = {*taught, *workspace.store.numbers("correction")[-_QUICK_CORRECTIONS:]}
    for pool, most in (
        (list(coefficient_of), _QUICK_SUPPORT_VECTORS),
        (workspace.store.numbers(), _QUICK_OTHERS),
    ):
        block.update(draw.sample(pool, min(most, len(pool))))
    numbers = sorted(block)
    samples = list(filter(None, map(workspace.store.numbered, numbers)))

    matrix = workspace.matrix(numbers, old.vocabulary)
    spread = matrix.vocabulary.spread
    scales = old.scales and spread(old.vocabulary, old.scales, UNSEEN_SCALE)
    problem = Problem(
        Examples.of(matrix, samples), model.settings.tokenizer, scaling=Scaling(scales, None)
    )
    coefficients = array("d", [coefficient_of.pop(number, 0) for number in numbers])
    start = Solution(coefficients, old.bias, spread(old.vocabulary, old.weights, 0), [], True)
    new = problem.machine(solve_and_keep_weights(workspace, problem, samples, start), numbers)
    machine = new._replace(
        support_numbers=array("q", [*coefficient_of, *new.support_numbers]),
        coefficients=array("d", [*coefficient_of.values(), *new.coefficients]),
    )

    def write(path: str, summary: Summary) -> None:
        updates = model.summary.quick_updates + len(taught)
        summary = summary._replace(fitted=model.summary.fitted, quick_updates=updates)
        write_model(path, summary, model.settings, machine, model.calibration)

    workspace.stage_model(write)
