"""Putting the filter right from the page, and taking that back."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from spamsvm.actions import review, rule_list
from spamsvm.actions.learn import learn
from spamsvm.actions.links import Viewer
from spamsvm.actions.rule_list import ShownRule
from spamsvm.actions.senders import set_rules
from spamsvm.actions.undo import undo
from spamsvm.errors import MailError, NotTrainedError, SpamSVMError
from spamsvm.mail.mailboxes.found import Found
from spamsvm.store import changes
from spamsvm.store.automatic_rules import RuleChange
from spamsvm.store.changes import Change
from spamsvm.store.history import Entry
from spamsvm.store.samples import read_samples, unpacked

_READ_AT_ONCE = 200

# Asks the accounts, or the one that is named last, to put these ids in Junk ("spam"), in the inbox
# ("ham"), or "back" where they were before that. Returns the ids that they hold.
Mover = Callable[[str, Iterable[str], str, str], Collection[str]]


class Corrected(NamedTuple):
    learned: int
    not_learned: int  # too large to have been kept, or a kind that is never learned
    overruled: int  # by a user who has taught the opposite, where the site is taught
    moved: int  # or already where they belong; the rest is on no account of the filter's
    rules: Sequence[RuleChange]
    blocks: Sequence[ShownRule]  # that still junk the senders of this good mail
    change: int  # for `take_back`; 0 if nothing changed


class RecentChange(NamedTuple):
    change: Change
    first: Entry | None  # of a correction's mail
    can_undo: bool


def correct(
    directory: str, viewer: Viewer, label: str, numbers: Collection[int], move: Mover
) -> Corrected:
    """Teaches exactly these entries' messages, as one step."""
    chosen: list[Entry] = []

    def messages() -> Iterator[Found]:
        ordered = sorted(numbers)
        for start in range(0, len(ordered), _READ_AT_ONCE):
            for entry in review.entries(directory, viewer, ordered[start : start + _READ_AT_ONCE]):
                chosen.append(entry._replace(packed=None))
                if raw := unpacked(entry.packed or b""):
                    yield Found(raw, "the page", modified=entry.time)
        if not chosen:
            raise MailError("those messages are no longer in the history")

    done = learn(directory, label, messages(), user=viewer.teaches, confirmed=True)
    labels = review.taught(directory, (it._replace(user=viewer.teaches) for it in chosen))
    learned = sum(labels.get(it.number) == label for it in chosen)
    held = _move(directory, viewer, move, label, {it.id for it in chosen})
    change = Change(viewer.teaches, done.step, label, sorted(it.number for it in chosen))
    return Corrected(
        learned,
        len(chosen) - learned,
        sum(own != label for own in review.taught(directory, chosen).values()) if learned else 0,
        sum(it.id in held for it in chosen),
        done.rules,
        rule_list.blocks_on(directory, viewer, chosen) if label == "ham" else (),
        _note(directory, viewer, change, bool(done.step or (held and not learned))),
    )


def change_rules(
    directory: str, viewer: Viewer, verb: str, senders: Sequence[str], user: str = ""
) -> tuple[list[str], int]:
    """Allows, blocks or removes. Returns the senders as rules spell them, and the change."""
    user = user if viewer.is_owner else viewer.teaches
    rule_list.require_in_reach(directory, viewer, senders)
    done = set_rules(directory, None if verb == "remove" else verb, senders, user=user)
    change = Change(user, done.step, verb, done.changed or done.unchanged)
    return list(change.targets), _note(directory, viewer, change, bool(done.changed))


def recent(directory: str, viewer: Viewer) -> list[RecentChange]:
    listed = changes.recent(directory, viewer.scope)
    numbers = [it.targets[0] for it in listed if it.is_correction]
    firsts = {it.number: it for it in review.entries(directory, viewer, numbers)} if numbers else {}
    steps: dict[str, list[int]] = defaultdict(list)
    undoable = set()
    if listed:
        with suppress(NotTrainedError), read_samples(directory) as site:
            for user in {it.user for it in listed}:
                log = site.of_user(user).undo_log
                steps[user] = [it.step for it in log.steps()]
                if step := log.next_to_undo()[0]:
                    undoable.add(step.step)
    return [
        RecentChange(
            it,
            firsts.get(it.targets[0]) if it.is_correction else None,
            not it.step or it.step in undoable,
        )
        for it in listed
        if not it.step or it.step in steps[it.user]  # or `spamsvm undo` took it back
    ]


def take_back(directory: str, viewer: Viewer, number: int, move: Mover) -> None:
    """Undoes a correction or a rule, and returns the mail to where it was."""
    change = next(
        (it for it in changes.recent(directory, viewer.scope) if it.number == number), None
    )
    if not change:
        raise SpamSVMError("that was taken back already")
    if change.step:
        undo(directory, user=change.user, only_step=change.step)
    changes.remove(directory, number)
    if change.is_correction:
        entries = review.entries(directory, viewer, change.targets)
        labels, places = review.taught(directory, entries), defaultdict(set)
        for entry in entries:
            places[f"back {labels.get(entry.number, '')}".strip()].add(entry.id)
        for label, identities in places.items():
            _move(directory, viewer, move, label, identities)


def _note(directory: str, viewer: Viewer, change: Change, has_changed: bool) -> int:
    """The second half of a double click changes nothing, and is given the first half's Undo."""
    for last in changes.recent(directory, viewer.scope)[:1]:
        is_same = (last.verb, last.targets) == (change.verb, change.targets)
        if is_same and not (has_changed and change.step):
            return last.number
    return changes.add(directory, viewer.scope, change) if has_changed else 0


def _move(
    directory: str, viewer: Viewer, move: Mover, label: str, identities: Iterable[str]
) -> Collection[str]:
    """A site's users have no accounts here."""
    return () if viewer.user else move(directory, identities, label, viewer.account)
