"""Who may speak in whose name."""

import os
import pwd
import socket
from contextlib import contextmanager
from ipaddress import ip_network

import pytest
from recipes.systems import require
from server.harness import request, status_of, wait_until
from support import run, sample

from spamsvm.server.access import Access

HAM = sample("ham", 500)
NOBODY = pwd.getpwnam("nobody").pw_uid
OPEN = ["--socket-mode", "666", "--allow-tell"]


@contextmanager
def as_nobody():
    require(os.geteuid() == 0, "needs root, to be another account")
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.fixture(autouse=True)
def _open_folder(socket_path):
    socket_path.parent.chmod(0o755)


def junking(user):
    return request("TELL", HAM, f"User: {user}", "Message-class: spam", "Set: local")


def test_an_account_speaks_only_for_itself(serve, own_model):
    server = serve(*OPEN, "--per-user", "--history")
    assert b"DidSet" in server.ask(junking("kim"))
    with as_nobody():
        assert b"Spam: False" in server.ask(request("CHECK", HAM, "User: kim"))
        for name in ("kim", "nobody@elsewhere.example"):
            assert status_of(server.ask(junking(name))) == os.EX_NOPERM
        assert b"DidSet" in server.ask(junking("Nobody"))
    server.stop()
    assert "--trusted-account" in server.log
    assert not run("history", own_model, "--user", "kim").stdout


def test_teaching_the_site_is_acting_as_everyone(serve):
    server = serve(*OPEN)
    with as_nobody():
        assert status_of(server.ask(junking("nobody"))) == os.EX_NOPERM


def test_a_trusted_account_speaks_for_anyone(serve):
    server = serve(
        *OPEN, "--per-user", "--trusted-account", "nobody", "--trusted-account", "no-one"
    )
    with as_nobody():
        assert b"DidSet" in server.ask(junking("kim"))
    assert "no account no-one" in server.log


def test_a_lesson_in_the_spool_is_its_owners(serve, own_model, tmp_path):
    require(os.geteuid() == 0, "needs root, to be another account")
    (spool := tmp_path / "spool").mkdir()
    for name in ("kim", "nobody"):
        (spool / f"{name}.lesson").write_bytes(b"spam %s\n%s" % (name.encode(), HAM))
        os.chown(spool / f"{name}.lesson", NOBODY, -1)
    serve("--per-user", "--lesson-spool", spool)
    wait_until(lambda: os.listdir(spool) == ["kim.lesson.refused"])
    users = run("users", own_model).stdout
    assert b"nobody" in users and b"kim" not in users


@pytest.mark.parametrize(
    ("address", "may_teach"),
    [("127.0.0.9", True), ("::ffff:127.0.0.1", True), ("192.0.2.7", True), ("192.0.3.7", False)],
)
def test_beyond_loopback_only_listed_addresses_teach(address, may_teach):
    class Peer:
        """No test may bind another address than loopback."""

        family = socket.AF_INET

        def getpeername(self):
            return address, 1024

    peer = Access([], [ip_network("192.0.2.0/24")]).of_peer(Peer())
    assert (not peer.teaching_refusal("kim")) == may_teach
    assert peer.acting_as("kim") == "kim"


def test_a_list_of_addresses_turns_teaching_on(serve, own_model):
    server = serve("--port", 0, "--allow-tell-from", "192.0.2.1/24, 2001:db8::1")
    assert b"DidSet" in server.ask(junking("kim"))
    done = run("serve", own_model, "--port", "0", "--allow-tell-from", "mx.example.org", status=2)
    assert b"192.0.2.0/24" in done.stderr
