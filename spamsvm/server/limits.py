"""What clients can make the server hold. docs/server.md explains each limit."""

from typing import NamedTuple

from spamsvm.mail.limits import KB, MB, MESSAGE_BYTES

HEAD_BYTES = 8 * KB
CHUNK_BYTES = 32 * KB

# Memory is not accounted for small messages. Usual ones share one pool, and larger ones another.
SMALL_BYTES, USUAL_BYTES = 16 * KB, 256 * KB
USUAL_ROOM_BYTES, LARGE_ROOM_BYTES = 32 * MB, 48 * MB

LESSON_BATCH_BYTES = 16 * MB
UNRECORDED_BYTES = 16 * MB  # of mail that waits to be written to the history

STOPPING_SECONDS = 5
HANG_UP_SECONDS = 2
MILTER_IDLE_SECONDS = 3600  # its connection lasts as long as the SMTP session


class Limits(NamedTuple):
    """The limits that the user can set."""

    message_bytes: int = MESSAGE_BYTES
    seconds: float = 30
    connections: int = 2048
