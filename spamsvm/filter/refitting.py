"""Brings the model up to date with the samples: by a full fit, or by a quick update."""

from __future__ import annotations

import random
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.features.matrix import UNSEEN_SCALE, Scaling
from spamsvm.filter import folds
from spamsvm.filter.fitting import Examples, Problem, Solution
from spamsvm.filter.model import Model, Summary, write_model, write_untrained
from spamsvm.filter.settings import merged
from spamsvm.filter.store import Sample
from spamsvm.filter.tuning import Trial, tune
from spamsvm.filter.workspace import Workspace

PRACTICAL_KERNEL_SAMPLES = 30_000

_SUSPECT_MARGIN = -0.6
_ALWAYS_REFIT_SAMPLES = 200
_GROWTH_BETWEEN_REFITS = 0.25
_QUICK_SUPPORT_VECTORS = 1500
_QUICK_CORRECTIONS = 200
_QUICK_OTHERS = 400


class Suspect(NamedTuple):
    """A sample that scores firmly as the other class when it is left out of the fit."""

    id: str
    label: str
    score: float
    source: str


class Refit(NamedTuple):
    suspects: Sequence[Suspect] = ()
    trials: Sequence[Trial] = ()


def refit(workspace: Workspace, *, tuning: bool = False) -> Refit:
    store, progress = workspace.store, workspace.progress
    if not all(store.counts()):
        workspace.stage_model(write_untrained)
        return Refit()
    samples = store.samples()
    if workspace.settings.needs_smo and len(samples) > PRACTICAL_KERNEL_SAMPLES:
        progress.warn(
            f"a kernel fit on {len(samples):,} samples is slow, and so is scoring with it; "
            "the default linear model is as accurate on mail (train --reset-settings)"
        )
    numbers = [sample.number for sample in samples]
    examples = Examples.of(workspace.matrix(numbers), samples)
    trials = tune(examples, workspace.settings, progress) if tuning else []
    for chosen in (trial for trial in trials if trial.chosen):
        store.set_settings(merged(store.settings(), chosen.settings))

    settings = workspace.settings
    progress.start("fitting", 1 + folds.FOLDS)
    problem = Problem(examples, settings.tokenizer)
    solution = _solve(workspace, problem, samples)
    machine = problem.machine(solution, numbers)
    del problem  # frees its kernel cache for the folds
    progress.advance()
    scores = folds.out_of_fold_scores(
        examples, range(len(samples)), settings, solution, workspace.jobs, progress
    )
    calibration = folds.calibration_from(scores, examples, settings)

    def write(path: str, summary: Summary) -> None:
        summary = summary._replace(margin=solution.margin, fitted=len(samples))
        write_model(path, summary, settings, machine, calibration)

    workspace.stage_model(write)
    suspects = [
        Suspect(samples[row].id, samples[row].label, score, store.provenance(numbers[row])[0])
        for row, score in scores.items()
        if examples.signs[row] * score <= _SUSPECT_MARGIN and samples[row].origin == "folder"
    ]
    return Refit(sorted(suspects, key=lambda suspect: -abs(suspect.score)), trials)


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
    new = problem.machine(_solve(workspace, problem, samples, start), numbers)
    machine = new._replace(
        support_numbers=array("q", [*coefficient_of, *new.support_numbers]),
        coefficients=array("d", [*coefficient_of.values(), *new.coefficients]),
    )

    def write(path: str, summary: Summary) -> None:
        updates = model.summary.quick_updates + len(taught)
        summary = summary._replace(fitted=model.summary.fitted, quick_updates=updates)
        write_model(path, summary, model.settings, machine, model.calibration)

    workspace.stage_model(write)


def _solve(
    workspace: Workspace, problem: Problem, samples: Sequence[Sample], start: Solution | None = None
) -> Solution:
    """Also stores the weights that the corrections turned out to need."""
    corrections = [row for row, sample in enumerate(samples) if sample.origin == "correction"]
    solution = problem.solve_for_corrections(workspace.settings, corrections, start)
    for row in corrections:
        if problem.examples.weights[row] != samples[row].weight:
            workspace.store.set_weight(samples[row].number, problem.examples.weights[row])
    if not solution.converged:
        workspace.progress.warn("the solver stopped before it converged; a lower -C would help")
    return solution
