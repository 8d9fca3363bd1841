"""A real server in a process of its own, and clients for it."""

import json
import re
import socket
import subprocess
import time
from pathlib import Path

from support import SPAMSVM, require_program, run


def counts(model):
    info = json.loads(run("info", model, "--format", "json").stdout)
    return info["ham"], info["spam"]


def without_stamp(raw):
    return re.sub(rb"\A(?:X-Spam.*\n)+", b"", raw)


def wait_until(condition):
    """Returns what the condition gives, once that is true."""
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def request(verb, raw, *headers, version="1.5"):
    lines = [f"{verb} SPAMC/{version}", f"Content-length: {len(raw)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + raw


def status_of(reply):
    return int(reply.split()[1])


def body_of(reply):
    return reply.partition(b"\r\n\r\n")[2]


def reply_to(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


class Server:
    def __init__(self, log_path, arguments, **options):
        self._log_path = log_path
        with open(log_path, "wb") as log:
            command = [SPAMSVM, *map(str, arguments)]
            self.process = subprocess.Popen(command, stderr=log, **options)
        wait_until(lambda: "listening on" in self.log or self.process.poll() is not None)
        place = re.search(r"\d listening on (\S+)(?: port (\d+))?", self.log)
        self.address = place and ((place[1], int(place[2])) if place[2] else place[1])

    @property
    def log(self):
        return self._log_path.read_text()

    def connect(self, data=b""):
        client = socket.socket(socket.AF_UNIX if isinstance(self.address, str) else socket.AF_INET)
        client.connect(self.address)
        client.settimeout(60)
        client.sendall(data)
        return client

    def ask(self, data):
        client = self.connect(data)
        client.shutdown(socket.SHUT_WR)
        return reply_to(client)

    def calls_spam(self, raw):
        reply = self.ask(request("CHECK", raw))
        assert status_of(reply) == 0, reply
        return b"Spam: True" in reply

    def spamc(self, raw, *arguments):
        is_unix = isinstance(self.address, str)
        place = ["-U", self.address] if is_unix else ["-d", "127.0.0.1", "-p", str(self.address[1])]
        command = [require_program("spamc"), *place, *arguments]
        return subprocess.run(command, input=raw, capture_output=True, timeout=60)

    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for path in lists for pid in path.read_text().split()]

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
