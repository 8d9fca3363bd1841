"""What was lately changed on the page, so that a person can see it and take it back.

It names mail by its number in the history, and so holds nothing that `forget` must find.
"""

import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from spamsvm.store import history

_KEPT = 8  # for each viewer


class Change(NamedTuple):
    user: str  # whose filter it changed
    step: int  # of that user's undo log; 0 if mail only moved
    verb: str  # "ham" or "spam"; or "allow", "block" or "remove"
    targets: Sequence[Any]  # the entries' numbers, or the senders
    time: float = 0
    number: int = 0

    @property
    def is_correction(self) -> bool:
        return self.verb in ("ham", "spam")


def add(directory: str, scope: str, change: Change) -> int:
    """Returns its number."""
    with history.opened(directory) as connection, connection:
        number = connection.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (time.time(), scope, *change[:3], json.dumps(list(change.targets))),
        ).lastrowid
        connection.execute(
            "DELETE FROM changes WHERE number IN (SELECT number FROM changes WHERE viewer = ? "
            f"ORDER BY number DESC LIMIT -1 OFFSET {_KEPT})",
            (scope,),
        )
    return int(number or 0)


def recent(directory: str, scope: str) -> list[Change]:
    """Returns the latest first."""
    if not history.exists(directory):
        return []
    with history.opened(directory) as connection:
        rows = connection.execute(
            "SELECT user, step, verb, targets, time, number FROM changes "
            f"WHERE viewer = ? AND time >= {history.OLDEST} ORDER BY number DESC",
            (scope, time.time()),
        )
        return [Change(*row)._replace(targets=json.loads(row[3])) for row in rows]


def remove(directory: str, number: int) -> None:
    with history.opened(directory) as connection, connection:
        connection.execute("DELETE FROM changes WHERE number = ?", (number,))
