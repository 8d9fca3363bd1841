"""Takes messages out of one file of samples, with every record of them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from spamsvm.store.samples import SITE, Sample, Store
from spamsvm.store.senders import SentMail


class Erasure(NamedTuple):
    """What is to go. For the site, that includes each user's copy."""

    user: str
    ids: Collection[str]
    before: float | None  # also all that arrived earlier; with infinity, all that the user taught
    sent: Sequence[SentMail]  # the messages, in case the user sent them

    @property
    def is_everything(self) -> bool:
        return self.before == math.inf


def erase(site: Store, erasure: Erasure, remove: Callable[[int], None]) -> dict[str, list[Sample]]:
    """Returns the samples that went, by user. `remove` takes one out, by its number."""
    users = [erasure.user] if erasure.user else [SITE, *site.users_on_record()]
    ids, gone = set(erasure.ids), {}
    for store in map(site.of_user, users):
        is_spared = erasure.is_everything and store.user != erasure.user
        before = None if is_spared else erasure.before
        doomed = [it for it in store.samples() if it.id in ids]
        doomed = sorted({*doomed, *(store.arrived_before(before) if before is not None else ())})
        for sample in doomed:
            if sample.label == "spam" or erasure.is_everything:
                store.senders.erase_automatic_rules(store.senders.author(sample.number).address)
            remove(sample.number)
        gone[store.user] = doomed
        ids |= {it.id for it in doomed} | store.undo_log.erase(
            ids | {it.id for it in doomed}, before
        )
    site.reports.drop_orphans()
    if erasure.user == SITE:
        for identity in ids:
            site.mark_forgotten(identity)
        site.senders.erase_sent(None if erasure.is_everything else erasure.sent)
    elif erasure.is_everything:
        _erase_name(site.of_user(erasure.user))
    return gone


def _erase_name(store: Store) -> None:
    store.senders.erase_all_rules()
    for step in store.undo_log.steps():
        store.undo_log.drop(step.step)
    store.disown(store.user)
