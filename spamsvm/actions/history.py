"""`history`: past verdicts, with the reasons as they were then."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from spamsvm.actions.samples import local_time, matches
from spamsvm.features.matrix import Matrix
from spamsvm.mail.message import Message
from spamsvm.model.settings import Settings
from spamsvm.store import history
from spamsvm.store.history import Entry
from spamsvm.store.samples import unpacked

COLUMNS = (
    *("time", "id", "message_id", "from", "subject", "verdict", "score", "reasons", "action"),
    "user",
)


def verdicts(
    directory: str,
    *,
    user: str | None = None,
    since: float = 0,
    only: Sequence[str] = (),
    match: str = "",
) -> Iterator[Entry]:
    """Yields the entries that fit, the oldest first. With no `user`, everyone's."""
    for entry in history.entries(directory, since, user):
        texts = entry.sender, entry.subject, entry.message_id, entry.id
        if (not only or entry.verdict in only) and matches(match, *texts):
            yield entry


def as_row(entry: Entry) -> dict[str, Any]:
    return dict(zip(COLUMNS, (local_time(entry.time), *entry[1:-1]), strict=True))


def campaigns(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Groups near-copies that got one verdict. In each group, and overall, the least sure lead."""
    raws = (unpacked(entry.packed or b"") for entry in entries)
    vectors = (Settings().vector(Message(raw)) if raw else b"" for raw in raws)
    groups: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for entry, group in zip(entries, Matrix(vectors).near_duplicate_groups(), strict=True):
        groups[group, entry.verdict].append(entry)

    def sureness(entry: Entry) -> tuple[bool, float]:
        return entry.verdict != "unsure", abs(entry.score)

    ordered = [sorted(group, key=sureness) for group in groups.values()]
    return sorted(ordered, key=lambda group: sureness(group[0]))
