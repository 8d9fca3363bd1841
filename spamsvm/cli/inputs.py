"""The mail that a command line names."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import click

from spamsvm.cli.terminal import warn
from spamsvm.errors import MailError
from spamsvm.mail.forwarded import all_attached
from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import STDIN, SmallFile, list_path, read_paths
from spamsvm.mail.mailboxes.streams import Origin, read_stream
from spamsvm.stdin import standard_input
from spamsvm.text import printable

_SOURCE_IN_MBOX = re.compile(r"(.+):(\d{1,12})", re.DOTALL)
_SOURCE_IN_REPORT = re.compile(r"(.+)#\d{1,6}", re.DOTALL)
# Without its version an id needs some length, or a mistyped file name would pass for one.
_ID = re.compile(r"\d{1,2}-[0-9a-f]{1,32}|[0-9a-f]{6,32}")


@contextmanager
def tallied() -> Iterator[Tally]:
    """Names each unreadable file as it is met, and lets the exit status show it at the end."""
    tally = Tally(lambda failure: click.echo(f"Error: {printable(failure)}", err=True))
    yield tally
    if len(tally.failures) > 1:
        raise click.ClickException(f"{len(tally.failures):,} files could not be read; see above")
    if tally.failures:
        raise click.exceptions.Exit(1)


class Lookup(NamedTuple):
    """Where to look for a message that is named by its id."""

    directory: str
    user: str

    @staticmethod
    def is_for(word: str) -> bool:
        return bool(_ID.fullmatch(word.strip().lower())) and not os.path.exists(word)


def named_mail(
    paths: Sequence[str],
    tally: Tally,
    lookup: Lookup | None = None,
    *,
    split_stdin: bool,
    attached: bool = False,
) -> Iterator[Found]:
    """No path means stdin. Any source that `classify` prints names its message."""
    if not paths and os.isatty(0):
        raise click.UsageError("give a PATH, or send a message to stdin")

    def mail_at(path: str) -> Iterable[Found]:
        if path == STDIN and not split_stdin:
            return _one_message(standard_input().read(), tally)
        if lookup and lookup.is_for(path):
            from spamsvm.actions.ids import message_with

            return [message_with(lookup.directory, path, lookup.user)]
        if not os.path.exists(path) and (inner := _SOURCE_IN_REPORT.fullmatch(path)):
            return [_message_attached(mail_at(inner[1]), path)]
        if not os.path.exists(path) and (holder := _file_holding(path)):
            return [_message_inside(holder, path)]
        return read_paths([path], tally)

    mail = chain.from_iterable([mail_at(path) for path in paths or [STDIN]])
    return all_attached(mail, tally) if attached else mail


def listed_mail(paths: Sequence[str], tally: Tally) -> Iterator[Found | SmallFile]:
    """Does as `named_mail`, but leaves the small files in folders for workers to read."""

    def mail_at(path: str) -> Iterable[Found | SmallFile]:
        is_folder = path != STDIN and os.path.isdir(path)
        return list_path(path, tally) if is_folder else named_mail([path], tally, split_stdin=True)

    if not paths:
        return named_mail(paths, tally, split_stdin=True)
    return chain.from_iterable(list(map(mail_at, paths)))


def _message_attached(reports: Iterable[Found], source: str) -> Found:
    for found in all_attached(reports, Tally()):
        if found.source == source:
            return found
    raise MailError(f"there is no {source}; 'spamsvm classify --attached' lists what is attached")


def _file_holding(source: str) -> str | None:
    """Returns the mbox or the archive that a source points into."""
    in_mbox = _SOURCE_IN_MBOX.fullmatch(source)
    path = in_mbox[1] if in_mbox else source
    while "/" in path and not os.path.exists(path):
        path = path.rpartition("/")[0]
    return path if os.path.isfile(path) else None


def _message_inside(holder: str, source: str) -> Found:
    for found in read_paths([holder], Tally()):
        if found.source == source:
            return found._replace(aside=None)
    inner = source.removeprefix(holder)[1:]
    raise MailError(f"{holder} has no message {inner}; 'spamsvm classify' lists them")


def _one_message(raw: bytes, tally: Tally) -> Iterator[Found]:
    """Delivery agents put a `From ` line first, and leave those in the body unquoted."""
    if not raw.strip():
        raise MailError("stdin is empty; send a message, or give a PATH")
    if mbox.holds_several(raw):
        warn("stdin looks like an mbox, but is read as one message; see --mbox, or give its PATH")
    if mbox.starts_mbox(raw):
        return iter([Found(raw, STDIN)])
    return read_stream(io.BytesIO(raw), Origin(STDIN, named=True), tally)
