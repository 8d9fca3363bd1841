"""A person's habits: whose mail they keep without opening it, and whether they look in Junk."""

import time
from collections import defaultdict
from contextlib import suppress

from spamsvm.errors import NotTrainedError
from spamsvm.mail.mime.header import Header
from spamsvm.mail.sender import RECIPIENT_FIELDS, addresses_in, sole_author
from spamsvm.store.samples import read_samples

_ENOUGH_SPAM = 100
_DAYS = 3
_DAY = 86_400
_LOOKS_IN_JUNK_SECONDS = 180 * _DAY


def regular_address(header: Header) -> str:
    """Returns the address by which a message's sender can become a regular, or no text.

    Spam often claims to be from its own recipient.
    """
    author = sole_author(header)
    return "" if author in addresses_in(header, *RECIPIENT_FIELDS) else author


def trusts_own_catch(directory: str) -> bool:
    """Whether all that the filter junks may be learned as spam, and not only what plainly is.

    A young filter gains more by that than it risks. And someone who has rescued mail of late looks
    in Junk, so a mistake would not last.
    """
    with suppress(NotTrainedError), read_samples(directory) as store:
        since = time.time() - _LOOKS_IN_JUNK_SECONDS
        return store.counts()[1] < _ENOUGH_SPAM or store.has_rescue_since(since)
    return True


class Regulars:
    """Finds those whose mail was kept on three days or more, and never junked by the user."""

    def __init__(self) -> None:
        self._days: dict[str, set[int]] = defaultdict(set)
        self._junked = {""}

    def note_kept(self, address: str, arrived: float) -> None:
        """Notes a message that is not learned yet, and that the filter did not call spam."""
        self._days[address].add(int(arrived // _DAY))

    def note_junked(self, address: str) -> None:
        self._junked.add(address)

    def among_noted(self, directory: str) -> set[str]:
        """Returns the regulars, going by what was noted and by what the samples say of them."""
        with suppress(NotTrainedError), read_samples(directory) as store:
            for address, days in self._days.items():
                for past in store.senders.mail_from(address):
                    if past.label == "ham":
                        days.add(past.arrived // _DAY)
                    elif past.is_decided:
                        self._junked.add(address)
                if store.senders.is_own(address):
                    self._junked.add(address)
        return {
            address for address, days in self._days.items() if len(days) >= _DAYS
        } - self._junked
