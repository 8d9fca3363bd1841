"""The verdict headers. The error path relies on this, so it imports no more than it must."""

from __future__ import annotations

from spamsvm.mail.stamp import header_end, stamped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.model.verdict import Judgement

REQUIRED_POINTS = 5.0  # where spam begins on SpamAssassin's scale

_FOLDER = "X-SpamSVM-Folder"
_OWN = ("X-SpamSVM", _FOLDER)
_ALL = (*_OWN, "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level")
_MOST_STARS = 50
_SEARCHED_BYTES = 16 << 10  # the stamp goes on top, and later servers add little


def stamped_verdict(raw: bytes) -> str | None:
    """Returns the verdict that `filter` once gave this message, if its header has one."""
    verdict = _stamp_in(raw, _OWN[0]).partition(";")[0]
    return verdict if verdict in ("spam", "ham", "unsure") else None


def stamped_folder(raw: bytes) -> str:
    """Returns the value of the header that `filter --sort` once gave this message, or ""."""
    return _stamp_in(raw, _FOLDER)


def _stamp_in(raw: bytes, name: str) -> str:
    start = f"{name}: ".encode()
    if raw.find(start, 0, _SEARCHED_BYTES) < 0:
        return ""
    header = raw[:_SEARCHED_BYTES]
    _, _, rest = (b"\n" + header[: header_end(header)]).partition(b"\n" + start)
    return rest.partition(b"\n")[0].strip().decode(errors="replace")


def stamped_with_verdict(raw: bytes, judgement: Judgement, own_only: bool = False) -> bytes:
    verdict, score, confidence, _, points = judgement
    fields = [("X-SpamSVM", f"{verdict}; score={score:.4f}; confidence={confidence:.4f}")]
    if own_only:
        return stamped(raw, fields, _OWN)
    if verdict == "spam":
        fields.append(("X-Spam-Flag", "YES"))
    status = "Yes" if verdict == "spam" else "No"
    scale = f"score={points:.1f} required={REQUIRED_POINTS}"
    tests = f"tests=SPAMSVM_{verdict.upper()}"
    fields.append(("X-Spam-Status", f"{status}, {scale} {tests}"))
    fields.append(("X-Spam-Level", "*" * int(max(0, min(points, _MOST_STARS)))))
    return stamped(raw, fields, _ALL)


def stamped_with_error(raw: bytes, reason: str, own_only: bool = False) -> bytes:
    return stamped(raw, [("X-SpamSVM", f"error; reason={reason}")], _OWN if own_only else _ALL)
