"""The verdict headers. The error path relies on this, so it imports no more than it must."""

from __future__ import annotations

from spamsvm.mail.stamp import Fields, header_end, stamped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.decision.verdict import Judgement

REQUIRED_POINTS = 5.0  # where spam begins on SpamAssassin's scale

_OWN = _VERDICT, _FOLDER, _MAILDIR = "X-SpamSVM", "X-SpamSVM-Folder", "X-SpamSVM-Maildir"
VERDICT_NAMES = (*_OWN, "X-Spam-Flag", "X-Spam-Status", "X-Spam-Level")
_MOST_STARS = 50
_SEARCHED_BYTES = 16 << 10  # the stamp goes on top, and later servers add little


def stamped_verdict(raw: bytes) -> str | None:
    """Returns the verdict that `filter` once gave this message, if its header has one."""
    verdict = _stamp_in(raw, _VERDICT).partition(";")[0]
    return verdict if verdict in ("spam", "ham", "unsure") else None


def stamped_folder(raw: bytes) -> str:
    """Returns the folder that `filter --sort` once gave this message, or no text."""
    from spamsvm.mail.mime.decoding import header_text

    return header_text(_stamp_in(raw, _FOLDER).encode())


def _stamp_in(raw: bytes, name: str) -> str:
    start = f"{name}: ".encode()
    if raw.find(start, 0, _SEARCHED_BYTES) < 0:
        return ""
    header = raw[:_SEARCHED_BYTES]
    _, _, rest = (b"\n" + header[: header_end(header)]).partition(b"\n" + start)
    return rest.partition(b"\n")[0].strip().decode(errors="replace")


def verdict_fields(judgement: Judgement, own_only: bool = False) -> list[tuple[str, str]]:
    verdict, score, confidence, _, points = judgement
    fields = [(_VERDICT, f"{verdict}; score={score:.4f}; confidence={confidence:.4f}")]
    if own_only:
        return fields
    if verdict == "spam":
        fields.append(("X-Spam-Flag", "YES"))
    status = "Yes" if verdict == "spam" else "No"
    scale = f"score={points:.1f} required={REQUIRED_POINTS}"
    fields.append(("X-Spam-Status", f"{status}, {scale} tests=SPAMSVM_{verdict.upper()}"))
    fields.append(("X-Spam-Level", "*" * int(max(0, min(points, _MOST_STARS)))))
    return fields


def error_fields(reason: str) -> list[tuple[str, str]]:
    return [(_VERDICT, f"error; reason={reason}")]


def folder_fields(folder: str) -> list[tuple[str, str]]:
    """Names the folder as a person sees it, and as a Maildir has it, which procmail can use."""
    from spamsvm.mail.folder_names import as_header_text, as_maildir_name

    return [(_FOLDER, as_header_text(folder)), (_MAILDIR, as_maildir_name(folder))]


def stamped_with(raw: bytes, fields: Fields, own_only: bool = False) -> bytes:
    """Returns the message with these fields, and without any of ours that it brought along."""
    return stamped(raw, fields, _OWN if own_only else VERDICT_NAMES)


def stamped_with_verdict(raw: bytes, judgement: Judgement) -> bytes:
    return stamped_with(raw, verdict_fields(judgement))


def stamped_with_error(raw: bytes, reason: str) -> bytes:
    return stamped_with(raw, error_fields(reason))
