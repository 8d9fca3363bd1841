"""The memory that messages share, each from its arrival until its reply is sent."""

import asyncio

from spamsvm.server import limits


class MemoryBudget:
    """A client that finds no room is not read from until there is some. Small mail needs none."""

    def __init__(self) -> None:
        self._usual = _Pool(limits.USUAL_ROOM_BYTES)
        self._large = _Pool(limits.LARGE_ROOM_BYTES)

    async def take(self, client: object, size: int, expected: int = 0) -> None:
        """Waits until the client may hold `size` bytes, of a message `expected` to be so long."""
        if size <= limits.SMALL_BYTES:
            return
        if max(size, expected) <= limits.USUAL_BYTES:
            await self._usual.take(client, size)
        else:
            await self._large.take(client, size)
            self._usual.release(client)

    def release(self, client: object) -> None:
        self._usual.release(client)
        self._large.release(client)


class _Pool:
    def __init__(self, capacity: int) -> None:
        self._free = capacity
        self._taken: dict[object, int] = {}  # in order of arrival
        self._released = asyncio.Event()

    async def take(self, client: object, size: int) -> None:
        more = size - self._taken.get(client, 0)
        # The first may always go on, or half-read messages could wait for each other for ever.
        while more > self._free and next(iter(self._taken), client) is not client:
            self._released.clear()
            await self._released.wait()
        self._free -= more
        self._taken[client] = size

    def release(self, client: object) -> None:
        if client in self._taken:
            self._free += self._taken.pop(client)
            self._released.set()
