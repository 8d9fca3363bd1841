"""`history`: past verdicts, with their reasons."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from spamsvm.actions.samples import local_time, matches
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import LatestFilter
from spamsvm.decision.reasons import reasons_for
from spamsvm.errors import ModelError
from spamsvm.store import history_queries
from spamsvm.store.history import Entry
from spamsvm.store.history_queries import Selection
from spamsvm.store.samples import unpacked

COLUMNS = (
    *("time", "id", "message_id", "from", "subject", "verdict", "score", "reasons", "action"),
    *("user", "cause", "warnings", "address", "account"),
)


def verdicts(directory: str, selection: Selection, match: str = "") -> Iterator[Entry]:
    """Yields the entries that fit, the oldest first."""
    for entry in history_queries.entries(directory, selection):
        if matches(match, entry.sender, entry.subject, entry.message_id, entry.id):
            yield entry


def with_reasons(directory: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Where none were recorded, the reasons are those that the filter gives now."""
    latest = LatestFilter(directory)
    for entry in entries:
        reasons = entry.reasons
        if reasons is None and (raw := unpacked(entry.packed or b"")):
            with suppress(ModelError):
                own = latest.get().for_user(entry.user)
                decision = decide(own, raw)
                reasons = reasons_for(own.model, decision)
                if decision.verdict != entry.verdict:
                    reasons = [
                        f"the filter has learned since, and now says {decision.verdict}",
                        *reasons,
                    ]
        yield entry._replace(reasons=reasons or [])


def as_row(entry: Entry) -> dict[str, Any]:
    row = entry._asdict() | {
        "time": local_time(entry.time),
        "from": entry.sender,
        "warnings": [name for name, _ in entry.warnings],
    }
    return {column: row[column] for column in COLUMNS}


def campaigns(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Groups near-copies that got one verdict. In each group, and overall, the least sure lead."""
    groups: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.campaign or entry.number, entry.verdict].append(entry)

    def sureness(entry: Entry) -> tuple[bool, float]:
        return entry.verdict != "unsure", abs(entry.score)

    ordered = [sorted(group, key=sureness) for group in groups.values()]
    return sorted(ordered, key=lambda group: sureness(group[0]))
