"""The verdict headers. The error path relies on this, so it imports no more than it must."""

from __future__ import annotations

from spamsvm.mail.stamp import Fields, stamped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.decision.decide import Decision
    from spamsvm.model.calibration import Calibration

VERDICT, FOLDER = "X-SpamSVM", "X-SpamSVM-Folder"
_MAILDIR, _WARNING = "X-SpamSVM-Maildir", "X-SpamSVM-Warning"
OWN_NAMES = VERDICT, FOLDER, _MAILDIR, _WARNING
VERDICT_NAMES = (*OWN_NAMES, "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level")
REQUIRED_POINTS = 5.0  # where spam begins on SpamAssassin's scale
_POINTS_PER_UNIT = 5.0
_MOST_STARS = 50


def points_for(verdict: str, score: float, calibration: Calibration) -> float:
    """Converts a score to SpamAssassin's scale, which recipes and spamd clients compare.

    Where the model was overruled, the points follow the verdict and not the score.
    """
    if verdict != calibration.verdict(score):
        score = {"spam": max(1.0, calibration.spam_cutoff), "unsure": 0.0, "ham": -1.0}[verdict]
    points = REQUIRED_POINTS + _POINTS_PER_UNIT * (score - calibration.spam_cutoff)
    points = round(10 * points) / 10  # much quicker than round(points, 1)
    if verdict != "spam":
        points = min(points, REQUIRED_POINTS - 0.1)  # clients compare the rounded numbers
    return points


def verdict_fields(decision: Decision, own_only: bool = False) -> list[tuple[str, str]]:
    """Our own come first, so that a recipe can tell them from any that the message quotes."""
    verdict, points = decision.verdict, decision.points
    own = f"{verdict}; score={decision.score:.4f}; confidence={decision.confidence:.4f}"
    fields = [(VERDICT, own if decision.cause == "model" else f"{own}; cause={decision.cause}")]
    if decision.warnings:
        fields.append((_WARNING, ", ".join(warning.name for warning in decision.warnings)))
    fields += folder_fields(decision.folder) if decision.folder else []
    if own_only:
        return fields
    if verdict == "spam":
        fields.append(("X-Spam-Flag", "YES"))
    status = "Yes" if verdict == "spam" else "No"
    scale = f"score={points:.1f} required={REQUIRED_POINTS}"
    tests = f"tests=SPAMSVM_{verdict.upper()} autolearn=no"  # rspamd reads no status without it
    fields.append(("X-Spam-Status", f"{status}, {scale} {tests}"))
    fields.append(("X-Spam-Level", "*" * int(max(0, min(points, _MOST_STARS)))))
    return fields


def error_fields(reason: str) -> list[tuple[str, str]]:
    return [(VERDICT, f"error; reason={reason}")]


def folder_fields(folder: str) -> list[tuple[str, str]]:
    """Names the folder as a person sees it, and as a Maildir has it, which procmail can use."""
    from spamsvm.mail.folder_names import as_header_text, as_maildir_name

    return [(FOLDER, as_header_text(folder)), (_MAILDIR, as_maildir_name(folder))]


def stamped_with(raw: bytes, fields: Fields, own_only: bool = False) -> bytes:
    """Returns the message with these fields, and without any of ours that it brought along."""
    return stamped(raw, fields, OWN_NAMES if own_only else VERDICT_NAMES)


def stamped_with_verdict(raw: bytes, decision: Decision, own_only: bool = False) -> bytes:
    return stamped_with(raw, verdict_fields(decision, own_only), own_only)


def stamped_with_error(raw: bytes, reason: str, own_only: bool = False) -> bytes:
    return stamped_with(raw, error_fields(reason), own_only)
