"""A bad, slow or oversized request gets an error, and holds nobody up."""

import os
import random
import signal
import zlib

import pytest
from server.harness import body_of, reply_to, request, status_of, wait_until, without_stamp
from support import message, sample

SPAM = sample("spam", 500)
PACKED = zlib.compress(SPAM)
MB = 1 << 20

BAD_REQUESTS = [
    b"NONSENSE\r\n\r\n",
    b"DELETE SPAMC/1.5\r\n\r\n",
    b"PROCESS SPAMC/2.0\r\n\r\n",
    b"PROCESS SPAMC/1.5",
    b"PROCESS SPAMC/1.5\r\nUser: kim\r\n",
    b"PROCESS SPAMC/1.5\r\nContent-length: -1\r\n\r\n",
    b"PROCESS SPAMC/1.5\r\nContent-length: \xb2\r\n\r\n",
    b"A" * 50_000,
    request("PROCESS", SPAM, "no colon"),
    request("PROCESS", SPAM, "Content-length: 1"),
    request("PROCESS", SPAM, *["A: b"] * 5000),
    request("PROCESS", SPAM)[:-1],
    request("PROCESS", SPAM) + b"more",
    request("PROCESS", SPAM, "Compress: gzip"),
    request("PROCESS", SPAM, "Compress: zlib"),
    request("PROCESS", PACKED[:-5], "Compress: zlib"),
    request("PROCESS", PACKED + PACKED, "Compress: zlib"),
]


def test_a_bad_request_gets_a_status_line_alone(server):
    for bad in BAD_REQUESTS:
        (line,) = server.ask(bad).splitlines()
        assert line.startswith(b"SPAMD/1.1 76 EX_PROTOCOL "), bad[:80]
    assert server.calls_spam(SPAM)


def test_damaged_requests_are_answered_or_refused(server):
    rng = random.Random(0)
    for _ in range(1000):
        data = bytearray(rng.choice([request("HEADERS", SPAM), *BAD_REQUESTS[-3:]]))
        data[rng.randrange(70)] = rng.randrange(256)
        assert status_of(server.ask(data)) in (0, 76), data


def test_the_size_limit_is_exact_and_holds_after_expansion(serve):
    server = serve("--max-size", MB)
    largest = SPAM.ljust(MB, b"x")
    for raw, status in [(largest, 0), (largest + b"x", 65)]:
        packed = request("CHECK", zlib.compress(raw), "Compress: zlib")
        for data in (request("CHECK", raw), b"CHECK SPAMC/1.2\r\n\r\n" + raw, packed):
            assert status_of(server.ask(data)) == status


def test_an_oversized_message_is_refused_before_it_is_sent(server):
    client = server.connect(b"CHECK SPAMC/1.5\r\nContent-length: 99999999999\r\n\r\n")
    assert status_of(reply_to(client)) == 65


def test_spamc_delivers_a_refused_message_whole(serve):
    server, raw = serve("--max-size", 100), SPAM * 500
    assert server.spamc(raw).stdout == server.spamc(raw, "--headers").stdout == raw
    assert server.spamc(raw, "-x").returncode != 0


def test_large_messages_wait_for_room_and_smaller_ones_do_not(server):
    large = request("CHECK", SPAM.ljust(20 * MB, b"x"))
    unfinished = [server.connect(large[:-1]) for _ in range(2)]
    third = server.connect()
    third.settimeout(1)
    sent = 0
    with pytest.raises(TimeoutError):  # the server has stopped reading
        while sent < len(large):
            sent += third.send(large[sent : sent + MB])
    assert server.calls_spam(SPAM) and server.calls_spam(SPAM * 200)
    for client in unfinished:
        client.send(b"x")
        assert status_of(reply_to(client)) == 0
    third.settimeout(60)
    third.sendall(large[sent:])
    assert status_of(reply_to(third)) == 0


@pytest.mark.parametrize(
    "heavy",
    [
        SPAM * 1000,
        message("%PDF-", "Content-Type: application/pdf\n"),
        message("%PDF-", "Content-Type: image/png\n"),
    ],
    ids=["large", "pdf", "disguised pdf"],
)
def test_heavy_mail_is_judged_apart_and_its_process_may_die(server, heavy):
    expected = server.ask(request("CHECK", heavy))
    (worker,) = server.children()
    os.kill(worker, signal.SIGSTOP)
    stuck = server.connect(request("PROCESS", heavy))
    assert server.calls_spam(SPAM) and server.calls_spam(SPAM * 200)
    os.kill(worker, signal.SIGKILL)
    assert without_stamp(body_of(reply_to(stuck))) == heavy
    assert server.ask(request("CHECK", heavy)) == expected


def test_a_slow_request_is_timed_out(serve):
    server = serve("--timeout", 1)
    slow = [server.connect(request("PROCESS", SPAM)[:cut]) for cut in (0, 10, -1)]
    assert [status_of(reply_to(client)) for client in slow] == [75] * 3


def test_idle_deaf_and_vanishing_clients_hold_nobody_up(server):
    large = SPAM * 5000
    idle = [server.connect() for _ in range(150)]
    deaf = server.connect(request("PROCESS", large))
    server.connect(request("PROCESS", large)).close()
    assert server.calls_spam(SPAM)
    assert without_stamp(body_of(reply_to(deaf))) == large
    for client in idle:
        client.sendall(request("CHECK", SPAM))
        assert status_of(reply_to(client)) == 0


def test_clients_past_the_limit_are_told_to_try_again(serve):
    server = serve("--max-connections", 2)
    with server.connect(), server.connect():
        surplus = [server.connect(request("PROCESS", SPAM)) for _ in range(6)]
        assert [status_of(reply_to(client)) for client in surplus] == [75] * 6
    wait_until(lambda: status_of(server.ask(request("CHECK", SPAM))) == 0)
