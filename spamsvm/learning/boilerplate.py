"""Finds the text that a site or a list puts on all mail, such as a warning about outside senders.

It is no part of any letter. Left in, it would make a one-line note look like one, beside which an
attachment counts for little.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from spamsvm.features.extraction import ViewReader
from spamsvm.mail.message import Message
from spamsvm.model.settings import MailProfile

_Item = TypeVar("_Item")

_ENOUGH_MESSAGES, _LEAST_MESSAGES = 24, 10  # of each kind
# Spam comes from outside, and so has the banner. Much good mail may be internal.
_SHARE_OF_SPAM, _SHARE_OF_HAM = 0.7, 0.12
_SHARE_OF_HAM_ALONE = 0.7  # where the spam is from another mailbox
_LEAST_CHANGE = 6  # in phrases; any change means reading all mail again


def with_boilerplate(
    profile: MailProfile,
    ham: Sequence[_Item],
    spam: Sequence[_Item],
    opened: Callable[[_Item], Message],
    known: tuple[int, ...] = (),
) -> MailProfile:
    """A phrase that is `known` already stays as long as it has half the share that it needed."""

    def common(mail: Sequence[_Item], share: float) -> set[int]:
        some, reader = mail[:: 1 + len(mail) // (_ENOUGH_MESSAGES + 1)], ViewReader()
        letters = (Message(opened(each).data, skips_attachments=True) for each in some)
        texts = (set(reader.views(it, in_order=False).outer_phrases()) for it in letters)
        counts = Counter(phrase for text in texts for phrase in text)
        needed, kept = share * len(some), set(known)
        return {it for it, count in counts.items() if count * (1 + (it in kept)) >= needed}

    if min(len(ham), len(spam)) < _LEAST_MESSAGES:
        found = set()
    elif not profile.reads_route:
        found = common(ham, _SHARE_OF_HAM_ALONE)
    elif found := common(spam, _SHARE_OF_SPAM):
        found &= common(ham, _SHARE_OF_HAM)
    is_changed = len(found.symmetric_difference(known)) >= _LEAST_CHANGE
    return profile._replace(boilerplate=tuple(sorted(found)) if is_changed else known)
