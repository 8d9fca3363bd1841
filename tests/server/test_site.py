"""A filter per user, the history and the metrics of a running server."""

import json
import re
import urllib.request

from server.harness import counts, request, status_of, wait_until
from support import run, sample

SPAM, HAM = sample("spam", 500), sample("ham", 500)


def as_user(user, verb, raw, *headers):
    return request(verb, raw, f"User: {user}", *headers)


def junk(server, user, raw):
    return server.ask(as_user(user, "TELL", raw, "Message-class: spam", "Set: local"))


def is_spam(server, user, raw):
    return b"Spam: True" in server.ask(as_user(user, "CHECK", raw))


def test_a_user_teaches_only_their_own_filter(serve, own_model):
    server, large = serve("--allow-tell", "--per-user"), HAM * 100
    assert b"DidSet" in junk(server, "Voilà", HAM)
    for raw in (HAM, large):
        assert is_spam(server, "VOILÀ", raw) and not is_spam(server, "sam", raw)
    assert not server.calls_spam(HAM) and counts(own_model) == (120, 120)
    assert status_of(junk(server, "", HAM)) == 76
    assert b"DidRemove" not in server.ask(as_user("sam", "TELL", HAM, "Remove: local"))
    assert b"DidRemove" in server.ask(as_user("voilà", "TELL", HAM, "Remove: local"))
    assert not is_spam(server, "voilà", HAM)


def test_without_the_flag_everyone_teaches_the_site(server, own_model):
    run("learn", own_model, "--user", "kim", "ham", stdin=SPAM)
    junk(server, "kim", HAM)
    assert is_spam(server, "sam", HAM) and is_spam(server, "kim", SPAM)


def test_the_history_says_why_a_user_lost_a_message(serve, own_model):
    server = serve("--allow-tell", "--per-user", "--history")
    junk(server, "kim", HAM)
    for user, raw in (("kim", HAM), ("sam", HAM * 1000)):
        server.ask(as_user(user, "PROCESS", raw))
    assert server.stop() == 0
    run("undo", own_model, "--user", "kim")
    found = run("history", own_model, "--user", "Kim", "--match", "ada@", "--format", "json")
    entry = json.loads(found.stdout)
    assert entry["verdict"] == "spam" and "your spam" in entry["reasons"][0]
    assert b" ham " in run("history", own_model, "--user", "sam").stdout


def test_a_broken_history_is_logged_and_stops_nothing(serve, own_model):
    (own_model / "history.sqlite").mkdir()
    server = serve("--history")
    assert server.calls_spam(SPAM)
    wait_until(lambda: "missing from the history" in server.log)


def test_metrics(serve):
    server = serve("--allow-tell", "--metrics-port", 0)
    port = re.search(r"metrics on 127.0.0.1 port (\d+)", server.log)[1]
    server.calls_spam(SPAM)
    junk(server, "kim", HAM)
    server.ask(b"nonsense\r\n")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/metrics") as response:
        values = dict(re.findall(r"(?m)^spamsvm_(\S+) (\S+)$", response.read().decode()))
    for name in (
        'verdicts_total{protocol="spamd",verdict="spam"}',
        "verdict_seconds_count",
        'errors_total{kind="EX_PROTOCOL"}',
        'lessons_total{lesson="spam"}',
    ):
        assert values[name] == "1.0"
    assert float(values["model_age_seconds"]) >= 0
