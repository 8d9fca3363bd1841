"""Takes messages out of one file of samples, with every record of them."""

import math
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from spamsvm.mail.forwarded import attached_to
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.personal import digest_of
from spamsvm.store.intake import stored_header
from spamsvm.store.samples import SITE, Sample, Store, unpacked
from spamsvm.store.senders import SentMail

_MAY_HAVE_ATTACHED = re.compile(rb"(?i)message/|\.eml")  # far quicker than parsing
_FOR_USERS = "forgotten for users"  # a fact, which lists each such erasure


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
    stores, ids, sent, gone = _reached(site, erasure.user), set(erasure.ids), [*erasure.sent], {}
    for store in stores:
        is_spared = erasure.is_everything and store.user != erasure.user
        if erasure.before is not None and not is_spared:
            ids |= {it.id for it in store.arrived_before(erasure.before)}
            ids |= store.undo_log.erase(set(), erasure.before)
    # A report holds the text of the messages attached to it, and so must go with any of them.
    ids |= {report for store in stores for report, inside in _reports_in(store) if inside & ids}
    for store in stores:
        doomed = [it for it in store.samples() if it.id in ids]
        for sample in doomed:
            if sample.id in erasure.ids and sample.label == "ham":  # Sent may have a copy of it
                sent.append(SentMail.of(stored_header(store, sample.number)))
            if sample.label == "spam" or erasure.is_everything:
                store.senders.erase_automatic_rules(store.senders.author(sample.number).address)
            remove(sample.number)
        gone[store.user] = doomed
        store.undo_log.erase(ids, None)
    site.reports.drop_orphans()
    site.senders.refresh_counts()
    if erasure.user == SITE:
        for each in ids:
            site.mark_forgotten(each)
        site.senders.erase_sent(sent, erasure.before)
    elif erasure.is_everything:
        _erase_name(site.of_user(erasure.user))
    return gone


def note_for_restore(site: Store, erasure: Erasure) -> None:
    """Keeps what `erasures_missed` needs to know, beyond the site's forgotten ids."""
    if erasure.user != SITE:
        noted = [time.time(), digest_of(erasure.user), sorted(erasure.ids), erasure.is_everything]
        site.set_fact(_FOR_USERS, [*(site.fact(_FOR_USERS) or ()), noted])
    elif erasure.before is not None and not erasure.is_everything:
        _note_before(site, min(erasure.before, time.time()))


def erasures_missed(backup: Store, current: Store) -> list[Erasure]:
    """Returns what was forgotten since a backup was made, and hands on the notes of it."""
    ids, before = current.forgotten(), current.fact("forgotten before") or 0
    ids |= {it.id for it in backup.arrived_before(before) if not current.find(it.id)}
    missed = [Erasure(SITE, ids, None, ())] if ids else []
    if before:
        _note_before(backup, before)
    known = backup.fact(_FOR_USERS) or []
    if later := [it for it in current.fact(_FOR_USERS) or () if it not in known]:
        backup.set_fact(_FOR_USERS, known + later)
    users = {digest_of(user): user for user in backup.users_on_record()}
    for _, digest, its_ids, is_everything in later:
        if user := users.get(digest):
            not_taught_again = [it for it in its_ids if not current.of_user(user).find(it)]
            missed.append(Erasure(user, not_taught_again, math.inf if is_everything else None, ()))
    return missed


def _note_before(site: Store, moment: float) -> None:
    site.set_fact("forgotten before", max(site.fact("forgotten before") or 0, moment))


def attached_ids(raw: bytes) -> set[str]:
    """Returns the ids of the messages that are attached to this one, as they are to a report."""
    if not _MAY_HAVE_ATTACHED.search(raw):
        return set()
    return {identity(unwrapped(it.raw)) for it in attached_to(Found(raw, ""))}


def attached_to_stored(site: Store, user: str, ids: Collection[str]) -> set[str]:
    """Returns the ids of the messages that are attached to the samples with these ids."""
    found = (it for store in _reached(site, user) for it in map(store.find, ids) if it)
    return {each for it in found for each in attached_ids(site.message(it.number) or b"")}


def _reached(site: Store, user: str) -> list[Store]:
    return list(map(site.of_user, [user] if user else [SITE, *site.users_on_record()]))


def _reports_in(store: Store) -> Iterator[tuple[str, set[str]]]:
    """Yields the id of each message that has others attached, with theirs."""
    stored = ((it.id, store.packed_message(it.number)) for it in store.samples())
    for report, packed in chain(stored, store.undo_log.replaced_messages()):
        if inside := attached_ids(unpacked(packed) or b""):
            yield report, inside


def _erase_name(store: Store) -> None:
    store.senders.erase_all_rules()
    for step in store.undo_log.steps():
        store.undo_log.drop(step.step)
    store.disown(store.user)
