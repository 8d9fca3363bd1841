"""Brings every file that scoring reads up to date with the samples."""

from collections.abc import Sequence

from spamsvm.learning import full_fit, quick_update
from spamsvm.learning.full_fit import Refit
from spamsvm.learning.personal_fit import refit_users
from spamsvm.store.transaction import Transaction


def refit_all(transaction: Transaction, *, tuning: bool = False) -> Refit:
    """Fits everything anew from the samples."""
    refit = full_fit.refit(transaction, tuning=tuning)
    refit_users(transaction)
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
    if model and is_site and quick_update.suffices(transaction, len(taught)):
        quick_update.update(transaction, model, taught)
    else:
        refit_changed(transaction)
