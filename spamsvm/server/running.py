"""The server's life: it accepts clients and watches the model until it is told to stop."""

import asyncio
import resource
import signal
import socket
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from spamsvm.server.core import Core
from spamsvm.server.lessons import spool
from spamsvm.server.limits import STOPPING_SECONDS
from spamsvm.server.log import log
from spamsvm.server.net.client import Client
from spamsvm.server.net.listening import address_of

_WATCH_SECONDS = 0.2
_PAUSE_SECONDS = 0.05
_ACCEPTED_A_ROUND, _LARGE_READS_A_ROUND = 512, 32
_GRACE_SECONDS = 2  # to say that the work was given up

Handler = Callable[[Core, Client], Coroutine[Any, Any, None]]


class Endpoint(NamedTuple):
    """A socket, and the protocol that is spoken there."""

    listener: socket.socket
    greeting: str  # for the log
    handle: Handler
    refuse: Handler


def run(core: Core, endpoints: Sequence[Endpoint]) -> None:
    """Serves until SIGTERM or SIGINT, and then finishes the requests in hand."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # the usual 1,024 is fewer than the connections allowed
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        asyncio.run(_serve(core, endpoints))
    finally:
        core.abort()


async def _serve(core: Core, endpoints: Sequence[Endpoint]) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # scripts send it to make spamd reload
    acceptors = [_Acceptor(core, endpoint) for endpoint in endpoints]
    for acceptor, endpoint in zip(acceptors, endpoints, strict=True):
        acceptor.open()
        log(f"{endpoint.greeting} {address_of(endpoint.listener)}")
    directory = core.policy.lesson_spool
    spooling = asyncio.create_task(spool.watch(core, directory)) if directory else None
    while not stop.is_set():
        await asyncio.to_thread(core.served.refresh)
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _WATCH_SECONDS)
    if spooling:
        spooling.cancel()  # its files stay, and learning one twice changes nothing
    loop.call_later(STOPPING_SECONDS, core.abort)
    with suppress(TimeoutError):
        async with asyncio.timeout(STOPPING_SECONDS + _GRACE_SECONDS):
            await asyncio.gather(*(acceptor.close() for acceptor in acceptors))
            await core.recorder.finish()
    core.abort()  # or the event loop would wait for an unfinished lesson
    log("stopped")


class _Acceptor:
    """Serves clients up to the limit, refuses as many again, and leaves the rest in the backlog."""

    def __init__(self, core: Core, endpoint: Endpoint) -> None:
        endpoint.listener.setblocking(False)
        self._core = core
        self._endpoint = endpoint
        self._listener = endpoint.listener
        self._served: dict[asyncio.Task[None], Client] = {}
        self._refused: dict[asyncio.Task[None], Client] = {}
        self._turns = asyncio.Semaphore(_LARGE_READS_A_ROUND)
        self._is_closed = False

    def open(self) -> None:
        if not self._is_closed:
            asyncio.get_running_loop().add_reader(self._listener, self._accept_some)

    async def close(self) -> None:
        self._is_closed = True
        while self._accept():  # those who have connected count as in hand
            pass
        asyncio.get_running_loop().remove_reader(self._listener)
        self._listener.close()
        for client in self._served.values():
            client.hurry(STOPPING_SECONDS)
        await asyncio.gather(*self._served, *self._refused)

    def _accept_some(self) -> None:
        """Empties the kernel's backlog, where a cheap request would wait behind costly ones."""
        for _ in range(_ACCEPTED_A_ROUND):
            if not self._accept():
                return

    def _accept(self) -> bool:
        limits = self._core.limits
        if len(self._refused) >= limits.connections:
            self._pause()
            return False
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return False
        except OSError as error:
            log(f"cannot accept a client: {error.strerror}")
            self._pause()
            return False
        client = Client(connection, limits.seconds, self._turns)
        if len(self._served) < limits.connections:
            tasks, handle = self._served, self._endpoint.handle
        else:
            tasks, handle = self._refused, self._endpoint.refuse
        task = asyncio.create_task(handle(self._core, client))
        tasks[task] = client
        task.add_done_callback(tasks.pop)
        return True

    def _pause(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._listener)
        loop.call_later(_PAUSE_SECONDS, self.open)
