"""The text and the links of a PDF's first pages.

PDFium is not memory-safe, so it runs in a process of its own, pdf_reader.py. That starts with the
first PDF and stays for later ones. If it crashes or hangs, only that file's text is lost.
"""

import atexit
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec
from threading import Lock

from spamsvm.mail import limits

_PATIENCE = 5  # seconds on the clock; the reader itself counts those of the processor
_SCRIPT = os.path.join(os.path.dirname(__file__), "pdf_reader.py")


def _library() -> str:
    """Returns the path of the PDFium that the package pypdfium2 carries."""
    package = find_spec("pypdfium2_raw")
    folder = os.path.dirname(package.origin or "") if package else ""
    for name in ("libpdfium.so", "libpdfium.dylib") if folder else ():
        if os.path.exists(path := os.path.join(folder, name)):
            return path
    raise ModuleNotFoundError("pypdfium2 is not installed with its library")


class _Reader:
    def __init__(self) -> None:
        bounds = (limits.PDF_PAGES, limits.PDF_SECONDS, limits.PDF_MEMORY, limits.EXTRACTED_BYTES)
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-I", "-S", "-B", _SCRIPT, _library(), *map(str, bounds)],
                {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                    (os.POSIX_SPAWN_DUP2, 1, 2),
                ],
            )
        self._socket.settimeout(_PATIENCE)

    def is_running(self) -> bool:
        with suppress(ChildProcessError):
            return os.waitpid(self._pid, os.WNOHANG) == (0, 0)
        return False

    def read(self, data: bytes) -> bytes:
        self._socket.sendall(len(data).to_bytes(4) + data, getattr(socket, "MSG_NOSIGNAL", 0))
        with self._socket.makefile("rb") as answer:
            size = answer.read(4)
            if len(size) < 4 or int.from_bytes(size) > limits.EXTRACTED_BYTES:
                raise ConnectionError("the reader of PDFs gave no answer")
            return answer.read(int.from_bytes(size))

    def stop(self) -> None:
        self.disown()
        if self.is_running():
            os.kill(self._pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(self._pid, 0)

    def disown(self) -> None:
        self._socket.close()


_idle: list[_Reader] = []
_lock = Lock()


def text_of(data: bytes) -> bytes:
    """Returns UTF-8, which is empty if the file cannot be read within the limits."""
    with _lock, suppress(OSError):
        if _idle and not _idle[0].is_running():
            _idle.pop().disown()
        reader = _idle.pop() if _idle else _Reader()
        try:
            text = reader.read(data)
        except BaseException:
            reader.stop()
            raise
        _idle.append(reader)
        return text
    return b""


def _let_go() -> None:
    """A reader ends when its socket closes, and a forked process needs one of its own."""
    global _lock
    _lock = Lock()
    while _idle:
        _idle.pop().disown()


os.register_at_fork(after_in_child=_let_go)
atexit.register(_let_go)
