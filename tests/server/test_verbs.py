import re
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from server.harness import body_of, counts, reply_to, request, status_of, without_stamp
from support import run, sample

SPAM, HAM = sample("spam", 500), sample("ham", 500)
ODD_MAIL = [
    SPAM,
    HAM.replace(b"\n", b"\r\n"),
    b"From sam@example.org Thu Jan  1 00:00:00 2026\nX-Spam-Flag: NO\n" + SPAM,
    b"Subject: no body",
    b"A: b\r\n\r\nmixed\n\nline ends\n",
    b"A: b\n\r\n\r\nmixed\n\nline ends\n",
    b"A: b\r\n\nmixed\r\n\r\nline ends\n",
    HAM + b"\0\xff" + HAM * 700,
]


@pytest.mark.parametrize("place", [(), ("--port", 0)])
def test_spamc_checks(serve, place):
    server = serve(*place)
    spam, ham = server.spamc(SPAM, "-c"), server.spamc(HAM, "-c")
    assert (spam.returncode, ham.returncode, server.spamc(b"", "-K").returncode) == (1, 0, 0)
    assert float(spam.stdout.split(b"/")[0]) >= 5 > float(ham.stdout.split(b"/")[0])
    assert spam.stdout.endswith(b"/5.0\n")


def test_process_gives_the_bytes_of_filter(server, own_model):
    for raw in ODD_MAIL:
        expected = run("filter", own_model, stdin=raw).stdout
        assert server.spamc(raw, "-x").stdout == expected
        packed = request("PROCESS", zlib.compress(raw), "Compress: zlib")
        assert body_of(server.ask(packed)) == expected
        can_be_joined = b"\n" in raw and b"\0" not in raw
        assert server.spamc(raw, "--headers").stdout == (expected if can_be_joined else raw)


def test_an_empty_message_gets_no_empty_reply(server, own_model):
    assert body_of(server.ask(request("PROCESS", b""))) == run("filter", own_model).stdout != b""


def test_symbols_and_reports(server):
    assert [server.spamc(raw, "-y").stdout for raw in (SPAM, HAM)] == [
        b"SPAMSVM_SPAM",
        b"SPAMSVM_HAM",
    ]
    assert b"SPAMSVM_HAM" in server.spamc(HAM, "-R").stdout
    assert b"SPAMSVM_SPAM" in server.spamc(SPAM, "-r").stdout
    assert server.spamc(HAM, "-r").stdout == b""


def test_a_report_gives_the_plain_reasons(server):
    assert b"Why:\n - " in (report := server.spamc(SPAM, "-R").stdout) and b"your spam" in report


def test_x_envelope_from_stands_in_for_the_return_path(server):
    def score(field):
        raw = field + b" <x@elsewhere.example>\n" + SPAM
        reply = body_of(server.ask(request("PROCESS", raw)))
        assert without_stamp(reply) == raw
        return re.search(rb"score=(\S+);", reply)[1]

    assert score(b"X-Envelope-From:") == score(b"Return-Path:") != score(b"X-Other:")


def test_ping_and_skip(server):
    assert reply_to(server.connect(b"PING SPAMC/1.2\r\n")) == b"SPAMD/1.5 0 PONG\r\n"
    assert server.ask(b"SKIP SPAMC/1.5\r\n\r\n") == server.ask(b"") == b""


def test_a_request_is_understood_however_it_is_written(server):
    plain = request("PROCESS", SPAM)
    expected = server.ask(plain)
    assert server.ask(b"PROCESS SPAMC/1.5\n\n" + SPAM) == expected
    assert server.ask(plain.replace(b"Content-length: ", b"X: y\r\nCONTENT-LENGTH:")) == expected
    assert reply_to(server.connect(plain + b"\r\n")) == expected
    client = server.connect()
    for byte in request("PROCESS", zlib.compress(SPAM), "Compress: zlib"):
        client.send(bytes([byte]))
    assert reply_to(client) == expected


def test_every_client_gets_its_own_message_back(server):
    mail = [sample("spam", number) * (1 + number % 7 * 60) for number in range(300)]
    with ThreadPoolExecutor(32) as pool:
        replies = pool.map(lambda raw: server.ask(request("PROCESS", raw)), mail)
    assert [without_stamp(body_of(reply)) for reply in replies] == mail


def test_a_tell_is_in_effect_when_it_is_answered(server, own_model):
    ham, spam = counts(own_model)
    assert b"successfully" in server.spamc(SPAM, "-L", "ham").stdout
    assert not server.calls_spam(SPAM)
    assert b"already" in server.spamc(SPAM, "-L", "ham").stdout
    assert counts(own_model) == (ham + 1, spam)
    assert b"successfully" in server.spamc(SPAM, "-L", "forget").stdout
    assert server.calls_spam(SPAM)
    assert b"already" in server.spamc(SPAM, "-L", "forget").stdout
    assert counts(own_model) == (ham, spam)


def test_a_tell_that_asks_nothing_local_or_is_unclear_teaches_nothing(server, own_model):
    before = counts(own_model)
    remote = server.ask(request("TELL", SPAM, "Message-class: spam", "Set: remote"))
    assert remote == b"SPAMD/1.1 0 EX_OK\r\n\r\n\r\n"
    assert status_of(server.ask(request("TELL", SPAM, "Message-class: -x", "Set: local"))) == 76
    both = request("TELL", SPAM, "Message-class: ham", "Set: local", "Remove: local")
    assert status_of(server.ask(both)) == 76
    assert status_of(server.ask(request("TELL", b"", "Message-class: ham", "Set: local"))) == 65
    assert counts(own_model) == before


def test_tell_is_off_unless_allowed(serve, own_model):
    before = counts(own_model)
    assert serve().spamc(SPAM, "-L", "ham").returncode != 0
    assert counts(own_model) == before


def test_the_log_has_a_line_a_message_and_none_of_its_text(server):
    raw = b"Message-ID: <1@example.org>\nSubject: secret\n\nsecret\nMessage-ID: <secret>\n"
    server.ask(request("PROCESS", raw, "User: ../a b\x1b[2J\rc"))
    server.ask(request("CHECK", raw.partition(b"\n")[2]))
    server.ask(b"secret\r\n")
    _, first, second, third = server.log.splitlines()
    assert " PROCESS " in first and first.endswith(" user=../a?b?[2J?c id=<1@example.org>")
    assert " CHECK " in second and "refused: 76" in third and "secret" not in server.log
