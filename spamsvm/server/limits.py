"""What clients can make the server hold. docs/server.md explains each limit."""

from typing import NamedTuple

from spamsvm.mail.limits import KB, MB, MESSAGE_BYTES

HEAD_BYTES = 8 * KB
SMALL_MESSAGE_BYTES = MB  # a larger one draws on the memory that all connections share
LARGEST_MESSAGES_AT_ONCE = 4
STOPPING_SECONDS = 5
HANG_UP_SECONDS = 2


class Limits(NamedTuple):
    """The limits that the user can set."""

    message_bytes: int = MESSAGE_BYTES
    seconds: float = 30
    connections: int = 256
