"""What the large providers are reported to do, played by a proxy in front of Dovecot."""

import re
import subprocess
import time
from datetime import datetime
from itertools import count

import pytest
from imap.owner import HAM, SEEN, SPAM, doubtful
from imap.proxy import Proxy
from imap.servers import wait_until
from support import message, prose, run, sample

from spamsvm.imap.wire.refusals import blames_secret, pause_asked

THROTTLED = b"NO Request is throttled. Suggested Backoff Time: %d milliseconds"


@pytest.mark.parametrize(
    ("words", "meaning"),
    [
        ("[AUTHENTICATIONFAILED] Invalid credentials (Failure)", "wrong"),
        ("[ALERT] Application-specific password required", "wrong"),
        ("[EXPIRED] That is too old", "wrong"),
        ("LOGIN failed.", "wrong"),
        ("Login failed: authentication failure", "wrong"),
        ("[UNAVAILABLE] Temporary authentication failure.", "passing"),
        ("[ALERT] Too many simultaneous connections. (Failure)", "passing"),
        ("[LIMIT] LOGIN Rate limit hit.", "passing"),
        ("[OVERQUOTA] Account exceeded command or bandwidth limits.", "passing"),
        ("User is authenticated but not connected.", "passing"),
        ("[CONTACTADMIN] Login failed", "unclear"),
        ("Not today", "unclear"),
    ],
)
def test_what_a_refused_login_means(words, meaning):
    is_passing = pause_asked(words, at_login=True) is not None
    assert meaning == ("passing" if is_passing else "wrong" if blames_secret(words) else "unclear")


def test_a_pause_is_kept_from_run_to_run(kim, proxy):
    kim.deliver("spam", *range(200, 220))
    proxy.refuse(rb"BODY\.PEEK", THROTTLED % 299_961)
    assert "asks for a pause" in kim.sync(status=1) and proxy.commands.count(b"BODY.PEEK") == 1
    proxy.mend()
    assert "5 min more" in kim.sync(status=1) and proxy.commands == b""
    assert "asks for a pause" in kim.status()["problem"]


def test_refusals_in_unknown_words_bring_no_flood_and_lose_no_task(kim, proxy):
    kim.deliver("spam", *range(200, 240))
    proxy.refuse(rb"BODY\.PEEK", b"NO Not now")
    assert "Not now" in kim.sync(status=1) and proxy.commands.count(b"BODY.PEEK") == 3
    proxy.refuse(rb"FETCH (\d+,)*45\b.*BODY", b"NO [UNAVAILABLE] UID FETCH Server error")
    assert "UID 45" in kim.sync(status=1) and kim.later("INBOX") == [204]
    proxy.mend()
    kim.deliver("spam", *range(240, 250))
    proxy.refuse(rb"UID MOVE", b"NO Not now")
    assert "tried again later" in kim.sync(status=1) and proxy.commands.count(b"UID MOVE") == 3
    proxy.mend()
    kim.sync()
    assert kim.later("Junk") == list(range(200, 250)) and kim.status()["problem"] is None


def test_a_throttled_first_pass_keeps_what_it_has_read(new_owner):
    kim = new_owner().fill()
    with Proxy(kim.server) as proxy:
        kim.configure(port=proxy.port)
        proxy.refuse(rb"BODY\.PEEK", THROTTLED % 1, folder="INBOX")
        kim.sync(status=1)
        assert kim.labels().keys() == set(SPAM)
        proxy.mend()
        kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM}


@pytest.mark.parametrize("words", [THROTTLED % 1, b"NO Not now"])
def test_a_refused_look_at_sent_is_made_up_for(kim, proxy, words):
    kim.add("Weg", [sample("ham", 300)], SEEN)
    proxy.refuse(rb"BODY\.PEEK", words, folder="Weg")
    kim.sync(status=None)
    proxy.mend()
    kim.add("INBOX", [message(prose("spam", 1), "In-Reply-To: <m300@example.org>\n", seed=200)])
    kim.sync()
    assert kim.later("INBOX") == [200]


def test_watch_outlasts_a_refused_login_and_a_state_that_cannot_be_written(kim, proxy):
    (state,) = kim.model.glob("imap/*.sqlite")
    kept = state.rename(state.with_name("kept"))
    state.mkdir()
    proxy.refuse(rb"^AUTHENTICATE", b"NO [UNAVAILABLE] Temporary System Error")
    with subprocess.Popen(kim.line("watch"), stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "check the free space" in process.stderr.readline()
            state.rmdir()
            kept.rename(state)
            assert any("Temporary System Error" in line for line in process.stderr)
            assert kim.status()["watching"]
            proxy.mend()
            kim.deliver("spam", 200)
            wait_until(lambda: kim.later("Junk") == [200])
        finally:
            process.kill()
    assert not kim.status()["watching"]


@pytest.mark.parametrize("kim", ["plain"], indirect=True)
def test_a_fussy_server(kim, proxy):
    def answer(tag, command):
        is_unknown = command.startswith(b"EXAMINE") and b' ID ("name"' not in proxy.commands
        if is_unknown or command.startswith(b"AUTHENTICATE") or b"$Unsure" in command:
            return tag + b" NO Unsafe Login\r\n"
        return None

    def rewrite(line):
        if line.startswith(b"* SEARCH "):
            return b"".join(b"* SEARCH %s\r\n" % uid for uid in line.split()[2:])
        return line.replace(b" \\*)", b")")

    proxy.intercept, proxy.rewrite = answer, rewrite
    run("train", kim.model, "--spam-cutoff", "0.6", "--ham-cutoff", "0.6")
    kim.deliver("spam", 200, 201)
    kim.add("INBOX", [doubtful(202)])
    kim.sync()
    assert kim.later("Junk") == [200, 201] and (202, "left in the inbox") in kim.actions()
    assert b"$Unsure" not in proxy.commands


def test_an_answer_that_was_cut_short_is_not_the_whole_folder(new_owner):
    kim, limit, held_back = new_owner().fill(), 15, []

    def rewrite(line):
        if line.startswith(b"* SEARCH") and len(uids := line.split()[2:]) > limit:
            held_back.append(uids[-limit])
            return b"* SEARCH %s\r\n" % b" ".join(uids[-limit:])
        if (fetched := re.match(rb"\* \d+ FETCH \(UID (\d+) INTERNALDATE", line)) and is_long:
            if int(fetched[1]) <= 40 - limit:
                held_back.append(b"%d" % (41 - limit))
                return b""
        elif held_back and b" OK " in line:
            code, held_back[:] = b" OK [MESSAGELIMIT %d %s] " % (limit, held_back[-1]), []
            return line.replace(b" OK ", code, 1)
        return line

    def note(_tag, command):
        nonlocal is_long
        is_long = command.count(b",") == 39

    is_long = False
    with Proxy(kim.server) as proxy:
        kim.configure(port=proxy.port)
        proxy.intercept, proxy.rewrite = note, rewrite
        kim.sync()
        assert kim.labels().keys() == {*HAM, *SPAM}
        assert proxy.commands.count(b"INTERNALDATE") == 4


def test_old_mail_that_comes_into_view_is_not_new(new_owner):
    kim = new_owner()
    kim.add("INBOX", [sample("spam", 200)], when=datetime(2020, 1, 1))
    with Proxy(kim.server) as proxy:
        kim.fill().configure(port=proxy.port)
        is_hidden = lambda line: proxy.folder == "INBOX" and line.startswith(b"* SEARCH 1 ")  # noqa: E731
        proxy.rewrite = lambda line: line.replace(b" 1 ", b" ", 1) if is_hidden(line) else line
        kim.sync()
        proxy.mend()
        kim.erase("INBOX", 1)
        kim.deliver("spam", 201)
        kim.sync()
    assert kim.later("INBOX") == [200] and kim.later("Junk") == [201]


def test_a_server_that_renumbers_at_every_select_is_named_and_left_in_peace(kim, proxy):
    numbers = count(1)
    proxy.rewrite = lambda line: re.sub(rb"(?<=\[UIDVALIDITY )\d+", b"%d" % next(numbers), line)
    kim.deliver("spam", 200)
    with kim.watching():
        wait_until(lambda: proxy.commands.endswith(b" IDLE\r\n"))
        assert "anew each time" in kim.status()["problem"]
    assert proxy.commands.count(b"EXAMINE") < 20 and kim.later("INBOX") == [200]


@pytest.mark.parametrize("order", [b"%(news)s%(go)s", b"%(go)s%(news)s"], ids=["before", "with"])
def test_news_beside_the_go_ahead_for_idle_is_heard(kim, proxy, order):
    def rewrite(line):
        if line.startswith(b"+ idling") and not told:
            told.append(time.monotonic())
            return order % {b"go": line, b"news": b"* 40 EXISTS\r\n"}
        return line

    told, proxy.rewrite = [], rewrite
    with kim.watching() as process:
        wait_until(lambda: proxy.commands.count(b" IDLE\r\n") == 2, 20)  # a round takes 30 s
        assert process.poll() is None and proxy.commands.count(b"AUTHENTICATE") == 1
