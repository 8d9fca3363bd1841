"""The mail that a command line names."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import click

from spamsvm.cli.terminal import warn
from spamsvm.errors import MailError
from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Found, Tally
from spamsvm.mail.mailboxes.paths import STDIN, read_paths
from spamsvm.mail.mailboxes.streams import Place, read_stream
from spamsvm.stdin import standard_input
from spamsvm.text import printable

_SOURCE_IN_MBOX = re.compile(r"(.+):(\d{1,12})", re.DOTALL)


@contextmanager
def tallied() -> Iterator[Tally]:
    """Names each unreadable file as it is met, and lets the exit status show it at the end."""
    tally = Tally(lambda failure: click.echo(f"Error: {printable(failure)}", err=True))
    yield tally
    if len(tally.failures) > 1:
        raise click.ClickException(f"{len(tally.failures):,} files could not be read; see above")
    if tally.failures:
        raise click.exceptions.Exit(1)


def named_mail(paths: Sequence[str], tally: Tally, *, split_stdin: bool) -> Iterator[Found]:
    """No path means stdin. `PATH:N` is one message of an mbox, as `classify` prints it."""
    if not paths and os.isatty(0):
        raise click.UsageError("give a PATH, or send a message to stdin")
    return chain.from_iterable([_mail_at(path, tally, split_stdin) for path in paths or [STDIN]])


def _mail_at(path: str, tally: Tally, split_stdin: bool) -> Iterator[Found]:
    if path == STDIN and not split_stdin:
        return _one_message(standard_input().read(), tally)
    source = None if os.path.exists(path) else _SOURCE_IN_MBOX.fullmatch(path)
    if source and os.path.isfile(source[1]):
        for found in read_paths([source[1]], Tally()):
            if found.position == int(source[2]):
                return iter([found._replace(aside=None)])
        raise MailError(f"{source[1]} has no message {source[2]}; 'spamsvm classify' lists them")
    return read_paths([path], tally)


def _one_message(raw: bytes, tally: Tally) -> Iterator[Found]:
    """Delivery agents put a `From ` line first, and leave those in the body unquoted."""
    if not raw.strip():
        raise MailError("stdin is empty; send a message, or give a PATH")
    if mbox.holds_several(raw):
        warn("stdin looks like an mbox, but is read as one message; see --mbox, or give its PATH")
    if mbox.starts_mbox(raw):
        return iter([Found(raw, STDIN)])
    return read_stream(io.BytesIO(raw), Place(STDIN, named=True), tally)
