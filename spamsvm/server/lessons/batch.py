"""Learns a batch of lessons in a process of its own.

There it holds up no scoring, and the memory of a refit goes back to the system when it ends.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from spamsvm.actions.forget import forget
from spamsvm.actions.learn import Lesson
from spamsvm.errors import SpamSVMError, fault_of
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.mail.wrapper import unwrapped
from spamsvm.server.lessons.request import LessonRequest
from spamsvm.store.transaction import writing
from spamsvm.workers import default_jobs

_SOURCE = "serve"


def outcomes(directory: str, given: Sequence[LessonRequest]) -> list[bool | SpamSVMError]:
    """Returns, for each request, whether it changed anything or else why it failed."""
    by_user: dict[str, list[int]] = defaultdict(list)
    results: dict[int, bool | SpamSVMError] = dict.fromkeys(range(len(given)), False)
    requests = {place: meant for place, it in enumerate(given) if (meant := it.as_meant())}
    for place, request in requests.items():
        by_user[request.user].append(place)
    for user, places in by_user.items():
        for forgets, run in groupby(places, lambda place: requests[place].lesson == "forget"):
            together = {place: requests[place] for place in run}
            try:
                changes = (_forget if forgets else _learn)(directory, user, list(together.values()))
                results.update(zip(together, changes, strict=True))
            except Exception as error:
                results.update(dict.fromkeys(together, fault_of(error)))
    return list(results.values())


def _learn(directory: str, user: str, requests: Sequence[LessonRequest]) -> list[bool]:
    with writing(directory, "learn", user=user, jobs=default_jobs()) as transaction:
        lesson = Lesson(transaction)
        for label, run in groupby(requests, lambda request: request.lesson):
            lesson.teach(label, [Found(request.raw, _SOURCE) for request in run], attached=None)
        done = lesson.conclude(confirmed=True)  # each was asked for, and only chance joined them
        transaction.afterwards.clear()  # the teacher refits the users, while no lesson waits
    return list(done.changed)


def _forget(directory: str, user: str, requests: Sequence[LessonRequest]) -> list[bool]:
    raws = [request.raw for request in requests]
    erased = forget(directory, [Found(raw, _SOURCE) for raw in raws], user=user, confirmed=True).ids
    changes = []
    for raw in raws:
        own = {identity(unwrapped(raw)), identity(Message(raw))}
        changes.append(bool(erased & own))
        erased -= own  # a second request for the same message changed nothing
    return changes
