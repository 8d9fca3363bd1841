"""The milter, spoken to packet by packet. tests/recipes puts it behind Postfix."""

import random
import socket
import struct

import pytest
from support import run, sample

SPAM, HAM = sample("spam", 500), sample("ham", 500)


class MailServer:
    def __init__(self, path, short_cuts=0x1FFFFF):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._socket.settimeout(60)
        self._stream = self._socket.makefile("rb")
        self.send(b"O" + struct.pack(">III", 6, 0x1FF, short_cuts))
        self._waits = not struct.unpack(">cIII", self.receive())[3]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self._socket.close()

    def send(self, data):
        self._socket.sendall(struct.pack(">I", len(data)) + data)

    def receive(self):
        return self._stream.read(int.from_bytes(self._stream.read(4)))

    def offer(self, raw, *recipients):
        """Returns the fields that were added, those that were removed, and the last word."""
        head, _, body = raw.partition(b"\n\n")
        steps = [
            b"Cmx.example.org\x004\0\x19127.0.0.1\0",
            b"Hmx\0",
            b"M<ada@example.org>\0SIZE=1\0",
        ]
        steps += [b"R<%s>\0" % name for name in recipients or [b"bo@example.org"]]
        steps += [b"L%s\0%s\0" % tuple(line.split(b": ", 1)) for line in head.split(b"\n")]
        steps += [b"N", *(b"B" + body[at : at + 65535] for at in range(0, len(body), 65535))]
        self.send(b"DCj\0mail.example.org\0{daemon_name}\0x\0")
        for step in steps:
            self.send(step)
            if self._waits and (word := self.receive()) != b"c":
                return {}, [], word
        self.send(b"E")
        added, removed = {}, []
        while (packet := self.receive())[:1] in (b"i", b"m"):
            name, value, _ = packet[5:].split(b"\0")
            if packet[:1] == b"i":
                added[name] = value
            else:
                removed.append((name, packet[4]))
        return added, removed, packet


@pytest.fixture
def milter(serve, socket_path):
    def start(*arguments, **options):
        serve("--milter-socket", socket_path.with_name("milter"), *arguments, **options)
        return socket_path.with_name("milter")

    return start


@pytest.mark.parametrize("short_cuts", [0, 0x1FFFFF])
def test_it_stamps_one_message_after_another_and_removes_forgeries(milter, short_cuts):
    forged = b"x-spam-flag: YES\nX-Spam-Flag : YES\nX-SpamSVM-Folder: x\n"
    with MailServer(milter(), short_cuts) as postfix:
        added, removed, word = postfix.offer(SPAM * 1000)
        assert (added[b"X-Spam-Flag"], removed, word) == (b"YES", [], b"c")
        postfix.send(b"A")
        added, removed, word = postfix.offer(forged + HAM)
    assert list(added) == [b"X-SpamSVM", b"X-Spam-Status", b"X-Spam-Level"] and word == b"c"
    assert removed == [(b"X-Spam-Flag", 2), (b"X-Spam-Flag", 1), (b"X-SpamSVM-Folder", 1)]


def test_it_rejects_only_what_is_spam_enough_for_every_recipient(milter, own_model):
    run("learn", own_model, "--user", "kim@example.org", "ham", stdin=SPAM)
    kim, sam = b"Kim@example.org", b"sam@example.org"
    with MailServer(milter("--per-user", "--reject-score", "0.5")) as postfix:
        assert postfix.offer(SPAM, sam, b"jo@example.org")[2].startswith(b"y550 ")
        for raw, recipients, verdict in (
            (HAM, [sam], b"ham"),
            (SPAM, [kim], b"ham"),
            (SPAM, [sam, kim], b"spam"),
        ):
            added, _, word = postfix.offer(raw, *recipients)
            assert added[b"X-SpamSVM"].startswith(verdict) and word == b"c"


@pytest.mark.parametrize("fault", ["too large", "no model", "damaged user"])
def test_on_a_fault_the_mail_goes_through_without_its_forgeries(milter, own_model, tmp_path, fault):
    run("learn", own_model, "--user", "bo@example.org", "ham", stdin=HAM)
    if fault == "damaged user":
        next((own_model / "users").iterdir()).write_bytes(b"junk")
    options = ["--allow-tell", "--per-user", "--reject-score", "0"]
    options += ["--max-size", 100] * (fault == "too large")
    path = milter(*options, model=tmp_path / "none" if fault == "no model" else own_model)
    with MailServer(path) as postfix:
        added, removed, word = postfix.offer(b"X-Spam-Flag: NO\n" + SPAM)
    assert added[b"X-SpamSVM"].startswith(b"error; reason=")
    assert (removed, word) == ([(b"X-Spam-Flag", 1)], b"c")


def test_past_the_limit_of_connections_mail_is_accepted_unjudged(milter):
    path = milter("--max-connections", 1)
    with MailServer(path), MailServer(path) as second:
        assert second.offer(SPAM) == ({}, [], b"a")


def test_nonsense_ends_only_its_own_connection(milter):
    path, rng = milter(), random.Random(0)
    for _ in range(200):
        with MailServer(path) as postfix:
            for letter in rng.choices(b"ODCHMRTLNBEUAK?", k=8):
                postfix.send(bytes([letter, *rng.choices(b"\0\x004a<>\n", k=rng.randrange(9))]))
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(b"CHECK SPAMC/1.5\r\n")
        assert client.recv(100) == b""
    with MailServer(path) as postfix:
        assert postfix.offer(SPAM)[0][b"X-Spam-Flag"] == b"YES"


def test_recipients_count_towards_the_size_and_forgeries_are_bounded(milter):
    with MailServer(milter("--max-size", 50_000)) as postfix:
        added, _, word = postfix.offer(SPAM, *[b"a" * 400] * 200)
        assert added[b"X-SpamSVM"].startswith(b"error") and word == b"c"
        added, removed, _ = postfix.offer(b"X-Spam-Flag: NO\n" * 2000 + SPAM)
        assert len(removed) == 1000 and added[b"X-SpamSVM"].startswith(b"spam")
