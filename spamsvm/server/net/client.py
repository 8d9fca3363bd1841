"""One client's socket: lines and chunks in, a reply out, all against a deadline."""

import asyncio
import math
import socket
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from spamsvm.server import limits

_T = TypeVar("_T")


class HeadTooLong(Exception):
    """The lines at the start of a request go on past the limit."""


class Client:
    """Raises TimeoutError when the client is too slow, and OSError when it is gone."""

    def __init__(self, connection: socket.socket, seconds: float, turns: asyncio.Semaphore) -> None:
        connection.setblocking(False)
        self._turns = turns
        self._received = 0  # since the last reply
        self._socket = connection
        self._loop = asyncio.get_running_loop()
        self._seconds = seconds
        self._most_seconds = math.inf
        self._deadline = self._loop.time() + seconds
        self._timeout: asyncio.Timeout | None = None
        self._head_bytes_left = limits.HEAD_BYTES
        self.unread = b""

    @property
    def connection(self) -> socket.socket:
        return self._socket

    async def line(self) -> bytes | None:
        """Returns the next line of the request's head, or None if the client has finished."""
        while (end := self.unread.find(b"\n", 0, self._head_bytes_left)) < 0:
            if len(self.unread) >= self._head_bytes_left:
                raise HeadTooLong
            if not (chunk := await self._receive()):
                return None
            self.unread += chunk
        line, self.unread = self.unread[:end], self.unread[end + 1 :]
        self._head_bytes_left -= end + 1
        return line.removesuffix(b"\r")

    async def chunk(self, most: int) -> bytes:
        if not self.unread:
            await self.yield_to_others()
        data = self.unread or await self._receive()
        self.unread = data[most:]
        return data[:most]

    async def exactly(self, count: int) -> bytes:
        """Raises EOFError if the client closes its side first."""
        pieces = []
        while count:
            pieces.append(await self.chunk(count))
            if not pieces[-1]:
                raise EOFError
            count -= len(pieces[-1])
        return b"".join(pieces)

    async def yield_to_others(self, *, is_greedy: bool = False) -> None:
        """Lets the others go on. Of those who send much, only a few go on in each round."""
        if is_greedy or self._received > limits.SMALL_BYTES + limits.HEAD_BYTES:
            async with self._turns:
                await asyncio.sleep(0)
        else:
            await asyncio.sleep(0)

    def renew(self, seconds: float | None = None) -> None:
        """Starts the time anew: `seconds`, or else what a request is allowed."""
        self._deadline = self._loop.time() + min(seconds or self._seconds, self._most_seconds)

    async def reply(self, data: bytes) -> None:
        self.renew()
        self._received = 0
        try:
            sent = self._socket.send(data)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            await self.in_time(self._loop.sock_sendall(self._socket, memoryview(data)[sent:]))

    async def hang_up(self) -> None:
        """Reads to the end first: closing on unread bytes would destroy the reply on its way."""
        self._deadline = self._loop.time() + limits.HANG_UP_SECONDS
        with self._socket, suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
            while await self._receive() and self._loop.time() < self._deadline:
                await self.yield_to_others()

    def hurry(self, seconds: float) -> None:
        """From now on, waits no longer than this for the client."""
        self._most_seconds = seconds
        self._deadline = min(self._deadline, self._loop.time() + seconds)
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(self._deadline)

    async def _receive(self) -> bytes:
        try:
            data = self._socket.recv(limits.CHUNK_BYTES)  # usually there, which saves a timer
        except BlockingIOError:
            data = await self.in_time(self._loop.sock_recv(self._socket, limits.CHUNK_BYTES))
        self._received += len(data)
        return data

    async def in_time(self, transfer: Awaitable[_T]) -> _T:
        try:
            async with asyncio.timeout_at(self._deadline) as self._timeout:
                return await transfer
        finally:
            self._timeout = None
