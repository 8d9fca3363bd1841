"""A DNS server and an HTTPS server on loopback, which know only names under .test."""

import ssl
import subprocess
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from imap.servers import make_certificate, running
from recipes.systems import free_port
from support import require_program

SECURE = ["autoconfig.shop.test", "shop.test", "ispdb.test", "autoconfig.hoster.test"]


@contextmanager
def dns_server(records):
    """Yields its port. It asks no other server."""
    port = free_port()
    line = [require_program("dnsmasq"), f"--port={port}", "--listen-address=127.0.0.1"]
    line += ["--keep-in-foreground", "--bind-interfaces", "--no-resolv", "--no-hosts"]
    line += ["--conf-file=/dev/null", "--pid-file=", "--log-facility=-", "--local=/test/"]
    with running(port, [*line, *records], stderr=subprocess.DEVNULL):
        yield port


@contextmanager
def web_server(folder):
    """It poses as a proxy, so that it can answer for any name, and connects to nothing."""
    make_certificate(folder, ",".join(f"DNS:{name}" for name in SECURE))
    with ThreadingHTTPServer(("127.0.0.1", 0), _Request) as server:
        server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
        server.logins, server.pages, server.asked = (
            [],
            {},
            [],
        )  # a page that is an address is a redirect
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


class _Request(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.context.wrap_socket(self.connection, True) as inside:
            _Request(inside, self.client_address, self.server)

    def do_GET(self):
        url = self.path if "://" in self.path else f"https://{self.headers['Host']}{self.path}"
        self.server.asked.append(url)
        self.server.logins += self.headers.get_all("Authorization", [])
        page = self.server.pages.get(url, "")
        self.send_response(302 if page.startswith("http") else 200 if page else 404)
        self.send_header("Location", page if page.startswith("http") else "")
        self.send_header("Content-Length", str(len(page.encode())))
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass
