"""Finds a stored or remembered message by the start of its id."""

from contextlib import suppress

from spamsvm.errors import MailError, NotTrainedError
from spamsvm.mail.identity.reduction import IDENTITY_VERSION
from spamsvm.mail.mailboxes.found import Found
from spamsvm.store import history_queries, samples
from spamsvm.store.history_queries import Selection
from spamsvm.store.samples import SITE
from spamsvm.text import readable


def whole_id(directory: str, prefix: str, user: str = SITE) -> str | None:
    """Returns the one id that begins so, among the samples and in the history."""
    return next(iter(_candidates(directory, prefix, user)), None)


def message_with(directory: str, prefix: str, user: str = SITE) -> Found:
    for identity, found in _candidates(directory, prefix, user).items():
        if not found.raw:
            raise MailError(f"no usable copy of {identity} is kept; name the message's file")
        return found
    raise MailError(
        f"{prefix} is no file, and no kept message has that id; "
        "'spamsvm samples' and 'spamsvm history' list the ids"
    )


def _candidates(directory: str, prefix: str, user: str) -> dict[str, Found]:
    """Returns the one message that fits, by its id, or none."""
    start = readable(prefix).strip().lower()
    start = start if "-" in start or not start else f"{IDENTITY_VERSION}-{start}"
    found: dict[str, Found] = {}
    if not start.partition("-")[2]:
        return found
    with suppress(NotTrainedError), samples.read_samples(directory) as site:
        for store in (site, site.of_user(user)):
            for sample in store.starting_with(start)[:2]:
                source, arrived, _ = store.provenance(sample.number)
                found[sample.id] = Found(
                    store.message(sample.number) or b"", source, None, b"", arrived
                )
    if not found:
        for entry in history_queries.entries(directory, Selection(user or None, id_prefix=start)):
            raw = samples.unpacked(entry.packed or b"") or b""
            found[entry.id] = Found(raw, "history", modified=entry.time)
    if len(found) > 1:
        raise MailError(f"several messages have an id that begins {prefix}; give more of it")
    return found
