"""Brings every file that scoring reads up to date with the samples."""

import hashlib
import os
from collections.abc import Collection, Mapping
from enum import Enum, auto
from functools import partial

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.features.terms import TERMS_VERSION
from spamsvm.learning import full_fit, incremental_fit, user_refit_queue
from spamsvm.learning.campaigns import stage_campaigns
from spamsvm.learning.full_fit import Refit
from spamsvm.learning.label_noise import FIRMLY_WRONG, TURNED
from spamsvm.learning.personal_fit import refit_users
from spamsvm.model import file as model_file
from spamsvm.model.directory import FOLDERS
from spamsvm.model.model import Model
from spamsvm.store.observations import Strength
from spamsvm.store.samples import SITE, Sample
from spamsvm.store.transaction import Transaction

# Below so many samples a full fit is as quick as an incremental one, or takes about a second.
_FEW_SAMPLES, _MANY_SAMPLES = 200, 10_000
_GROWTH_BETWEEN_FULL_FITS = 0.25
_JUMPED, _JUMPED_SHARE = 3, 0.1  # of the new good mail from known senders
_SMALL_SHARE = 0.03  # of the samples, added up since the last full fit


class Fit(Enum):
    NONE = auto()
    USER = auto()  # of one user's delta
    INCREMENTAL = auto()
    FULL = auto()


def choose_fit(transaction: Transaction, changed: int | None, *, is_urgent: bool) -> Fit:
    """Returns the least work that is as good as a full fit.

    `changed` counts the samples to take in, and None says that any may have changed. Someone who
    waits for a correction gets an incremental fit. A nightly run has time for more, unless the
    model is large.
    """
    model = transaction.model
    if model and transaction.store.user:
        return Fit.USER
    if model is None or changed is None:
        return Fit.FULL
    summary = model.summary
    pending = summary.quick_updates + changed
    if not pending:
        return Fit.NONE
    if model.settings.needs_smo or summary.fitted < (_FEW_SAMPLES if is_urgent else _MANY_SAMPLES):
        return Fit.FULL
    # An incremental fit keeps the cut-offs, which hang on the size of either class.
    fitted = summary.ham - summary.quick_ham, summary.spam - summary.quick_spam
    sizes = zip(transaction.site.counts(), fitted, strict=True)
    has_grown = any(now > (1 + _GROWTH_BETWEEN_FULL_FITS) * then for now, then in sizes)
    share = _GROWTH_BETWEEN_FULL_FITS if is_urgent else _SMALL_SHARE
    if has_grown or pending > share * summary.fitted:
        return Fit.FULL
    return Fit.INCREMENTAL if changed else Fit.NONE


def update_models(
    transaction: Transaction, changed: Collection[int] | None = None, *, is_urgent: bool = False
) -> Refit | None:
    """Takes in the samples with these numbers, or all. Returns what a full fit found, if any."""
    model = transaction.model
    count = None if changed is None else len(changed) or len(transaction.removed_vectors)
    fit = choose_fit(transaction, count, is_urgent=is_urgent)
    scored = (
        _unvouched(transaction, model, changed or ()) if model and fit is Fit.INCREMENTAL else {}
    )
    if fit is Fit.FULL or model is None or _has_mail_changed(transaction, model, scored):
        return refit_all(transaction)
    if fit is Fit.USER:
        refit_users(transaction, [transaction.store.user])
        return None
    if fit is Fit.INCREMENTAL:
        trusted = set(changed or ()) - _doubted(transaction, model, scored)
        incremental_fit.update(transaction, model, sorted(trusted))
        stage_campaigns(transaction)  # the site may now keep such mail
    if not is_urgent:
        refit_folders(transaction)
        (user_refit_queue.go_on if fit is Fit.NONE else user_refit_queue.begin)(transaction)
    return None


def refit_all(transaction: Transaction, *, tuning: bool = False) -> Refit:
    """Fits everything anew from the samples."""
    refit = full_fit.refit(transaction, tuning=tuning)
    refit_folders(transaction)
    if transaction.store.user:  # the commit stages only the book of its own user
        transaction.stage_senders(SITE)
    user_refit_queue.begin(transaction)
    return refit


def refit_folders(transaction: Transaction) -> None:
    """Fits the sorter anew, unless it rests on just the mail that is filed now."""
    store, path = transaction.site, os.path.join(transaction.directory, FOLDERS)
    if store.folder_count() < 2:
        transaction.stage(FOLDERS, None)
        return
    filed, certainty = store.filed(), store.settings().sort_certainty
    folders = [(number, place.folder) for number, place in filed.items()]
    basis = hashlib.sha256(ascii((TERMS_VERSION, certainty, folders)).encode()).hexdigest()
    if basis == _basis_of(path):
        return
    from spamsvm.learning import filed_mail, folder_fit  # most people file nothing
    from spamsvm.model.sorter import write_sorter

    mail = filed_mail.from_store(store, filed, transaction.jobs, transaction.progress)
    transaction.progress.start("fitting folders")
    is_enough = len(set(mail.folders) - {""}) > 1
    sorter = folder_fit.fit_sorter(*mail, certainty) if is_enough else None
    transaction.stage(FOLDERS, partial(write_sorter, sorter, basis) if sorter else None)


def _unvouched(
    transaction: Transaction, model: Model, numbers: Collection[int]
) -> dict[Sample, float]:
    """Returns the score of each new sample whose label the user has not vouched for.

    The model has not seen them, so its scores serve as those of cross-validation would.
    """
    found = filter(None, map(transaction.site.numbered, sorted(numbers)))
    samples = [it for it in found if it.strength in (Strength.WEAK, Strength.SOME)]
    vectors = list(transaction.vectors([sample.number for sample in samples]))
    return dict(zip(samples, model.scores_of(vectors) if vectors else (), strict=True))


def _has_mail_changed(
    transaction: Transaction, model: Model, scores: Mapping[Sample, float]
) -> bool:
    """Whether known senders' scores have jumped, as when a provider starts to rewrite all mail."""
    senders = transaction.site.senders

    def is_known(sample: Sample) -> bool:
        address = senders.author(sample.number).address
        past = senders.mail_from(address) if address else []
        return len(past) > 1 and all(each.label == "ham" for each in past)

    ham = {sample: score for sample, score in scores.items() if sample.label == "ham"}
    jumped = [sample for sample, score in ham.items() if model.calibration.verdict(score) != "ham"]
    return sum(map(is_known, jumped)) >= max(_JUMPED, _JUMPED_SHARE * len(ham))


def _doubted(transaction: Transaction, model: Model, scores: Mapping[Sample, float]) -> set[int]:
    """Marks those that look mislabelled, which wait for the next full fit, and returns them."""
    doubted = set()
    for sample, score in scores.items():
        wrongness = (score - model.calibration.shift) * (-1 if sample.label == "spam" else 1)
        if wrongness > (TURNED if sample.strength == Strength.WEAK else FIRMLY_WRONG):
            doubted.add(sample.number)
        transaction.site.annotate(sample.number, doubted=sample.number in doubted)
    return doubted


def _basis_of(path: str) -> str | None:
    try:
        header, _ = model_file.read(path)
    except NewerReleaseError:
        raise
    except (ModelError, FileNotFoundError):
        return None
    if header["terms_version"] > TERMS_VERSION:
        raise NewerReleaseError(path)
    return str(header["basis"])
