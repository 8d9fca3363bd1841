"""Brings every file that scoring reads up to date with the samples."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.features.terms import TERMS_VERSION
from spamsvm.learning import full_fit, incremental_fit, user_refit_queue
from spamsvm.learning.campaigns import stage_campaigns
from spamsvm.learning.full_fit import Refit
from spamsvm.learning.personal_fit import refit_users
from spamsvm.model import file as model_file
from spamsvm.model.directory import FOLDERS
from spamsvm.store.samples import SITE
from spamsvm.store.transaction import Transaction


def refit_all(transaction: Transaction, *, tuning: bool = False) -> Refit:
    """Fits everything anew from the samples."""
    refit = full_fit.refit(transaction, tuning=tuning)
    refit_folders(transaction)
    transaction.stage_senders(SITE)
    user_refit_queue.begin(transaction)
    return refit


def refit_changed(transaction: Transaction) -> None:
    """Fits anew whatever depends on the samples of the transaction's user, or of the site."""
    if transaction.store.user and transaction.model:
        refit_users(transaction, [transaction.store.user])
    else:
        refit_all(transaction)


def take_in(transaction: Transaction, taught: Sequence[int]) -> None:
    """Takes in the samples with these numbers, quickly where that is as good as a full fit."""
    model, is_site = transaction.model, not transaction.store.user
    if model and is_site and incremental_fit.suffices(transaction, len(taught)):
        incremental_fit.update(transaction, model, taught)
        stage_campaigns(transaction)  # the site may now keep such mail
    else:
        refit_changed(transaction)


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
