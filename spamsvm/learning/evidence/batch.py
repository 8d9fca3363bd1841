"""Mail on its way into the samples, with what is known of where it lay."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.learning.boilerplate import with_boilerplate
from spamsvm.learning.reading import ENOUGH_MESSAGES, learn_reading
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.sender import header_of
from spamsvm.mail.wrapper import unwrapped
from spamsvm.model.settings import Reading
from spamsvm.store.samples import Evidence
from spamsvm.store.senders import SentMail


class Tree(NamedTuple):
    """An inbox and its folders. Each message's `folder` says which it is in."""

    root: str  # tells one tree from another
    folders: Collection[str] | None = None  # all that it has now; None if all its mail is given
    has_own_folders: bool = True  # whether they are places to sort new mail into


class Batch(NamedTuple):
    """Mail under one label. Batches are read in turn, and the ham should come first."""

    label: str
    mail: Iterable[Found]
    weigh: Callable[[Found], Evidence] = lambda _: Evidence.SOME
    tree: Tree | None = None
    sent: Iterable[SentMail] = ()  # is read after `mail`
    glimpse: Iterable[Found] = ()  # some from all over `mail`, if it can be had without the rest


def with_reading_guessed(batches: Sequence[Batch]) -> tuple[list[Batch], Reading]:
    """A fit learns how to read the mail. A good guess spares tokenising it all again."""
    raws: dict[str, list[bytes]] = {"ham": [], "spam": []}
    batches = list(batches)
    for place, batch in enumerate(batches):
        mail = iter(batch.mail)
        raws[batch.label] += [found.raw for found in batch.glimpse]
        has_enough = len(raws[batch.label]) >= ENOUGH_MESSAGES // 2
        first = [] if has_enough else list(islice(mail, ENOUGH_MESSAGES - len(raws[batch.label])))
        raws[batch.label] += [found.raw for found in first]
        batches[place] = batch._replace(mail=chain(first, mail))
        if batch.label == "spam":  # what comes after depends on all that comes before
            break
    reading = learn_reading(*(list(map(header_of, raws[label])) for label in ("ham", "spam")))
    return batches, with_boilerplate(reading, raws["ham"], raws["spam"], unwrapped)
