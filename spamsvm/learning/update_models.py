"""Brings every file that scoring reads up to date with the samples."""

import hashlib
import os
from collections.abc import Collection
from enum import Enum, auto
from functools import partial

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.features.terms import TERMS_VERSION
from spamsvm.learning import full_fit, incremental_fit, user_refit_queue
from spamsvm.learning.assessment import FIRMLY_WRONG, TURNED
from spamsvm.learning.campaigns import stage_campaigns
from spamsvm.learning.full_fit import Refit
from spamsvm.learning.personal_fit import refit_users
from spamsvm.model import file as model_file
from spamsvm.model.directory import FOLDERS
from spamsvm.model.model import Model
from spamsvm.store.observations import Strength
from spamsvm.store.samples import SITE
from spamsvm.store.transaction import Transaction

# Below so many samples a full fit is as quick as an incremental one, or takes about a second.
_FEW_SAMPLES, _MANY_SAMPLES = 200, 10_000
_GROWTH_BETWEEN_FULL_FITS = 0.25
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
    summary, (ham, _) = model.summary, transaction.site.counts()
    pending = summary.quick_updates + changed
    if not pending:
        return Fit.NONE
    if model.settings.needs_smo or summary.fitted < (_FEW_SAMPLES if is_urgent else _MANY_SAMPLES):
        return Fit.FULL
    # The cut-offs hang on the ham, and an incremental fit keeps them.
    has_ham_grown = ham > (1 + _GROWTH_BETWEEN_FULL_FITS) * (summary.ham - summary.quick_ham)
    share = _GROWTH_BETWEEN_FULL_FITS if is_urgent else _SMALL_SHARE
    if has_ham_grown or pending > share * summary.fitted:
        return Fit.FULL
    return Fit.INCREMENTAL if changed else Fit.NONE


def update_models(
    transaction: Transaction, changed: Collection[int] | None = None, *, is_urgent: bool = False
) -> Refit | None:
    """Takes in the samples with these numbers, or all. Returns what a full fit found, if any."""
    model = transaction.model
    count = None if changed is None else len(changed) or len(transaction.removed_vectors)
    fit = choose_fit(transaction, count, is_urgent=is_urgent)
    if fit is Fit.FULL or model is None:
        return refit_all(transaction)
    if fit is Fit.USER:
        refit_users(transaction, [transaction.store.user])
        return None
    if fit is Fit.INCREMENTAL:
        incremental_fit.update(transaction, model, _screened(transaction, model, changed or ()))
        stage_campaigns(transaction)  # the site may now keep such mail
    if not is_urgent:
        refit_folders(transaction)
        (user_refit_queue.go_on if fit is Fit.NONE else user_refit_queue.begin)(transaction)
    return None


def refit_all(transaction: Transaction, *, tuning: bool = False) -> Refit:
    """Fits everything anew from the samples."""
    refit = full_fit.refit(transaction, tuning=tuning)
    refit_folders(transaction)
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


def _screened(transaction: Transaction, model: Model, numbers: Collection[int]) -> list[int]:
    """Returns those to learn now. The others look mislabelled, and wait for the next full fit.

    The model has not seen them, so its scores serve as those of cross-validation would.
    """
    store = transaction.site
    samples = filter(None, map(store.numbered, sorted(numbers)))
    unvouched = [it for it in samples if it.strength in (Strength.WEAK, Strength.SOME)]
    vectors = list(transaction.vectors([sample.number for sample in unvouched]))
    doubted = set()
    for sample, score in zip(unvouched, model.scores_of(vectors) if vectors else (), strict=True):
        wrongness = -score if sample.label == "spam" else score
        if wrongness > (TURNED if sample.strength == Strength.WEAK else FIRMLY_WRONG):
            doubted.add(sample.number)
        store.annotate(sample.number, doubted=sample.number in doubted)
    return sorted(set(numbers) - doubted)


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
