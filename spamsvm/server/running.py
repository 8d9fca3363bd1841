"""The server's life: it accepts clients and watches the model until it is told to stop."""

import asyncio
import signal
import socket
import sys
from contextlib import suppress

from spamsvm.server.client import Client
from spamsvm.server.limits import STOPPING_SECONDS, Limits
from spamsvm.server.listening import address_of
from spamsvm.server.log import log
from spamsvm.server.reloading import LatestModel
from spamsvm.server.service import Service

_WATCH_SECONDS = 0.2
_PAUSE_SECONDS = 0.05
_THREAD_TURN_SECONDS = 0.0005  # how long a large message can keep the loop from running


def run(listener: socket.socket, latest: LatestModel, limits: Limits, *, allow_tell: bool) -> None:
    """Serves until SIGTERM or SIGINT, and then finishes the requests in hand."""
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    door = _Door(listener, Service(latest, limits, allow_tell), limits)
    asyncio.run(_serve(door, latest, address_of(listener)))


async def _serve(door: "_Door", latest: LatestModel, address: str) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # scripts send it to make spamd reload
    door.open()
    log(f"listening on {address}")
    while not stop.is_set():
        await asyncio.to_thread(latest.refresh)
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _WATCH_SECONDS)
    await door.close()
    log("stopped")


class _Door:
    """Lets clients in up to the limit, turns as many again away, and leaves the rest waiting."""

    def __init__(self, listener: socket.socket, service: Service, limits: Limits) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._service = service
        self._limits = limits
        self._inside: dict[asyncio.Task[None], Client] = {}
        self._leaving: dict[asyncio.Task[None], Client] = {}
        self._is_closed = False

    def open(self) -> None:
        if not self._is_closed:
            asyncio.get_running_loop().add_reader(self._listener, self._accept)

    async def close(self) -> None:
        self._is_closed = True
        while self._accept():  # those who have connected count as in hand
            pass
        asyncio.get_running_loop().remove_reader(self._listener)
        self._listener.close()
        for client in self._inside.values():
            client.hurry(STOPPING_SECONDS)
        await asyncio.gather(*self._inside, *self._leaving)

    def _accept(self) -> bool:
        if len(self._leaving) >= self._limits.connections:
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
        client = Client(connection, self._limits.seconds)
        if len(self._inside) < self._limits.connections:
            tasks, visit = self._inside, self._service.attend(client)
        else:
            tasks, visit = self._leaving, self._service.turn_away(client)
        task = asyncio.create_task(visit)
        tasks[task] = client
        task.add_done_callback(tasks.pop)
        return True

    def _pause(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._listener)
        loop.call_later(_PAUSE_SECONDS, self.open)
