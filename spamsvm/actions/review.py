"""Looking over what the filter did. Each function reaches only the mail of its `Viewer`."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from spamsvm.actions.links import Viewer
from spamsvm.decision.filter import Filter
from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.model.calibration import Calibration
from spamsvm.model.model import Model
from spamsvm.store import history_queries
from spamsvm.store.history import PROBABLY_WANTED, Entry
from spamsvm.store.history_queries import Brief, Selection
from spamsvm.store.samples import SITE, read_samples
from spamsvm.text import for_search

_MOST_WORDS = 8


class Row(NamedTuple):
    """Near-copies that are shown, and corrected, as one."""

    first: Entry  # the likeliest mistake among them
    numbers: Sequence[int]
    own: int  # how many are from the first one's sender
    other_senders: Sequence[str] = ()

    @staticmethod
    def of(entry: Entry) -> "Row":
        return Row(entry, [entry.number], 1)


class Review(NamedTuple):
    rows: Sequence[Row]
    skipped: int  # rows that come before these
    has_more: bool
    selection: Selection  # of the messages in all rows
    has_older: bool  # whether mail from before the period is waiting too


def needing_a_look(
    directory: str,
    viewer: Viewer,
    *,
    since: float,
    until: float = math.inf,
    kind: str = "",
    skipped: int = 0,
    most: int,
) -> Review:
    """Returns what was junked or unsure and is not yet corrected, the likeliest mistakes first."""
    waiting = _uncorrected(directory, viewer)._replace(needs_a_look=True)
    wanted = waiting._replace(
        since=since,
        until=until,
        verdicts=[kind] if kind in ("spam", "unsure") else (),
        is_probably_wanted=kind == "wanted" if kind else None,
    )
    cutoff, groups = Calibration().spam_cutoff, []
    with suppress(ModelError):
        cutoff = Model(directory).calibration.spam_cutoff
    # A campaign makes one row or more, so the first rows lie within as many campaigns.
    campaigns = history_queries.likeliest_campaigns(directory, wanted, cutoff, skipped + most + 1)
    if campaigns:
        briefs = history_queries.briefs(directory, wanted._replace(campaigns=campaigns), cutoff)
        groups = _grouped(directory, viewer, briefs)
    if skipped >= len(groups):  # the last page was just cleared
        skipped = max(0, len(groups) - 1) // most * most
    return Review(
        _rows(directory, groups[skipped : skipped + most]),
        skipped,
        len(groups) > skipped + most,
        wanted,
        bool(since and history_queries.last_time(directory, waiting._replace(until=since))),
    )


def with_copies(directory: str, viewer: Viewer, entry: Entry) -> Row:
    """Returns the entry with those of its near-copies that the filter treated alike."""
    selection = _uncorrected(directory, viewer)._replace(
        campaigns=[entry.campaign or entry.number],
        needs_a_look=entry.verdict != "ham" or entry.action == PROBABLY_WANTED,
    )
    itself = history_queries.briefs(directory, Selection(numbers=[entry.number]))
    briefs = {*itself, *history_queries.briefs(directory, selection)}
    for group in _grouped(directory, viewer, briefs):
        if any(brief.number == entry.number for brief in group):
            return _row(entry, group)
    return Row.of(entry)


def search(
    directory: str,
    viewer: Viewer,
    *,
    text: str = "",
    verdict: str = "",
    user: str = "",
    day: date | None = None,
    campaign: int = 0,
    before: int = 0,
    most: int,
) -> list[Entry]:
    """Returns the latest entries that fit. Only the administrator can choose a `user`."""
    selection = viewer.mail._replace(
        verdicts=[verdict] if verdict else (),
        words=search_words(text),
        campaigns=[campaign] if campaign else (),
        before_number=before,
    )
    if user and viewer.is_owner:
        selection = selection._replace(user=user)
    if day:
        selection = selection._replace(since=start_of(day), until=start_of(day + timedelta(1)))
    return history_queries.latest(directory, selection, most)


def search_words(text: str) -> list[str]:
    words = (word.strip(".:!?()<>") for word in re.split(r"[\s,;]+", for_search(text)))
    return list(filter(None, words))[:_MOST_WORDS]


def entries(directory: str, viewer: Viewer, numbers: Collection[int]) -> list[Entry]:
    selection = viewer.mail._replace(numbers=list(numbers), only_current=False)
    return history_queries.latest(directory, selection, len(numbers))


def taught(directory: str, listed: Iterable[Entry]) -> dict[int, str]:
    """Returns, by number, the label that a correction has given an entry's message since."""
    labels = {}
    with suppress(NotTrainedError), read_samples(directory) as site:
        for each in listed:
            for sample in (site.of_user(user).find(each.id) for user in {SITE: 0, each.user: 0}):
                if sample and sample.origin == "correction":
                    labels[each.number] = sample.label
    return labels


def start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _uncorrected(directory: str, viewer: Viewer) -> Selection:
    corrected: list[str] = []
    with suppress(NotTrainedError), read_samples(directory) as site:
        for user in {SITE, *(site.users() if viewer.is_owner else [viewer.teaches])}:
            corrected += [user + identity for identity in site.of_user(user).corrections()]
    return viewer.mail._replace(corrected=corrected)


def _grouped(directory: str, viewer: Viewer, briefs: Iterable[Brief]) -> list[list[Brief]]:
    """Groups near-copies. Mail from a known sender never shares a row with its imitations."""
    ranked = sorted(briefs, key=lambda it: (it.rank, -it.campaign, -it.number))
    senders: dict[int, set[str]] = defaultdict(set)
    for brief in ranked:
        senders[brief.campaign].add(brief.address)
    sharing = {address for each in senders.values() if len(each) > 1 for address in each}
    known = _known_among(directory, viewer, sharing)
    groups: dict[tuple[object, ...], list[Brief]] = defaultdict(list)
    for brief in ranked:
        apart = brief.address if brief.address in known else ""
        groups[brief.campaign, brief.is_warned, brief.is_probably_wanted, apart].append(brief)
    return list(groups.values())


def _known_among(directory: str, viewer: Viewer, addresses: Collection[str]) -> set[str]:
    if not addresses:
        return set()
    known = history_queries.addresses(directory, viewer.mail._replace(verdicts=["ham"]), addresses)
    with suppress(ModelError):
        known.update(
            filter(Filter(directory).for_user(viewer.teaches).address_book.knows, addresses)
        )
    return known


def _rows(directory: str, groups: Sequence[Sequence[Brief]]) -> list[Row]:
    firsts = Selection(numbers=[group[0].number for group in groups])
    found = {it.number: it for it in history_queries.latest(directory, firsts, len(groups))}
    return [_row(found[it[0].number], it) for it in groups if it[0].number in found]


def _row(first: Entry, group: Sequence[Brief]) -> Row:
    shown = next(brief.sender for brief in group if brief.number == first.number)
    others = [brief.sender for brief in group if brief.sender != shown]
    numbers = [brief.number for brief in group]
    return Row(first, numbers, len(group) - len(others), list(dict.fromkeys(others)))
