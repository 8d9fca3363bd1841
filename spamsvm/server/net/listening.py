"""The socket that the server listens on."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamsvm.errors import SpamSVMError

_BACKLOG = 4096


class ListenError(SpamSVMError):
    """The socket or port cannot be used."""


@contextmanager
def on_port(host: str, port: int) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        raise ListenError(f"cannot listen: {error}; choose another --port or --host") from error
    with listener:
        yield listener


@contextmanager
def on_socket(path: str, mode: int) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            _remove_if_stale(path)
            _bind(listener, path, mode)
            listener.listen(_BACKLOG)
            ours = os.lstat(path)
        except OSError as error:
            cause = error.strerror or error
            raise ListenError(f"cannot listen on {path}: {cause}; choose another path") from error
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(ours, os.lstat(path)):  # and not a successor's
                    os.unlink(path)


def address_of(listener: socket.socket) -> str:
    address = listener.getsockname()
    return address if isinstance(address, str) else f"{address[0]} port {address[1]}"


def _bind(listener: socket.socket, path: str, mode: int) -> None:
    previous = os.umask(~mode & 0o777)  # the socket never exists with a wider mode
    try:
        listener.bind(path)
    finally:
        os.umask(previous)


def _remove_if_stale(path: str) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise ListenError(f"{path} exists and is not a socket; choose another path")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)
            return
        except BlockingIOError:
            pass  # alive, and busy
    raise ListenError(f"a server is listening on {path}; stop it, or choose another path")
