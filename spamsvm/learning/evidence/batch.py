"""Mail on its way into the samples, with what is known of where it lay."""

import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.learning.boilerplate import with_boilerplate
from spamsvm.learning.mail_profile import ENOUGH_MESSAGES, learn_profile
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.mail.sender import header_of
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.settings import MailProfile
from spamsvm.store.observations import Observation, PlacedBy, label_of


class Sighting(NamedTuple):
    """A message, and what was seen of it."""

    found: Found
    seen: Observation
    id: str | None = None  # if it is known; `found` then needs no bytes where there is a sample


class Tree(NamedTuple):
    """An inbox and its folders. Each message's `folder` says which it is in."""

    root: str  # tells one tree from another
    folders: Collection[str] | None = None  # all that it has now; None if all its mail is given
    has_own_folders: bool = True  # whether they are places to sort new mail into

    @property
    def checksum(self) -> int:
        return zlib.crc32(os.fsencode(self.root)) or 1


class Batch(NamedTuple):
    """Mail from Junk ("spam") or from outside it. Batches are read in turn, the ham first."""

    label: str
    mail: Iterable[Sighting]
    tree: Tree | None = None
    preview: Iterable[Found] = ()  # some from all over `mail`, if it can be had without the rest
    # Whether, once it has been read, all mail that is still in the tree is known to have been seen.
    is_complete: Callable[[], bool] = lambda: False

    def labelled(self) -> Iterator[Sighting]:
        return (sighting for sighting in self.mail if label_of(sighting.seen))


def named(label: str, mail: Iterable[Found]) -> Iterator[Sighting]:
    """For mail whose label the user has given by naming its folder."""
    seen = Observation(Role.JUNK if label == "spam" else Role.INBOX, PlacedBy.NAMED)
    return (Sighting(found, seen) for found in mail)


def with_profile_guessed(batches: Sequence[Batch]) -> tuple[list[Batch], MailProfile]:
    """A fit learns how to read the mail. A good guess spares tokenising it all again."""
    raws: dict[str, list[bytes]] = {"ham": [], "spam": []}
    batches = list(batches)
    for place, batch in enumerate(batches):
        mail = iter(batch.mail)
        raws[batch.label] += [found.raw for found in batch.preview]
        has_enough = len(raws[batch.label]) >= ENOUGH_MESSAGES // 2
        first = [] if has_enough else list(islice(mail, ENOUGH_MESSAGES - len(raws[batch.label])))
        raws[batch.label] += [it.found.raw for it in first if it.seen.role != Role.SENT]
        batches[place] = batch._replace(mail=chain(first, mail))
        if batch.label == "spam":  # what comes after depends on all that comes before
            break
    profile = learn_profile(*(list(map(header_of, raws[label])) for label in ("ham", "spam")))
    return batches, with_boilerplate(profile, raws["ham"], raws["spam"], unwrapped)
