"""What each `train` and `learn` changed, so that it can be taken back.

Sample numbers only rise, so a step's additions are the numbers above its `last_number`. Only the
older samples that it changed or removed are written down, as they were before.
"""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

KEPT_STEPS = 20
ACCOUNT_STEP = "imap sync"  # the command of what an account learns by itself
DECISIONS = ("learn", "adopt", "senders")

_COLUMNS = (
    "number, id, label, weight, origin, source, arrived, learned, "
    "strength, doubted, user, evidence, observations"
)


class Step(NamedTuple):
    step: int
    command: str
    time: int
    last_number: int
    settings: dict[str, Any]  # as they were before


class UndoLog:
    """The steps of one user, or of the site."""

    def __init__(self, connection: sqlite3.Connection, user: str) -> None:
        self._run = connection.execute
        self._user = user
        self._open: Step | None = None

    def begin(self, command: str, settings: Mapping[str, Any]) -> None:
        """Starts a step in memory. Nothing is written unless something changes."""
        step, last_number = (
            self._run("SELECT total(seq) FROM sqlite_sequence WHERE name = ?", (table,)).fetchone()
            for table in ("steps", "samples")
        )
        now = int(time.time())
        self._open = Step(int(step[0]) + 1, command, now, int(last_number[0]), dict(settings))

    @property
    def open_step(self) -> int:
        return self._open.step if self._open else 0

    def before_change(self, number: int, *, with_message: bool = False) -> None:
        if not self._open or number > self._open.last_number:
            return
        self._run(
            f"INSERT OR IGNORE INTO earlier (step, {_COLUMNS}, folder, root) "
            f"SELECT ?, {_COLUMNS}, folder, root "
            "FROM samples LEFT JOIN filed USING (number) WHERE number = ?",
            (self._open.step, number),
        )
        if with_message:
            self._run(
                "UPDATE earlier SET zlib = (SELECT zlib FROM messages WHERE number = ?2) "
                "WHERE step = ?1 AND number = ?2",
                (self._open.step, number),
            )

    def before_rule_change(self, sender: str, manner: str) -> None:
        """A rule that did not exist is written down with no `rule`."""
        if self._open:
            self._run(
                "INSERT OR IGNORE INTO earlier_rules SELECT ?1, ?2, ?3, ?4, max(rule), max(since) "
                "FROM rules WHERE user = ?2 AND sender = ?3 AND manner = ?4",
                (self._open.step, self._user, sender, manner),
            )

    def note_successor(self, sender: str, manner: str, new_sender: str, new_manner: str) -> None:
        """Has the steps that made a rule also take back the one that stands in its place."""
        self._run(
            "INSERT OR IGNORE INTO earlier_rules SELECT step, user, ?, ?, NULL, NULL "
            "FROM earlier_rules WHERE user = ? AND sender = ? AND manner = ?",
            (new_sender, new_manner, self._user, sender, manner),
        )

    def after_unforgetting(self, identity: str) -> None:
        if self._open:
            self._run("INSERT INTO unforgotten VALUES (?, ?)", (self._open.step, identity))

    def end(self, has_changed: bool) -> None:
        """Keeps the open step if it changed something, and lets the oldest go."""
        if not (opened := self._open):
            return
        self._open = None
        if not has_changed:
            self.drop(opened.step)
            return
        values = (*opened[:4], json.dumps(opened.settings), self._user)
        self._run(
            "INSERT INTO steps (step, command, time, last_number, settings, user) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            values,
        )
        for old in self.steps()[KEPT_STEPS:]:
            self.drop(old.step)

    def steps(self) -> list[Step]:
        """Returns the steps that can be taken back, the latest first."""
        rows = self._run(
            "SELECT step, command, time, last_number, settings FROM steps "
            "WHERE user = ? ORDER BY step DESC",
            (self._user,),
        )
        return [Step._make([*row[:4], json.loads(row[4])]) for row in rows]

    def next_to_undo(self) -> tuple[Step | None, list[Step]]:
        """Returns the step that `undo` takes back, and the later ones that it passes over.

        An account goes on learning after a correction, and that must not put it out of reach.
        """
        steps = self.steps()
        later = list(takewhile(lambda step: step.command == ACCOUNT_STEP, steps))
        if len(later) < len(steps) and steps[len(later)].command in DECISIONS:
            return steps[len(later)], later
        return next(iter(steps), None), []

    def put_back(self, step: int) -> int:
        """Restores the samples that a step changed or removed, and returns how many."""
        earlier, at = "FROM earlier WHERE step = ?", (step,)
        count = self._run(
            f"REPLACE INTO samples ({_COLUMNS}) SELECT {_COLUMNS} {earlier}", at
        ).rowcount
        self._run(f"REPLACE INTO messages SELECT number, zlib {earlier} AND zlib NOTNULL", at)
        self._run(f"DELETE FROM filed WHERE number IN (SELECT number {earlier})", at)
        self._run(f"INSERT INTO filed SELECT number, folder, root {earlier} AND folder NOTNULL", at)
        self._run("REPLACE INTO forgotten SELECT id FROM unforgotten WHERE step = ?", at)
        return count

    def put_back_rules(self, step: int) -> int:
        """Restores the rules for senders that a step made, changed or removed. Returns how many."""
        earlier, at, key = "FROM earlier_rules WHERE step = ?", (step,), "user, sender, manner"
        self._run(f"DELETE FROM rules WHERE ({key}) IN (SELECT {key} {earlier})", at)
        self._run(f"INSERT INTO rules SELECT {key}, rule, since {earlier} AND rule NOTNULL", at)
        return int(self._run(f"SELECT count(DISTINCT sender) {earlier}", at).fetchone()[0])

    def replaced_messages(self) -> Iterable[tuple[str, bytes]]:
        """Yields the id and the compressed text of each message that is kept only here."""
        query = "SELECT id, zlib FROM earlier WHERE user = ? AND zlib NOTNULL"
        return self._run(query, (self._user,))

    def drop(self, step: int) -> None:
        for table in ("steps", "earlier", "earlier_rules", "unforgotten"):
            self._run(f"DELETE FROM {table} WHERE step = ?", (step,))

    def erase(self, identities: set[str], arrived_before: float | None) -> set[str]:
        """Erases what is written down of these messages, and returns the ids that were here."""
        rows = self._run("SELECT rowid, id, arrived FROM earlier WHERE user = ?", (self._user,))
        doomed = {
            row: identity
            for row, identity, arrived in rows.fetchall()
            if identity in identities or (arrived_before is not None and arrived < arrived_before)
        }
        for row in doomed:
            self._run("DELETE FROM earlier WHERE rowid = ?", (row,))
        return set(doomed.values())
