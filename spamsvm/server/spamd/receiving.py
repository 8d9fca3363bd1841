"""Reads a request and its message, within the limits on size."""

import io
import os
import zlib
from collections.abc import Iterator

from spamsvm.server.core import Core
from spamsvm.server.limits import CHUNK_BYTES, SMALL_BYTES
from spamsvm.server.net.client import Client, HeadTooLong
from spamsvm.server.spamd import protocol
from spamsvm.server.spamd.protocol import Refusal, Request


async def read_request(client: Client) -> Request | None:
    """Returns None if the client leaves without a word, as a check that the port is open does."""
    line = await _line(client)
    if line is None and not client.unread:
        return None
    request = protocol.parse_request_line(line or b"")
    if request.has_headers:
        while line := await _line(client):
            protocol.add_header(request, line)
        if line is None:
            raise Refusal(os.EX_PROTOCOL, "the request ends in its headers")
    return request


async def read_message(client: Client, request: Request, core: Core) -> bytes:
    length, most = request.length, core.limits.message_bytes
    _require_within(length or 0, most)
    inflater = _Inflater() if request.is_compressed else None
    message, received = io.BytesIO(), 0
    while received != length:
        chunk = await client.chunk(CHUNK_BYTES if length is None else length - received)
        if not chunk:
            break
        received += len(chunk)
        for piece in inflater.expand(chunk) if inflater else [chunk]:
            message.write(piece)
            if (size := max(message.tell(), received)) > min(SMALL_BYTES, most):
                _require_within(size, most)
                await client.in_time(core.memory.take(client, size, length or 0))
                if inflater:  # one chunk can expand a thousandfold
                    await client.yield_to_others(is_greedy=True)
    # Judging a part of a message would hand that part back as the whole.
    if (length is not None and received < length) or client.unread.strip():
        raise Refusal(os.EX_PROTOCOL, "the message's length is not its Content-length")
    if inflater:
        inflater.finish()
    return message.getvalue()


async def _line(client: Client) -> bytes | None:
    try:
        return await client.line()
    except HeadTooLong:
        raise Refusal(os.EX_PROTOCOL, "the request's headers are too long") from None


def _require_within(size: int, most: int) -> None:
    if size > most:
        raise Refusal(os.EX_DATAERR, f"the message is over {most} bytes; raise --max-size")


class _Inflater:
    def __init__(self) -> None:
        self._zlib = zlib.decompressobj()

    def expand(self, chunk: bytes) -> Iterator[bytes]:
        """Yields pieces, so that the size is checked before a small chunk fills the memory."""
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
