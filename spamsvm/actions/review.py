"""Looking over what the filter did: what needs a look, and putting it right.

Every function takes a `Viewer`, and reaches only that user's entries.
"""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.actions.learn import learn
from spamsvm.actions.links import Viewer
from spamsvm.actions.undo import undo
from spamsvm.errors import MailError, ModelError, NotTrainedError
from spamsvm.mail.mailboxes.found import Found
from spamsvm.model.calibration import Calibration
from spamsvm.model.model import Model
from spamsvm.store import history, history_queries
from spamsvm.store.automatic_rules import RuleChange
from spamsvm.store.history import PROBABLY_WANTED, Entry
from spamsvm.store.history_queries import Group, Selection
from spamsvm.store.samples import SITE, reading, unpacked

MOST_AT_ONCE = 500

# Asks the accounts to put these ids in Junk ("spam") or the inbox. Returns those that they hold.
Mover = Callable[[str, Iterable[str], str], Collection[str]]


class Corrected(NamedTuple):
    messages: int
    moved: int  # or already where they belong; the rest is on no account of the filter's
    not_kept: int  # too large for the history, so that nothing could be learned
    rules: Sequence[RuleChange]
    step: int  # for `take_back`; 0 if nothing changed


def needing_a_look(
    directory: str, viewer: Viewer, *, since: float, kind: str = "", skipped: int = 0, most: int
) -> list[Group]:
    """Returns what was held back and is not yet corrected, the likeliest mistakes first."""
    selection = _unsettled(directory, viewer)._replace(
        since=since,
        verdicts=[kind] if kind in ("spam", "unsure") else (),
        is_probably_wanted=kind == "wanted" if kind else None,
    )
    cutoff = Calibration().spam_cutoff
    with suppress(ModelError):
        cutoff = Model(directory).calibration.spam_cutoff
    return history_queries.likeliest_mistakes(directory, selection, cutoff, skipped, most)


def search(
    directory: str,
    viewer: Viewer,
    *,
    text: str = "",
    verdict: str = "",
    user: str = "",
    campaign: int = 0,
    before: int = 0,
    most: int,
) -> list[Entry]:
    """Returns the latest entries that fit. Only the administrator can choose a `user`."""
    selection = Selection(
        viewer.user or user or None,
        verdicts=[verdict] if verdict else (),
        words=text.split()[:8],
        campaigns=[campaign] if campaign else None,
        before_number=before,
    )
    return history_queries.latest(directory, selection, most)


def entry(directory: str, viewer: Viewer, number: int) -> Entry | None:
    found = history_queries.latest(directory, Selection(viewer.user, numbers=[number]), 1)
    return found[0] if found else None


def has_history(directory: str, viewer: Viewer) -> bool:
    return history.exists(directory) and bool(search(directory, viewer, most=1))


def taught(directory: str, entries: Sequence[Entry]) -> dict[int, str]:
    """Returns, by number, the label that a correction has given an entry's message since."""
    labels = {}
    with suppress(NotTrainedError), reading(directory) as site:
        for each in entries:
            for sample in (site.of_user(user).find(each.id) for user in (SITE, each.user)):
                if sample and sample.origin == "correction":
                    labels[each.number] = sample.label
    return labels


def correct(
    directory: str,
    viewer: Viewer,
    label: str,
    numbers: Sequence[int],
    move: Mover,
    *,
    with_copies: bool,
) -> Corrected:
    """Teaches these entries' messages, `with_copies` also all that stand in one row with them."""
    chosen = history_queries.latest(
        directory, Selection(viewer.user, numbers=numbers), MOST_AT_ONCE
    )
    if not chosen:
        raise MailError("those messages are no longer in the history")
    if with_copies:
        rows = {(it.campaign or it.number, it.verdict) for it in chosen}
        alike = _unsettled(directory, viewer)._replace(campaigns=[row[0] for row in rows])
        copies = history_queries.latest(directory, alike, MOST_AT_ONCE)
        chosen += [it for it in copies if (it.campaign or it.number, it.verdict) in rows]
    by_id = {it.id: it for it in chosen}
    raws = ((unpacked(it.packed or b""), it.time) for it in by_id.values())
    mail = [Found(raw, "the page", modified=moment) for raw, moment in raws if raw]
    done = learn(directory, label, mail, user=viewer.teaches, confirmed=True)
    moved = () if viewer.user else move(directory, by_id, label)  # accounts are the owner's
    return Corrected(len(by_id), len(moved), len(by_id) - len(mail), done.rules, done.step)


def take_back(directory: str, viewer: Viewer, step: int, move: Mover) -> None:
    """Undoes a correction or a rule, and returns the mail to where it was."""
    undone = undo(directory, user=viewer.teaches, only_step=step).corrections
    if viewer.user:
        return
    places: dict[str, list[str]] = {"ham": [], "spam": []}
    for identity in undone:
        for was in history_queries.latest(directory, Selection(id_prefix=identity), 1):
            was_junked = was.verdict == "spam" or was.action == PROBABLY_WANTED
            places["spam" if was_junked else "ham"].append(identity)
    for label, identities in places.items():
        move(directory, identities, label)


def days_ago(days: float) -> float:
    return time.time() - days * 86_400


def _unsettled(directory: str, viewer: Viewer) -> Selection:
    settled: list[str] = []
    with suppress(NotTrainedError), reading(directory) as site:
        for user in (SITE, viewer.user) if viewer.user else (SITE, *site.users()):
            settled += [user + identity for identity in site.of_user(user).corrections()]
    return Selection(viewer.user, only_held_back=True, settled=settled)
