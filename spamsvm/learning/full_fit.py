"""Fits the model anew on all the samples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from spamsvm.learning import cross_validation as folds
from spamsvm.learning.fit import Examples, Problem, Solution
from spamsvm.learning.tuning import Trial, tune
from spamsvm.model.model import Summary, write_model, write_untrained
from spamsvm.model.settings import merged
from spamsvm.store.samples import Sample
from spamsvm.store.transaction import Workspace

PRACTICAL_KERNEL_SAMPLES = 30_000

_SUSPECT_MARGIN = -0.6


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
    solution = solve_and_keep_weights(workspace, problem, samples)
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


def solve_and_keep_weights(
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
