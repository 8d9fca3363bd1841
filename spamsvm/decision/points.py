"""SpamAssassin's scale, which the recipes and the clients that were written for it compare."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:  # the error path imports this, and so it imports nothing
    from spamsvm.model.calibration import Calibration

REQUIRED_POINTS = 5.0  # where spam begins
_POINTS_PER_UNIT = 5.0


def points_for(verdict: str, score: float, calibration: Calibration) -> float:
    """A verdict against the model's gets the points of a score that is typical of it."""
    if verdict != calibration.verdict(score):
        score = {"spam": max(1.0, calibration.spam_cutoff), "unsure": 0.0, "ham": -1.0}[verdict]
    points = round(REQUIRED_POINTS + _POINTS_PER_UNIT * (score - calibration.spam_cutoff), 1)
    if verdict != "spam":
        points = min(points, REQUIRED_POINTS - 0.1)  # clients compare the rounded numbers
    return points + 0.0
