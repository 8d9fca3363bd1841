"""Standard input, for every command that takes mail there."""

import io
import os
import sys

from spamsvm.errors import MailError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO


def standard_input() -> "IO[bytes]":
    """Returns stdin in blocking mode, because a slow sender's message would be cut short."""
    if sys.stdin is None:
        raise MailError("standard input is closed; give a path")
    try:  # noqa: SIM105 - contextlib is too slow to import for `filter`
        os.set_blocking(sys.stdin.fileno(), True)
    except io.UnsupportedOperation:
        pass  # a program has put a stream of its own there
    return sys.stdin.buffer
