"""`campaigns`: what many of a site's users have junked, and taking one back."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from spamsvm.actions.samples import local_time
from spamsvm.errors import NotTrainedError, SpamSVMError
from spamsvm.learning.campaigns import TAKEN_BACK, stage_campaigns, standings
from spamsvm.mail.sender import from_line
from spamsvm.progress import SILENT, Progress
from spamsvm.store.intake import learned_layer
from spamsvm.store.reports import Tallied
from spamsvm.store.samples import Store, read_samples
from spamsvm.store.transaction import writing
from spamsvm.text import readable

_LONGEST_FIELD = 500


class Campaign(NamedTuple):
    id: int
    standing: str  # "stopped", "kept by others" or "taken back"
    users: int  # who junked it
    messages: int
    since: datetime
    sender: str  # of its first message
    subject: str


def campaigns(directory: str) -> list[Campaign]:
    """Returns those that enough users have junked, the oldest first."""
    with suppress(NotTrainedError), read_samples(directory) as site:
        return [_described(site, *each) for each in standings(site)]
    return []


def take_back(directory: str, campaign_id: int, progress: Progress = SILENT) -> Campaign:
    """Has its mail judged like any other again. Each user's own correction stays."""
    with writing(directory, creating=False, progress=progress) as transaction:
        site = transaction.site
        found = next((it for it, _ in standings(site) if it.number == campaign_id), None)
        if found is None:
            raise SpamSVMError(
                f"there is no campaign {campaign_id}; 'spamsvm campaigns' lists them"
            )
        site.reports.note(found.number, is_taken_back=True)
        stage_campaigns(transaction)
        return _described(site, found, TAKEN_BACK)


def _described(site: Store, tallied: Tallied, standing: str) -> Campaign:
    numbers = [number for number, _, _ in site.reports.junked_in(tallied.number)]
    first = learned_layer(next(filter(None, map(site.message, numbers)), b""))
    sender, subject = from_line(first.header), readable(first.subject[:_LONGEST_FIELD])
    since = local_time(tallied.since)
    return Campaign(tallied.number, standing, tallied.junkers, len(numbers), since, sender, subject)
