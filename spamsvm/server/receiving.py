"""Reads a request and its message, within the limits on size."""

import asyncio
import os
import zlib
from collections.abc import Iterator

from spamsvm.server import limits, protocol
from spamsvm.server.client import CHUNK_BYTES, Client
from spamsvm.server.protocol import Refusal, Request


class Room:
    """Counts the bytes that large messages take, each from its arrival until its reply is sent."""

    def __init__(self, message_bytes: int) -> None:
        self._message_bytes = message_bytes
        self._taken: dict[Client, int] = {}

    def check(self, size: int) -> None:
        if size > self._message_bytes:
            raise Refusal(
                os.EX_DATAERR, f"the message is over {self._message_bytes} bytes; raise --max-size"
            )

    def take(self, client: Client, size: int) -> None:
        self.check(size)
        if size > limits.SMALL_MESSAGE_BYTES:
            self._taken[client] = size
            if sum(self._taken.values()) > limits.LARGEST_MESSAGES_AT_ONCE * self._message_bytes:
                self.release(client)
                raise Refusal(os.EX_TEMPFAIL, "too many large messages at once; try again")

    def release(self, client: Client) -> None:
        self._taken.pop(client, None)


async def read_request(client: Client) -> Request | None:
    """None if the client leaves without a word, as a check that the port is open does."""
    line = await client.line()
    if line is None and not client.unread:
        return None
    request = protocol.parse_request_line(line or b"")
    if request.has_headers:
        while line := await client.line():
            protocol.add_header(request, line)
        if line is None:
            raise Refusal(os.EX_PROTOCOL, "the request ends in its headers")
    return request


async def read_message(client: Client, request: Request, room: Room) -> bytes:
    length = request.length
    room.check(length or 0)
    inflater = _Inflater() if request.is_compressed else None
    pieces, received, size = [], 0, 0
    while received != length:
        chunk = await client.chunk(CHUNK_BYTES if length is None else length - received)
        if not chunk:
            break
        received += len(chunk)
        for piece in inflater.expand(chunk) if inflater else [chunk]:
            pieces.append(piece)
            size += len(piece)
            room.take(client, max(size, received))
            if max(size, received) > CHUNK_BYTES:
                await asyncio.sleep(0)  # gives the other clients their turn
    # Judging a part of a message would hand that part back as the whole.
    if (length is not None and received < length) or client.unread.strip():
        raise Refusal(os.EX_PROTOCOL, "the message's length is not its Content-length")
    if inflater:
        inflater.finish()
    return b"".join(pieces)


class _Inflater:
    def __init__(self) -> None:
        self._zlib = zlib.decompressobj()

    def expand(self, chunk: bytes) -> Iterator[bytes]:
        """In pieces, so that the size is checked long before a small chunk fills the memory."""
        try:
            yield (piece := self._zlib.decompress(chunk, CHUNK_BYTES))
            while len(piece) == CHUNK_BYTES and not self._zlib.eof:
                yield (piece := self._zlib.decompress(self._zlib.unconsumed_tail, CHUNK_BYTES))
        except zlib.error:
            raise self._damaged() from None

    def finish(self) -> None:
        if not self._zlib.eof or self._zlib.unused_data:
            raise self._damaged()

    @staticmethod
    def _damaged() -> Refusal:
        return Refusal(os.EX_PROTOCOL, "the compressed message is damaged")
