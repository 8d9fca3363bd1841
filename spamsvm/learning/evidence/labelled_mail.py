"""The mail that `train` is given, from paths or from a program."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from spamsvm.decision.stamps import stamp_on
from spamsvm.errors import MailError
from spamsvm.learning.evidence.batch import Batch, Sighting, Tree, named
from spamsvm.learning.evidence.local_mailbox import LocalMailbox, Read
from spamsvm.learning.mail_profile import ENOUGH_MESSAGES, spread_over
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import STDIN, read_paths
from spamsvm.mail.mailboxes.roles import Role, role_of_folder
from spamsvm.mail.sender import header_of
from spamsvm.progress import Progress
from spamsvm.store.intake import fit_for, reason_to_skip
from spamsvm.store.observations import Observation

_MANY_UNSURE, _LEAST_UNSURE = 0.02, 5

Source = str | Found  # a path, or a message that a program gave


class Places(NamedTuple):
    ham: Sequence[Source] = ()
    spam: Sequence[Source] = ()
    inbox: Sequence[Source] = ()
    folders: Sequence[Source] = ()
    sent: Sequence[Source] = ()


def batches_from(
    directory: str, places: Places, tally: Tally, progress: Progress, exclude: Sequence[str] = ()
) -> list[Batch]:
    """Raises MailError at once if a path does not exist. The mail is read as it is asked for."""
    if not any(places):
        return []
    good = _paths_in([*places.ham, *places.inbox, *places.folders])
    read_paths(_paths_in(list(chain(*places))), tally)

    def read(
        sources: Sequence[Source], others: Sequence[str], tally: Tally, *, flags: bool = False
    ) -> Iterator[Found]:
        return chain(
            read_paths(
                _paths_in(sources), tally, excluding=others, exclude=exclude, with_flags=flags
            ),
            (source for source in sources if isinstance(source, Found)),
        )

    mailbox, not_good = LocalMailbox(directory, tally), _paths_in([*places.spam, *places.sent])
    ham = fit_for("ham", read(places.ham, not_good, tally), tally)
    preview = _preview_of([*places.ham, *places.inbox])
    sent = (Sighting(found, Observation(Role.SENT)) for found in read(places.sent, (), tally))
    ham = _warning_of_unsure(ham, tally, progress)
    first, second = [Batch("ham", chain(sent, named("ham", ham)), preview=preview)], []
    # What is named both as the inbox and for its folders is read once, for both.
    inboxes = [source for source in places.inbox if source not in places.folders]
    for source, has_own_folders in (
        *((it, True) for it in places.folders),
        *((it, False) for it in inboxes),
    ):
        tree = Tree(
            os.path.realpath(source) if isinstance(source, str) else "", None, has_own_folders
        )
        reader: Read = partial(read, [source], not_good, flags=True)
        if source not in places.inbox:
            reader = partial(_without_unmarked_inbox, reader)
        if source == STDIN:  # it cannot be read twice
            reader = partial(lambda held, _: held, list(reader(tally)))
        # A mailbox that could not be read whole says nothing of what has left it.
        is_whole = partial(_is_read_whole, source, tally)
        first.append(Batch("ham", mailbox.first_turn(reader, tree), tree, is_complete=is_whole))
        second.append(Batch("ham", mailbox.second_turn(reader, tree), tree))
    spam: Iterable[Found] = chain.from_iterable(
        _spam_in(source, read([source], good, tally, flags=bool(second)), good)
        for source in places.spam
    )
    spam = fit_for("spam", spam, tally)
    # Without an inbox beside it, a folder of spam is taken at the user's word.
    junk = mailbox.junk(spam) if second else named("spam", spam)
    return [*first, Batch("spam", junk, preview=_preview_of(places.spam)), *second]


def _is_read_whole(source: Source, tally: Tally) -> bool:
    return isinstance(source, str) and source != STDIN and not tally.failures


def _paths_in(sources: Sequence[Source]) -> list[str]:
    return [source for source in sources if isinstance(source, str)]


def _preview_of(sources: Sequence[Source]) -> Iterator[Found]:
    """Yields mail from all over large folders, whose oldest may lack today's banner and server."""
    files = []
    for path in filter(os.path.isdir, _paths_in(sources)):
        for folder in (path, os.path.join(path, "cur")):
            with suppress(OSError):  # reading it reports the failure
                files += sorted(entry.path for entry in os.scandir(folder) if entry.is_file())
    for path in spread_over(files) if len(files) > ENOUGH_MESSAGES else ():
        with suppress(MailError):  # a mail program has just renamed it
            yield from islice(read_paths([path], Tally()), 1)


def _without_unmarked_inbox(read: Read, tally: Tally) -> Iterator[Found]:
    """With no flags nothing speaks for such mail, and nobody has said that it is an inbox."""
    for found in read(tally):
        if found.folder or found.aside or found.flags is not None:
            yield found
        else:
            tally.skip("messages in no folder of your own")


def _spam_in(source: Source, mail: Iterable[Found], good: Sequence[str]) -> Iterable[Found]:
    """A whole account, such as a Takeout, holds good mail too. Its spam is what is in its Junk."""
    if not isinstance(source, str) or source == STDIN:
        return mail
    is_also_good = any(path != STDIN and os.path.samefile(path, source) for path in good)
    if (is_also_good or _is_export(source)) and any(map(_is_junk, read_paths([source], Tally()))):
        return filter(_is_junk, mail)
    return mail


def _is_export(path: str) -> bool:
    """Whether it is Google's or Proton's, which hold all of an account's mail side by side."""
    is_stored = os.path.isfile(path) or os.path.isdir(path)  # a pipe can be read only once
    if not (first := next(read_paths([path], Tally()), None) if is_stored else None):
        return False
    is_takeout = os.path.isfile(path) and b"x-gmail-labels" in header_of(first.raw)
    return is_takeout or first.path.endswith("==.eml")


def _is_junk(found: Found) -> bool:
    return found.aside == Role.JUNK


def _warning_of_unsure(ham: Iterable[Found], tally: Tally, progress: Progress) -> Iterator[Found]:
    count = unsure = 0
    for found in ham:
        if found.folder and role_of_folder(found.folder) is Role.ARCHIVE:  # it holds the spam too
            tally.skip(reason_to_skip(Role.ARCHIVE))
            continue
        count += 1
        unsure += stamp_on(found.raw).verdict == "unsure"
        yield found
    if unsure >= max(_LEAST_UNSURE, _MANY_UNSURE * count):
        progress.warn(
            f"{unsure:,} of the {count:,} messages under --ham are ones that the filter called "
            "unsure, and any spam among them is now learned as good mail; for an inbox, use --inbox"
        )
