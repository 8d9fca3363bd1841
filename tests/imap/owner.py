"""The owner of an account: their mail program, and their spamsvm."""

import json
import re
import shlex
import socket
import ssl
import subprocess
import uuid
from contextlib import contextmanager, suppress

import pytest
from imapclient import IMAPClient
from support import SPAMSVM, message, prose, run, sample

SEEN = ["\\Seen"]
HAM, SPAM = list(range(40)), list(range(100, 140))


def delivered(label, number, to="kim", via="mx", **details):
    """As a mail server leaves it."""
    head = f"Received: from a.example by {via}.example.org\nX-Original-To: {to}@example.org\n"
    details.setdefault("sender", f"sender{number}@example.net")
    return head.encode() + message(prose(label, number), seed=number, **details)


def doubtful(number):
    return message(prose("ham", number, 30) + prose("spam", number, 30), seed=number)


def printing(password):
    return f"printf '%s\\n' {shlex.quote(password)}"


class Owner:
    """Messages are named by the number in their Message-ID."""

    def __init__(self, server, folder):
        self.server, self.user = server, f"kim{uuid.uuid4().hex[:8]}"
        self.model, self.config = folder / "model", folder / "config.toml"
        self.maildir = server.root / "mail" / self.user
        folder.mkdir(exist_ok=True)
        self.log_in()
        self.configure()

    def log_in(self):
        context = ssl.create_default_context(cafile=self.server.certificate)
        self.client = IMAPClient("127.0.0.1", self.server.port, ssl_context=context, timeout=60)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.plain_login(self.user, self.server.password)

    def log_in_again(self):
        with suppress(OSError):
            self.client.shutdown()
        self.log_in()

    def configure(self, name="home", **changes):
        """Writes config.toml. A setting of None is left out."""
        settings = {
            "host": "127.0.0.1",
            "port": self.server.port,
            "user": self.user,
            "ca_file": str(self.server.certificate),
            "password_command": printing(self.server.password),
        } | changes
        lines = [f"{key} = {json.dumps(it)}\n" for key, it in settings.items() if it is not None]
        self.config.write_text(f"[imap.{name}]\n" + "".join(lines))

    def fill(self, junk="Junk"):
        self.add("INBOX", [sample("ham", number) for number in HAM], SEEN)
        self.add(junk, [sample("spam", number) for number in SPAM])
        self.add("Trash", [])
        return self

    def wire(self, folder):
        return folder if folder == "INBOX" else self.server.prefix + folder

    def add(self, folder, raws, flags=(), when=None):
        if self.wire(folder) not in [name for _, _, name in self.client.list_folders()]:
            self.client.create_folder(self.wire(folder))
        for raw in raws:
            self.client.append(self.wire(folder), raw.replace(b"\n", b"\r\n"), flags, when)

    def deliver(self, label, *numbers, flags=()):
        self.add("INBOX", [sample(label, number) for number in numbers], flags)

    def _contents(self, folder):
        self.client.select_folder(self.wire(folder))
        for uid, it in self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"]).items():
            raw = it[b"BODY[]"].replace(b"\r\n", b"\n")
            flags = {flag.decode() for flag in it[b"FLAGS"]} - {"\\Recent"}
            yield int(re.search(rb"Message-ID: <m(\d+)@", raw)[1]), uid, flags, raw

    def numbers(self, folder):
        return sorted(number for number, *_ in self._contents(folder))

    def later(self, folder):
        """The numbers of the messages that `fill` did not put there."""
        return [number for number in self.numbers(folder) if number not in HAM + SPAM]

    def look(self, folder, wanted):
        """The UID, the flags and the bytes of a message. Its folder is left open."""
        return next(tuple(rest) for number, *rest in self._contents(folder) if number == wanted)

    def flag(self, folder, number, flag):
        self.client.add_flags([self.look(folder, number)[0]], [flag])

    def copy(self, number, source, target):
        self.client.copy([self.look(source, number)[0]], self.wire(target))

    def move(self, number, source, target):
        self.copy(number, source, target)
        self.flag(source, number, "\\Deleted")
        self.client.uid_expunge([self.look(source, number)[0]])

    def move_all(self, source, target):
        self.add(target, [])
        self.client.select_folder(self.wire(source))
        self.client.move(self.client.search(), self.wire(target))

    def erase(self, folder, *numbers):
        for number in numbers:
            self.flag(folder, number, "\\Deleted")
        self.client.expunge()

    def line(self, command, *arguments):
        options = ["--model", self.model, "--config", self.config]
        return [SPAMSVM, "imap", command, *options, *arguments]

    def run(self, command, *arguments, status=0, stdin="", **options):
        """Returns all that the command printed."""
        line = self.line(command, *arguments)
        done = subprocess.run(
            line, input=stdin, capture_output=True, text=True, timeout=120, **options
        )
        output = done.stdout + done.stderr
        assert "Traceback" not in output and "pä55" not in output, output
        assert status in (None, done.returncode), output
        return output

    def sync(self, *arguments, status=0):
        return self.run("sync", *arguments, status=status)

    @contextmanager
    def watching(self, accounts=1):
        """Yields the process once it has made its first pass."""
        with subprocess.Popen(self.line("watch"), stdout=subprocess.PIPE, text=True) as process:
            try:
                for _ in range(accounts):
                    assert any("Watching" in line for line in process.stdout)
                yield process
            finally:
                process.kill()

    def first_complaint(self):
        """Of `watch`, which must outlast it."""
        with subprocess.Popen(self.line("watch"), stderr=subprocess.PIPE, text=True) as process:
            try:
                complaint = process.stderr.readline()
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(1)
                return complaint
            finally:
                process.kill()

    def status(self):
        return json.loads(self.run("status", "--format", "json"))

    def id_of(self, number, command="samples"):
        return next(row["id"] for each, row in self.listing(command) if each == number)

    def listing(self, command):
        """The rows of `samples` or `history`, each with its message's number."""
        rows = map(json.loads, run(command, self.model, "--format", "json").stdout.splitlines())
        return [(int(re.search(r"\d+", row["message_id"])[0]), row) for row in rows]

    def labels(self, origin=None):
        rows = self.listing("samples")
        return {number: row["label"] for number, row in rows if origin in (None, row["origin"])}

    def actions(self):
        return [(number, row["action"]) for number, row in self.listing("history")]
