"""`samples` and `users`: what the filter was taught, and by whom."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from spamsvm.mail import limits
from spamsvm.mail.mime.header import read_header
from spamsvm.mail.sender import from_line
from spamsvm.store.samples import SITE, Sample, Store, read_samples
from spamsvm.text import readable

COLUMNS = (
    *("id", "message_id", "label", "origin", "doubted", "from", "subject", "source", "learned"),
    *("weight", "folder", "evidence"),
)


EVIDENCE = {
    "taught": "you said so",
    "moved": "you moved it {way} Junk",
    "answered": "you answered it",
    "flagged": "you flagged it",
    "filed": "you filed it",
    "read": "you read it",
    "regular": "you keep this sender's mail",
    "junked": "it was left in Junk",
    "folder": "it was in a folder that you gave as {label}",
}


def why_learned(label: str, evidence: str) -> str:
    kind, way = ("spam", "into") if label == "spam" else ("good mail", "out of")
    return f"It was learned as {kind}, because {EVIDENCE[evidence].format(way=way, label=kind)}."


class Listed(NamedTuple):
    """One stored message. `sender` is its From header."""

    id: str
    message_id: str
    label: str
    origin: str  # "folder" or "correction"
    doubted: bool  # it looks mislabelled, and is left out of the fit
    sender: str
    subject: str
    source: str
    learned: datetime
    weight: float
    folder: str | None  # that it is filed in, if it came from `train --folders`
    evidence: str  # why it has its label; a key of EVIDENCE


def samples(
    directory: str,
    user: str = SITE,
    *,
    label: str | None = None,
    doubted: bool = False,
    since: float = 0,
    match: str = "",
) -> Iterator[Listed]:
    """Yields the samples in the order in which they were learned."""
    with read_samples(directory, user) as store:
        for sample in store.learned_since(since):
            if label in (None, sample.label) and (sample.doubted or not doubted):
                row = listed(store, sample)
                if matches(match, row.sender, row.subject, row.source, row.message_id, row.id):
                    yield row


def users(directory: str) -> list[dict[str, Any]]:
    with read_samples(directory) as site:
        own = {user: site.of_user(user) for user in site.users()}
        return [
            dict(zip(("ham", "spam"), store.counts(), strict=True), user=user)
            | {"learned": local_time(_last_change(store))}
            for user, store in own.items()
        ]


def _last_change(store: Store) -> int:
    lessons = [store.provenance(sample.number).learned for sample in store.learned_since(0)[-1:]]
    return max([*lessons, *(rule.since for rule in store.senders.rules())])


def listed(store: Store, sample: Sample) -> Listed:
    raw = store.message(sample.number) or b"Subject: (the stored copy is damaged)\n"
    message_id, sender, subject = heading_of(raw)
    source, _, learned = store.provenance(sample.number)
    filed = store.filing_of(sample.number)
    return Listed(
        *(sample.id, message_id, sample.label, sample.origin, bool(sample.doubted), sender),
        *(subject, source, local_time(learned), sample.weight, (filed and filed.folder) or None),
        sample.evidence,
    )


def heading_of(stored: bytes) -> list[str]:
    """Returns the Message-ID, the sender and the subject of a stored message."""
    header, _ = read_header(stored, 0, len(stored), limits.HEADER_BYTES)
    return [
        readable(header.text(b"message-id")),
        from_line(header),
        readable(header.text(b"subject")),
    ]


def matches(wanted: str, *texts: str) -> bool:
    return not wanted or any(wanted.casefold() in text.casefold() for text in texts)


def local_time(moment: float) -> datetime:
    return datetime.fromtimestamp(int(moment)).astimezone()
