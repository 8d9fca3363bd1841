import base64
import json
import sqlite3
import time
from contextlib import closing
from html.parser import HTMLParser

import pytest
from support import counts, message, prose, run, sample
from web.serving import record

from spamsvm.store import history_queries
from spamsvm.store.history_queries import Selection

SPAM, HAM = sample("spam", 900), sample("ham", 900)


def past(model, *arguments):
    output = run("history", model, "--format", "json", *arguments).stdout
    return list(map(json.loads, output.splitlines()))


def deliver(model, raw, *arguments):
    done = run("filter", model, "--history", *arguments, stdin=raw)
    assert done.stdout.endswith(raw) and b"; score=" in done.stdout and done.stderr == b""


def test_verdicts_are_recorded_only_on_request_and_can_be_found(own_model):
    run("filter", own_model, stdin=SPAM)
    assert past(own_model) == [] and not list(own_model.glob("history*"))
    deliver(own_model, SPAM)
    deliver(own_model, message(prose("ham", 900), subject="Invoice"), "--user", "Kim")
    (spam,) = past(own_model, "--verdict", "spam", "--since", "1h")
    assert (spam["from"], spam["action"]) == ("ada@example.org", "stamped") and spam["score"] > 0
    assert (
        spam["reasons"]
        == json.loads(run("explain", own_model, "--format=json", stdin=SPAM).stdout)["reasons"]
    )
    assert past(own_model, "--user", "kim") == past(own_model, "--match", "invoice") != []
    assert run("history", own_model).stdout.count(b"\n") == 3
    assert (own_model / "history.sqlite").stat().st_mode & 0o777 == 0o600


def test_its_ids_work_in_explain_learn_and_forget(own_model):
    deliver(own_model, SPAM)
    (before,) = past(own_model)
    assert b"Verdict: spam" in run("explain", own_model, before["id"][:12]).stdout
    run("learn", own_model, "ham", before["id"][:12])
    assert counts(own_model) == (121, 120) and past(own_model) == [before]
    run("forget", own_model, before["id"][:12])
    assert past(own_model) == []
    assert not any(b"m900@" in path.read_bytes() for path in own_model.glob("history*"))


def test_old_verdicts_expire(own_model):
    for raw in (SPAM, HAM):
        deliver(own_model, raw)
    with closing(sqlite3.connect(own_model / "history.sqlite")) as history, history:
        history.execute("UPDATE verdicts SET time = time - 86400 * iif(score > 0, 31, 29)")
    assert [row["verdict"] for row in past(own_model)] == ["ham"]
    run("history", own_model, "--keep", "7")
    run("history", own_model, "--keep", "90")
    assert past(own_model) == []


@pytest.mark.parametrize("trouble", ["locked", "damaged", "unwritable"])
def test_no_trouble_with_the_history_fails_a_delivery(own_model, trouble):
    deliver(own_model, HAM)
    path = own_model / "history.sqlite"
    if trouble == "locked":
        with closing(sqlite3.connect(path)) as history:
            history.execute("BEGIN EXCLUSIVE")
            deliver(own_model, SPAM)
    elif trouble == "damaged":
        path.write_bytes(b"junk" * 5000)
        assert b"damaged" in run("history", own_model, status=1).stderr
        for raw in (SPAM, HAM):
            deliver(own_model, raw)
    else:
        path.rename(own_model / "aside")
        path.mkdir()
        deliver(own_model, SPAM)
        path.rmdir()
        (own_model / "aside").rename(path)
    assert [row["verdict"] for row in past(own_model)] == ["ham"]


def test_the_page_groups_a_campaign_leads_with_the_least_sure_and_runs_nothing(own_model):
    hostile = "<script>alert(1)</script>"
    for number in range(3):
        deliver(own_model, message(prose("spam", 900), seed=number, subject=f"offer {number}"))
    deliver(own_model, message(prose("spam", 1, 20) + prose("ham", 1, 20), subject=hostile))
    tags, text, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, _: tags.append(tag)
    page.handle_data = text.append
    page.feed(run("history", own_model, "--format", "html").stdout.decode())
    assert tags.count("article") == 2 and not {"script", "img", "link", "a"} & set(tags)
    assert text.index(hostile) < text.index("2 more like it")


@pytest.mark.parametrize(
    "sender",
    [
        '=?utf-8?b?{}?= <thief@example.net> (")'.format(
            base64.b64encode(b'<boss@example.org> "').decode()
        ),
        "=?utf-8?q?boss=40example.org_=28?= <thief@example.net> (<boss@example.org>)",
        f'"boss@example.org {"x" * 520}" <thief@example.net>',
    ],
    ids=["encoded quote", "comment", "long name"],
)
def test_a_name_never_poses_as_the_address(own_model, sender):
    deliver(own_model, message(prose("spam", 900), sender=sender))
    (row,) = past(own_model)
    assert row["address"] == "thief@example.net" and row["from"].endswith("<thief@example.net>")
    raw = message(prose("spam", 900), sender=sender)
    run("learn", own_model, "ham", stdin=raw)
    for command in ("history", "samples", "classify"):
        assert b"boss@" not in run(command, own_model, stdin=raw).stdout


@pytest.mark.parametrize("days_off", [365, 29, -365])
def test_a_clock_that_is_wrong_for_a_while_erases_nothing(own_model, monkeypatch, days_off):
    record(own_model, SPAM, days_ago=20)
    record(own_model, HAM)
    with monkeypatch.context() as wrong:
        wrong.setattr(time, "time", lambda real=time.time: real() + days_off * 86_400)
        for seed in (1, 2):
            record(own_model, sample("spam", seed))
    record(own_model, sample("spam", 3))
    ages = [time.time() - it.time for it in history_queries.entries(str(own_model), Selection())]
    assert len(ages) == (5 if days_off > 0 else 3) and min(ages) > 0


def test_a_message_that_is_judged_again_counts_once(own_model):
    record(own_model, SPAM, account="home", verdict="ham", action="left in the inbox")
    record(own_model, SPAM, account="home", action="moved to Junk")
    current = history_queries.entries(str(own_model), Selection(only_current=True))
    assert [it.verdict for it in current] == ["spam"] and len(past(own_model)) == 2
