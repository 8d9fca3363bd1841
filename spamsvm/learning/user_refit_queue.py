"""Refits all users' filters after the site's, a few at a time, so that lessons can come between.

Until its turn, a user's filter is their old difference from the new model, as it is after any quick
update of the site's.
"""

import os
import time
from contextlib import suppress

from spamsvm.errors import ModelError
from spamsvm.learning.personal_fit import refit_users
from spamsvm.model.directory import LOCK, USERS
from spamsvm.model.personal import digest_in, digest_of
from spamsvm.progress import SILENT, Progress
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.transaction import Transaction, writing

_BEHIND = "users behind"  # their digests, since an erased user must leave no name
_FIRST_TURN_SECONDS, _TURN_SECONDS = 0.3, 1.2
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 10


def begin(transaction: Transaction) -> None:
    """Call it once the site's new model is staged. Those who are gone lose their files at once."""
    digests = set(map(digest_of, transaction.site.users()))
    folder = os.path.join(transaction.directory, USERS)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if (digest := digest_in(f"{USERS}/{name}")) and digest not in digests:
            transaction.stage(f"{USERS}/{name}", None)
    transaction.site.set_fact(_BEHIND, sorted(digests))
    go_on(transaction)


def go_on(transaction: Transaction) -> None:
    """Refits a few of those who are behind now, and the rest once the transaction is over.

    One user's lesson leaves the rest to the server or the next `train`, or it would take minutes.
    """
    if _turn(transaction, _FIRST_TURN_SECONDS) and not transaction.store.user:
        directory, progress = transaction.directory, transaction.progress
        transaction.afterwards.append(lambda: _finish(directory, progress))


def are_due(directory: str) -> bool:
    with suppress(ModelError), read_samples(directory) as site:
        return bool(site.fact(_BEHIND))
    return False


def take_spare_turn(directory: str) -> bool:
    """Returns whether to come again. Whoever else is writing goes first, and may well finish."""
    return not _is_locked(directory) and _take_turn(directory, SILENT)


def _finish(directory: str, progress: Progress) -> None:
    progress.start("fitting users' filters")
    _give_way(directory)
    while _take_turn(directory, progress):
        _give_way(directory)


def _take_turn(directory: str, progress: Progress) -> bool:
    """Returns whether anyone is still behind. With no current model, the next fit begins anew."""
    with writing(directory, creating=False, progress=progress) as transaction:
        return bool(transaction.model) and _turn(transaction, _TURN_SECONDS)


def _turn(transaction: Transaction, seconds: float) -> bool:
    site, own = transaction.site, transaction.store.user
    behind = sorted(_behind(site), key=lambda user: user != own)
    reached = refit_users(transaction, behind, seconds)
    transaction.progress.advance(len(reached))
    left = [digest_of(user) for user in behind if user not in reached]
    site.set_fact(_BEHIND, left)
    return bool(left)


def _behind(site: Store) -> list[str]:
    digests = set(site.fact(_BEHIND) or ())
    return [user for user in site.users() if digest_of(user) in digests] if digests else []


def _give_way(directory: str) -> None:
    """The lock is not granted in order of asking."""
    deadline, quiet = time.monotonic() + _LONGEST_PAUSE_SECONDS, 0
    while quiet < 2 and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS / 2)
        quiet = 0 if _is_locked(directory) else quiet + 1


def _is_locked(directory: str) -> bool:
    return os.path.exists(os.path.join(directory, LOCK))  # it is there only while it is held
