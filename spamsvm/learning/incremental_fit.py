"""Takes a few changed samples into the site's model without fitting all of it again."""

from __future__ import annotations

import random
from array import array
from collections.abc import Sequence
from functools import partial

from spamsvm.features.matrix import UNSEEN_SCALE, Scaling
from spamsvm.learning.corrections import solve_for_corrections
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem, Solution
from spamsvm.model.directory import MODEL
from spamsvm.model.model import Model, Summary, write_model
from spamsvm.store.observations import Evidence, Strength
from spamsvm.store.samples import Sample
from spamsvm.store.transaction import Transaction

_SUPPORT_VECTORS = 1500
_CORRECTIONS = 200
_OTHERS = 400
_MOST_UNCACHED = 500

_TAKEN_OUT = Sample(0, "", "ham", 0, "folder", Evidence.FOLDER, Strength.SOME, False)


def update(transaction: Transaction, model: Model, taught: Sequence[int]) -> None:
    """Solves for a block of the dual variables, with the others and the scaling held fixed.

    The block is drawn anew each time, so a run of updates converges on the whole problem.
    """
    store, old = transaction.site, model.parameters
    coefficient_of = dict(zip(old.support_numbers, old.coefficients, strict=True))
    draw = random.Random(model.summary.quick_updates)
    # A withdrawn sample joins the block with no weight, which takes its share out of the model.
    block = {*taught, *transaction.removed_vectors}
    block.update(store.latest_corrections(_CORRECTIONS))
    drawn = draw.sample(list(coefficient_of), min(_SUPPORT_VECTORS, len(coefficient_of)))
    drawn += store.draw_trusted(_OTHERS, draw)
    # In a store that has outgrown its cache, tokenising them all would take most of the time.
    cached = transaction.cache.holds(drawn)
    uncached = [number for number in drawn if number not in cached]
    block.update(cached, uncached[:_MOST_UNCACHED] if cached else uncached)
    numbers = sorted(block)
    samples = [store.numbered(number) or _TAKEN_OUT for number in numbers]

    matrix = transaction.matrix(numbers, old.vocabulary)
    spread = matrix.vocabulary.spread
    scales = old.scales and spread(old.vocabulary, old.scales, UNSEEN_SCALE)
    rows = [
        row
        for row, sample in enumerate(samples)
        if sample is not _TAKEN_OUT and sample.number not in transaction.damaged
    ]
    problem = Problem(
        Examples(matrix, samples), "", rows, Scaling(scales, None), shift=model.calibration.shift
    )
    coefficients = array("d", [coefficient_of.pop(number, 0) for number in numbers])
    start = Solution(coefficients, old.bias, spread(old.vocabulary, old.weights, 0), [], True)
    solution = solve_for_corrections(
        problem, model.settings, model.calibration, start, transaction.progress, scores_all=False
    )
    for row, weight in solution.raised.items():
        if weight != samples[row].weight:
            store.annotate(numbers[row], weight=weight)
    new = problem.parameters(solution, numbers)
    parameters = new._replace(
        support_numbers=array("q", [*coefficient_of, *new.support_numbers]),
        coefficients=array("d", [*coefficient_of.values(), *new.coefficients]),
    )
    summary = _updated(model.summary, transaction.new_summary(), len(taught))
    write = partial(write_model, summary, model.settings, parameters, model.calibration)
    transaction.stage(MODEL, write)


def _updated(old: Summary, new: Summary, taught: int) -> Summary:
    return old._replace(
        generation=new.generation,
        ham=new.ham,
        spam=new.spam,
        quick_updates=old.quick_updates + taught,
        quick_ham=old.quick_ham + new.ham - old.ham,
        quick_spam=old.quick_spam + new.spam - old.spam,
    )
