"""Takes messages out of one file of samples, with every record of them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from spamsvm.mail.forwarded import attached_to
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.wrapper import unwrapped
from spamsvm.store.samples import SITE, Sample, Store, unpacked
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
        old = store.arrived_before(before) if before is not None else []
        ids |= {it.id for it in old}
        ids |= _bound_by_reports(store, ids)
        doomed = [it for it in store.samples() if it.id in ids]
        for sample in doomed:
            if sample.label == "spam" or erasure.is_everything:
                store.senders.erase_automatic_rules(store.senders.author(sample.number).address)
            remove(sample.number)
        gone[store.user] = doomed
        ids |= store.undo_log.erase(ids, before)
    site.reports.drop_orphans()
    site.senders.refresh_counts()
    if erasure.user == SITE:
        for each in ids:
            site.mark_forgotten(each)
        site.senders.erase_sent(None if erasure.is_everything else erasure.sent)
    elif erasure.is_everything:
        _erase_name(site.of_user(erasure.user))
    return gone


def _bound_by_reports(store: Store, ids: set[str]) -> set[str]:
    """A report holds the text of the messages attached to it, so they can only go together."""
    bound = set()
    stored = ((it.id, store.message(it.number)) for it in store.samples() if it.is_only_pinned)
    undone = ((report, unpacked(packed)) for report, packed in store.undo_log.replaced_reports())
    for report, raw in (*stored, *undone):
        inside = {identity(unwrapped(it.raw)) for it in attached_to(Found(raw or b"", ""))}
        if report in ids:
            bound |= inside
        elif inside & ids:
            bound.add(report)
    return bound


def _erase_name(store: Store) -> None:
    store.senders.erase_all_rules()
    for step in store.undo_log.steps():
        store.undo_log.drop(step.step)
    store.disown(store.user)
