"""The messages that bogofilter's flags point at."""

import os
from collections.abc import Callable, Iterator
from typing import IO

from spamsvm.bogofilter.options import Options
from spamsvm.errors import MailError
from spamsvm.stdin import standard_input


def opened(options: Options) -> IO[bytes]:
    return open(options.values["I"], "rb") if "I" in options.values else standard_input()


def listed_paths(options: Options) -> Iterator[str]:
    """With -b, each path as soon as its line has come."""
    if "b" in options.flags:
        return (os.fsdecode(line.rstrip(b"\r\n")) for line in standard_input())
    return iter(options.paths)


def messages_in(source: IO[bytes], options: Options) -> Iterator[bytes]:
    """One message, or with -M the entries of an mbox. Together they are the input, unchanged."""
    if "M" not in options.flags:
        yield source.read()
        return
    from spamsvm.mail.mailboxes import mbox, sniffing

    head = source.read(sniffing.HEAD_BYTES)
    if mbox.starts_mbox(head):
        yield from mbox.Splitter(head, source.read).verbatim()
    else:
        yield head + source.read()


def messages_under(
    path: str, options: Options, on_failure: Callable[[Exception], None]
) -> Iterator[tuple[str, bytes]]:
    """The messages of a file or a folder, each with the name of its file."""
    if os.path.isdir(path):
        from spamsvm.mail.mailboxes.found import Tally
        from spamsvm.mail.mailboxes.paths import read_paths

        tally = Tally(lambda failure: on_failure(MailError(failure)))
        yield from ((found.path, found.raw) for found in read_paths([path], tally))
    else:
        with open(path, "rb") as source:
            yield from ((path, raw) for raw in messages_in(source, options))
