"""Debian's spamd and ours are asked the same, and must answer in the same shape."""

import os
import re
import socket
import subprocess

import pytest
from server.harness import reply_to, request, wait_until
from support import require_program, sample

HAM = sample("ham", 500)
VERBS = ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS")


@pytest.fixture
def spamd(socket_path):
    """Has no rules of its own, learns nothing, and runs no network test."""
    socket_path.parent.chmod(0o755)
    path, rules = socket_path.with_name("spamd"), socket_path.with_name("rules")
    rules.mkdir(mode=0o755)
    (rules / "one.cf").write_text("use_bayes 0\nbody ANY /./\nscore ANY 0.1\nreport Checked.\n")
    command = [require_program("spamd"), f"--socketpath={path}", "--local", "--nouser-config"]
    command += [f"--configpath={rules}", "--max-children=1", "--syslog=stderr", "--allow-tell"]
    command += ["--username=nobody"] * (os.geteuid() == 0)

    def ask(data):
        client = socket.socket(socket.AF_UNIX)
        client.connect(str(path))
        client.settimeout(60)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return reply_to(client)

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_until(path.exists)
        yield ask
        process.terminate()


def shape(reply):
    """The reply, with the numbers and the words that are each filter's own taken out."""
    status, _, rest = reply.partition(b"\r\n")
    head = re.match(rb"(?:(?:Content-length|Spam|Did\w+): .*\r\n)*(?:\r\n)?", rest)[0]
    body = rest[len(head) :]
    if length := re.search(rb"Content-length: (\d+)", head):
        assert int(length[1]) == len(body)
    kind = "message" if body.endswith(HAM[-50:]) else "header" if b"From: " in body else bool(body)
    return status, re.sub(rb"-?\d[\d.]*", b"N", head), kind, body.endswith(b"\r\n")


def test_every_verb_in_every_version(server, spamd):
    requests = [b"PING SPAMC/1.5\r\n\r\n", request("TELL", HAM, "User: nobody")]
    for verb in VERBS:
        requests.append(f"{verb} SPAMC/1.0\r\n".encode() + HAM)
        requests += [request(verb, HAM, version=f"1.{minor}") for minor in range(1, 6)]
    for data in requests:
        assert shape(server.ask(data)) == shape(spamd(data)), data[:30]
