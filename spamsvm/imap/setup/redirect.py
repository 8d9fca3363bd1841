"""Gets the address that a browser is sent to after signing in: on loopback, or pasted by hand."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from urllib.parse import parse_qsl, urlsplit

from spamsvm.imap.errors import AccountError
from spamsvm.imap.setup.dialogue import Dialogue

_PATIENCE_SECONDS = 900


class Catcher(ThreadingHTTPServer):
    """Browsers open spare connections and say nothing on them, so each gets a thread."""

    timeout = 0.1  # of each wait for a visit

    def __init__(self, host: str) -> None:
        """`host` is the name for this computer that the issuer accepts in a redirect."""
        super().__init__(("127.0.0.1", 0), _Visit)
        self.url = f"http://{host}:{self.server_port}"
        self.visited: SimpleQueue[str] = SimpleQueue()

    def answer(self, state: str, dialogue: Dialogue) -> dict[str, str]:
        """Returns the parameters of the first address that has this sign-in's `state`."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self.handle_request()
            if not self.visited.empty() and (answer := _answer_in(self.visited.get(), state)):
                return answer
            if line := dialogue.pasted_line():
                if answer := _answer_in(line, state):
                    return answer
                dialogue.say(f"That is not it. Paste the whole address that starts with {self.url}")
        raise AccountError("nobody signed in for 15 minutes; try again")


def _answer_in(address: str, state: str) -> dict[str, str] | None:
    answer = dict(parse_qsl(urlsplit("?" + address.strip(" \r\"'").partition("?")[2]).query))
    return answer if answer.get("state") == state else None


class _Visit(BaseHTTPRequestHandler):
    server: Catcher

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this page, and go back to spamsvm.\n")
        self.server.visited.put(self.path)

    def log_message(self, *_: object) -> None:
        """The address holds the code."""
