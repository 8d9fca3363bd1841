"""Fits the model anew on all of the site's samples."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from spamsvm.learning.boilerplate import with_boilerplate
from spamsvm.learning.calibration import OTHER_LOSSES, Assessment, assess
from spamsvm.learning.corrections import solve_for_corrections
from spamsvm.learning.cross_validation import FOLDS, mean_coefficients
from spamsvm.learning.examples import Examples
from spamsvm.learning.fit import Problem, Solution
from spamsvm.learning.mail_profile import learn_profile, spread_over
from spamsvm.learning.passages import passage_cutoff_finder
from spamsvm.learning.tuning import Trial, tune
from spamsvm.model.directory import MODEL
from spamsvm.model.model import Summary, write_model, write_untrained, write_without_spam
from spamsvm.model.settings import MailProfile, Settings, merged
from spamsvm.store.intake import learned_layer, stored_header
from spamsvm.store.samples import SITE, Sample, Store
from spamsvm.store.transaction import Transaction
from spamsvm.workers import meanwhile

PRACTICAL_KERNEL_SAMPLES = 30_000


class Refit(NamedTuple):
    summary: Summary
    trials: Sequence[Trial] = ()
    doubted: Sequence[Sample] = ()  # the most wrong first


def refit(transaction: Transaction, *, tuning: bool = False) -> Refit:
    store, progress = transaction.site, transaction.progress
    if not all(store.counts()):
        return Refit(_stage_without_svm(transaction))
    samples = store.samples()
    if store.settings().needs_smo and len(samples) > PRACTICAL_KERNEL_SAMPLES:
        progress.warn(
            f"a kernel fit on {len(samples):,} samples is slow, and so is scoring with it; "
            "the default linear model is as accurate on mail (train --reset-settings)"
        )
    transaction.use_profile(_profile_of(store, samples))
    numbers = [sample.number for sample in samples]
    examples = Examples(transaction.matrix(numbers), samples)
    rows = [row for row, number in enumerate(numbers) if number not in transaction.damaged]
    rows = [row for row in rows if row not in examples.only_pinned]
    trials = tune(examples, rows, store.settings(), progress) if tuning else []
    for chosen in (trial for trial in trials if trial.chosen):
        store.set_settings(merged(store.given_settings(), chosen.settings))

    settings = store.settings()
    progress.start("fitting", FOLDS + 1)
    assessment = assess(examples, rows, settings, transaction.jobs, progress)
    calibration, doubted = assessment.calibration, assessment.doubted
    trusted = [row for row in rows if row not in doubted]
    finder = passage_cutoff_finder(
        assessment, examples, settings, lambda row: store.packed_message(numbers[row])
    )
    with meanwhile(finder, transaction.jobs) as passage_cutoff:
        problem = Problem(examples, settings.tokenizer, trusted, shift=calibration.shift)
        near = mean_coefficients(assessment.fits, len(samples))
        start = None if settings.needs_smo else problem.start_at(near)
        solution = solve_for_corrections(
            problem, settings, calibration, start, progress, scores_all=False
        )
        _annotate(store, samples, solution, doubted)
        transaction.stage_senders(SITE)
        calibration = calibration._replace(passage_cutoff=passage_cutoff())
    progress.advance()

    ham, spam = examples.distinct_counts(trusted)
    summary = transaction.new_summary()._replace(
        margin=solution.margin,
        fitted=len(samples),
        distinct_ham=ham,
        distinct_spam=spam,
        doubted=len(doubted),
        expected_spam_caught=assessment.expected_spam_caught,
        choices=_choices_of_caution(assessment, settings),
        measured_on=(len(assessment.ham), len(assessment.spam)),
        different_mailboxes=not settings.profile.reads_route,
    )
    parameters = problem.parameters(solution, numbers)
    transaction.stage(MODEL, partial(write_model, summary, settings, parameters, calibration))
    worst_first = sorted(doubted, key=lambda row: -abs(doubted[row]))
    return Refit(summary, trials, [samples[row]._replace(doubted=True) for row in worst_first])


def _stage_without_svm(transaction: Transaction) -> Summary:
    """Good mail alone is enough for the rules and the warnings, so it makes a model too."""
    store = transaction.site
    if has_ham := store.counts()[0]:
        transaction.use_profile(_profile_of(store, store.samples()))
    summary = transaction.new_summary()._replace(expected_spam_caught=0.0)
    write = partial(write_without_spam, store.settings()) if has_ham else write_untrained
    transaction.stage(MODEL, partial(write, summary))
    return summary


def _choices_of_caution(assessment: Assessment, settings: Settings) -> list[tuple[float, int, int]]:
    """Returns some values of `ham_loss`, each with the spam that it caught and the ham it lost."""
    losses = sorted({*OTHER_LOSSES, settings.ham_loss}) if assessment.ham else []
    return [(it, *assessment.outcome_at(assessment.cutoff_for(it, settings))) for it in losses]


def _annotate(
    store: Store, samples: Sequence[Sample], solution: Solution, doubted: Iterable[int]
) -> None:
    doubted = set(doubted)
    for row, sample in enumerate(samples):
        notes = {"weight": solution.raised.get(row, 1), "doubted": row in doubted}
        if tuple(notes.values()) != (sample.weight, sample.doubted):
            store.annotate(sample.number, **notes)


def _profile_of(store: Store, samples: Sequence[Sample]) -> MailProfile:
    ham, spam = ([it.number for it in samples if it.label == label] for label in ("ham", "spam"))
    headers = ([stored_header(store, it) for it in spread_over(each)] for each in (ham, spam))
    return with_boilerplate(
        learn_profile(*headers),
        ham,
        spam,
        lambda number: learned_layer(store.message(number) or b""),
        store.settings().profile.boilerplate,
    )
