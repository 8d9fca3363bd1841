"""`forget`: erases samples for good, with their effect on the model and every record of them."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from spamsvm.learning.evidence.bulk_change_guard import Change
from spamsvm.learning.personal_fit import refit_users
from spamsvm.learning.update_models import refit_all
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import unwrapped
from spamsvm.progress import SILENT, Progress
from spamsvm.store import backups, history
from spamsvm.store.erasure import Erasure, attached_ids, attached_to_stored, erase, note_for_restore
from spamsvm.store.samples import SITE, Store, unpacked
from spamsvm.store.senders import SentMail
from spamsvm.store.transaction import writing


class Forgetting(NamedTuple):
    """What `forget` did, or in a dry run would do."""

    ids: set[str]  # of the samples that were removed
    absent: int  # of those named, how many were not among the samples
    ham: int  # among the samples afterwards
    spam: int
    verdicts: int = 0  # erased from the history


def forget(
    directory: str,
    mail: Iterable[Found] = (),
    *,
    only_label: str | None = None,
    ids: Iterable[str] = (),
    before: float | None = None,
    user: str = SITE,
    dry_run: bool = False,
    confirmed: bool = False,
    jobs: int = 1,
    progress: Progress = SILENT,
) -> Forgetting:
    """Erases these messages, these ids, and all that arrived before a time.

    The fit is a full one, since the scaling too must lose what it learned from them.
    """
    named, attached, sent = {(each, each) for each in ids}, set(), []
    for found in mail:
        whole = Message(found.raw)
        named.add((identity(whole), identity(unwrapped(found.raw))))
        attached |= attached_ids(found.raw)
        sent.append(SentMail.of(whole.header))
    with writing(
        directory, user=user, creating=False, dry_run=dry_run, jobs=jobs, progress=progress
    ) as transaction:
        store, site = transaction.store, transaction.site
        had = store.counts_by_label()
        identities = {whole if store.find(whole) else inner for whole, inner in named}
        present = _among_samples(store, identities, only_label)
        attached |= attached_to_stored(site, user, identities)
        erasure = Erasure(user, present if only_label else identities | attached, before, sent)
        gone = erase(site, erasure, transaction.remove)
        removed = {it.id for it in chain(*gone.values())}
        done = Forgetting(removed, len(identities - removed), *store.counts())
        if dry_run:
            return done
        if not confirmed:
            change = Change(Counter(it.label for it in gone[user]), had)
            change.require_yes_if_bulk("this would erase {} for good", progress)
        erasure = erasure._replace(ids={*erasure.ids, *removed})
        note_for_restore(site, erasure)
        verdicts = _erase_from_history(directory, erasure)
        backups.erase_from_kept(directory, erasure, progress)
        transaction.has_erased = True
        if gone.get(SITE) or not transaction.model:
            refit_all(transaction)
        else:
            refit_users(transaction, [name for name, samples in gone.items() if samples])
    return done._replace(verdicts=verdicts)


def _erase_from_history(directory: str, erasure: Erasure) -> int:
    ids = set(erasure.ids)
    kept = history.kept_messages(directory) if ids else ()
    reports = {each for each, packed in kept if attached_ids(unpacked(packed) or b"") & ids}
    return history.erase(directory, ids | reports, erasure.before, erasure.user or None)


def _among_samples(store: Store, identities: set[str], label: str | None) -> set[str]:
    return {it.id for it in filter(None, map(store.find, identities)) if label in (None, it.label)}
