"""Users' corrections, grouped into campaigns of near-copies. The first of each stands for it."""

import json
import sqlite3
import time
from typing import NamedTuple

from spamsvm.features.minhash import bands_of, first_near_copy

_COUNTED_SECONDS = 30 * 86_400
_REPORTS = "FROM reports JOIN samples USING (number)"


class Tallied(NamedTuple):
    number: int  # of the campaign, which is that of its first sample
    sketch: bytes
    is_taken_back: bool
    is_established: bool | None  # whether its sender's mail was coming long before; once known
    junkers: int  # users
    keepers: int
    since: int  # its first report that still counts


class Reports:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def unsorted(self, user: str) -> list[int]:
        """Returns this user's recent samples that are in no campaign yet, but no report's cover."""
        rows = self._run(
            "SELECT number FROM samples WHERE user = ? AND learned > ? AND strength > 0 "
            "AND number NOT IN (SELECT number FROM reports) ORDER BY number",
            (user, time.time() - _COUNTED_SECONDS),
        )
        return [number for (number,) in rows]

    def add(self, number: int, sketch: bytes) -> None:
        """A message with too few words for a sketch is in no campaign."""
        bands = bands_of(sketch)
        near = self._run(
            "SELECT DISTINCT number, sketch FROM campaign_bands JOIN campaigns USING (number) "
            f"WHERE band IN ({', '.join('?' * len(bands))}) ORDER BY number",
            bands,
        )
        campaign = first_near_copy(sketch, near.fetchall())
        if sketch and campaign is None:
            self._stand_for(campaign := number, sketch)
        self._run("INSERT INTO reports VALUES (?, ?, ?)", (number, campaign, sketch))

    def count_teachers(self) -> int:
        query = "SELECT count(DISTINCT user) FROM samples WHERE user > ''"
        return int(self._run(query).fetchone()[0])

    def junked_by(self, fewest: int) -> list[Tallied]:
        """Returns the campaigns that at least so many users have junked of late."""
        rows = self._run(
            "SELECT campaign, sketch, is_taken_back, is_established, junkers, keepers, since FROM ("
            "SELECT campaign, min(learned) AS since, "
            "count(DISTINCT iif(label = 'spam', user, NULL)) AS junkers, "
            "count(DISTINCT iif(label = 'ham', user, NULL)) AS keepers "
            f"{_REPORTS} WHERE learned > ? GROUP BY campaign HAVING junkers >= ?"
            ") JOIN campaigns ON campaign = number ORDER BY since, campaign",
            (time.time() - _COUNTED_SECONDS, fewest),
        )
        return list(map(Tallied._make, rows))

    def junked_in(self, campaign: int) -> list[tuple[int, str, str]]:
        """Returns the number of each sample that was junked, with its sender and how it came."""
        query = f"SELECT number, address, manner {_REPORTS} JOIN authors USING (number)"
        return self._run(
            f"{query} WHERE campaign = ? AND label = 'spam' ORDER BY number", (campaign,)
        ).fetchall()

    def who_keeps(self, address: str, manner: str) -> set[str]:
        """Returns who has ham from this sender or this list, and no spam. The site is ""."""
        is_list = bool(manner.partition(" ")[2])
        rows = self._run(
            "SELECT user FROM authors JOIN samples USING (number) WHERE manner = ? "
            + ("" if is_list else "AND address = ? AND address > '' ")
            + "GROUP BY user HAVING total(label = 'ham' AND NOT doubted) > total(label = 'spam')",
            (manner,) if is_list else (manner, address),
        )
        return {user for (user,) in rows}

    def note(self, campaign: int, **columns: bool) -> None:
        for name, value in columns.items():
            self._run(f"UPDATE campaigns SET {name} = ? WHERE number = ?", (value, campaign))

    def drop_orphans(self) -> None:
        """Leaves nothing of a sample that has gone. The next one stands for its campaign."""
        orphans = "FROM reports WHERE number NOT IN (SELECT number FROM samples)"
        touched = self._run(f"SELECT DISTINCT campaign {orphans}").fetchall()
        if not touched:
            return
        self._run(f"DELETE {orphans}")
        self._run(
            "DELETE FROM campaign_bands WHERE number IN (SELECT value FROM json_each(?))",
            (json.dumps([campaign for (campaign,) in touched]),),
        )
        for (campaign,) in touched:
            query = "SELECT sketch FROM reports WHERE campaign = ? ORDER BY number LIMIT 1"
            if first := self._run(query, (campaign,)).fetchone():
                self._stand_for(campaign, *first)
            else:
                self._run("DELETE FROM campaigns WHERE number = ?", (campaign,))

    def _stand_for(self, campaign: int, sketch: bytes) -> None:
        self._run(
            "INSERT INTO campaigns (number, sketch) VALUES (?, ?) "
            "ON CONFLICT DO UPDATE SET sketch = excluded.sketch",
            (campaign, sketch),
        )
        for band in bands_of(sketch):
            self._run("REPLACE INTO campaign_bands VALUES (?, ?)", (band, campaign))
