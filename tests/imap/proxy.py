"""Stands between spamsvm and a test's server: notes the commands, cuts the connection, and
answers as providers are reported to."""

import re
import select
import socket
import ssl
from contextlib import suppress
from threading import Thread


class Proxy:
    """Serves one connection at a time. After a cut it refuses all others, until `mend`."""

    def __init__(self, server):
        self._server = server
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._thread = Thread(target=self._serve, daemon=True)
        self.mend()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join(10)
        self._listener.close()

    def mend(self):
        self.commands, self.has_cut = b"", False
        self._trigger, self._passed = None, None
        self.folder, self.received = None, 0
        self.rewrite = lambda line: line  # of the server
        self.intercept = lambda tag, command: None  # may return a reply in the server's place

    def refuse(self, pattern, words, folder=None):
        def reply(tag, command):
            if re.search(pattern, command) and folder in (None, self.folder):
                return b"%s %s\r\n" % (tag, words)
            return None

        self.intercept = reply

    def cut(self, command, answered_bytes=None):
        """Cuts before the server hears the command, or after so many bytes of its answer."""
        self.mend()
        self._trigger, self._passed = command, answered_bytes

    def _serve(self):
        own = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        own.load_cert_chain(self._server.certificate, self._server.root / "key.pem")
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as plain, suppress(OSError):
                    if not self.has_cut:
                        with own.wrap_socket(plain, server_side=True) as near, self._far() as far:
                            self._relay(near, far)

    def _far(self):
        context = ssl.create_default_context(cafile=self._server.certificate)
        plain = socket.create_connection(("127.0.0.1", self._server.port))
        return context.wrap_socket(plain, server_hostname="127.0.0.1")

    def _relay(self, near, far):
        far.setblocking(False)  # it may be readable with nothing but TLS's own messages
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        left, partial = None, b""
        while True:
            source = select.select([near, far], [], [])[0][0]
            try:
                data = source.recv(1 << 16)
            except ssl.SSLWantReadError:
                continue
            if not data:
                return
            if source is near:
                self.commands += data
                if self._trigger and self._trigger in data and left is None:
                    self.has_cut, left = True, self._passed
                    if left is None:
                        return
                if reply := self._reply_to(data):
                    near.sendall(reply)
                else:
                    far.sendall(data)
            else:
                self.received += len(data)
                *lines, partial = (partial + data).split(b"\n")
                data = b"".join(self.rewrite(line + b"\n") for line in lines)
                near.sendall(data[:left])
                if left is not None and (left := left - len(data)) <= 0:
                    return

    def _reply_to(self, line):
        tag, _, command = line.rstrip().partition(b" ")
        if opened := re.match(rb'(?:SELECT|EXAMINE) "(.*)"', command):
            self.folder = opened[1].decode()
        return self.intercept(tag, command) if command else None
