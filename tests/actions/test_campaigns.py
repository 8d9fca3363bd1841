"""What many of a site's users junk is spam for everyone."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from support import PLAIN, message, prose, results, run

from spamsvm.actions.campaigns import campaigns
from spamsvm.actions.forget import forget
from spamsvm.actions.learn import learn
from spamsvm.actions.senders import set_rules
from spamsvm.actions.undo import undo
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.features.minhash import sketch_of
from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.message import Message
from spamsvm.server.lessons.batch import outcomes
from spamsvm.server.lessons.request import LessonRequest
from spamsvm.store import history

DESK = "desk@example.net"


def copy(seed, sender=DESK, text=900, headers=PLAIN):
    return message(f"{prose('ham', text)}ref {seed}\n", headers, seed=seed, sender=sender)


def teach(model, user, label, raw):
    learn(str(model), label, [Found(raw, "test")], user=user)


def junk(model, count, **details):
    for seed in range(count):
        teach(model, f"user{seed}", "spam", copy(seed, **details))


def cause(model, raw, user="new"):
    return decide(Filter(str(model)).for_user(user), raw).cause


def test_three_users_stop_it_and_one_cannot(own_model):
    for seed in range(10, 16):
        teach(own_model, "user0", "spam", copy(seed, f"desk{seed}@example.net"))
    junk(own_model, 2)
    assert cause(own_model, copy(99)) == "model"
    teach(own_model, "user2", "spam", copy(2))
    (row,) = results(own_model, stdin=copy(99, "other@example.net"))
    assert (row["verdict"], row["cause"]) == ("spam", "reported")
    assert b"users" in run("explain", own_model, stdin=copy(99)).stdout
    assert cause(own_model, copy(99, text=901)) == "model"
    undo(str(own_model), user="user2")
    assert cause(own_model, copy(99)) == "model" and campaigns(str(own_model)) == []


def test_on_a_large_site_it_takes_a_twentieth(own_model):
    for number in range(60):
        set_rules(str(own_model), "allow", ["friend@example.com"], user=f"other{number}")
    junk(own_model, 3)
    assert cause(own_model, copy(99)) == "reported"  # a rule is not teaching
    for number in range(60):
        teach(own_model, f"other{number}", "ham", copy(number, "x@example.com", 1000 + number))
    assert cause(own_model, copy(99)) == "model"
    teach(own_model, "user3", "spam", copy(3))
    assert cause(own_model, copy(99)) == "reported"


def test_whoever_allowed_or_rescued_the_sender_still_gets_it(own_model):
    set_rules(str(own_model), "allow", [DESK], user="kim")
    teach(own_model, "jo", "ham", copy(50))
    junk(own_model, 3)
    causes = [cause(own_model, copy(99), user) for user in ("kim", "jo", "new")]
    assert causes == ["allowed", "model", "reported"]


@pytest.mark.parametrize("way", ["site", "list", "users", "rescues", "history"])
def test_mail_that_others_keep_is_spared(own_model, way):
    headers = PLAIN + "List-Id: <talk.example.net>\n" * (way == "list")
    if way in ("site", "list"):
        teach(
            own_model, "", "ham", copy(50, "x@example.net" if way == "list" else DESK, 901, headers)
        )
    for seed in (51, 52) if way in ("users", "rescues") else ():
        raw = copy(seed, text=seed) if way == "users" else copy(seed, f"{seed}@example.net")
        teach(own_model, f"keeper{seed}", "ham", raw)
    if way == "history":
        entry = history.entry_for(
            decide(Filter(str(own_model)), copy(50, f"Desk <{DESK}>", 901)), ""
        )
        past = (entry._replace(time=time.time() - days * 86_400) for days in (7, 14, 21))
        history.record(str(own_model), past)
    junk(own_model, 3, headers=headers)
    assert cause(own_model, copy(99, headers=headers)) == "model"
    assert [it.standing for it in campaigns(str(own_model))] == ["kept by others"]


def test_the_administrator_takes_one_back_for_good(own_model):
    junk(own_model, 3)
    row = json.loads(run("campaigns", own_model, "--format", "json").stdout)
    assert (row["standing"], row["users"], row["sender"]) == ("stopped", 3, DESK)
    assert b"no campaign 1" in run("campaigns", own_model, "--take-back", "1", status=1).stderr
    run("campaigns", own_model, "--take-back", str(row["id"]))
    junk(own_model, 5)
    run("train", own_model)
    assert cause(own_model, copy(99)) == "model"
    assert b"taken back" in run("campaigns", own_model).stdout


def test_spam_that_is_reported_to_the_server_counts_and_its_cover_does_not(own_model):
    cover = "Content-Type: multipart/mixed; boundary=b\n"
    parts = b"--b\n\nIt got past us again today.\n--b\nContent-Type: message/rfc822\n\n%s\n--b--\n"
    reports = [message(parts % copy(n), cover, seed=n, sender=f"{n}@example.com") for n in range(3)]
    lessons = [LessonRequest("spam", f"user{n}", raw) for n, raw in enumerate(reports)]
    assert outcomes(str(own_model), lessons) == [True] * 3
    assert [(it.sender, it.messages) for it in campaigns(str(own_model))] == [(DESK, 3)]
    assert outcomes(str(own_model), lessons) == [False] * 3


def test_the_sites_own_word_spares_it_at_once(own_model):
    junk(own_model, 3)
    teach(own_model, "", "ham", copy(50))
    assert cause(own_model, copy(99, "other@example.net")) == "model"


def test_a_correspondent_is_not_junked(own_model):
    junk(own_model, 3)
    sent = message("hello\n", seed=600, sender="me@example.org")
    sent = sent.replace(b"bo@example.org", b"jo@example.net")
    (own_model.parent / "sent.eml").write_bytes(sent)
    run("train", own_model, "--sent", own_model.parent / "sent.eml")
    assert cause(own_model, copy(99, "jo@example.net")) == "correspondent"
    assert cause(own_model, copy(99)) == "reported"


def test_erasing_the_first_user_leaves_nothing_of_their_copy(own_model):
    first = copy(0, text=900) + b"zorblat quindle frumious vorpal mimsy borogove\n"
    teach(own_model, "first", "spam", first)
    junk(own_model, 3)
    sketch = sketch_of(Message(first))
    assert sketch in (own_model / "campaigns.bin").read_bytes()
    run("forget", own_model, "--user", "first", "--all", "--yes")
    assert not any(sketch in path.read_bytes() for path in own_model.rglob("*.*"))
    assert cause(own_model, copy(99)) == "reported"
    run("forget", own_model, "--user", "user0", "--all", "--yes")
    assert cause(own_model, copy(99)) == "model"


def test_forgetting_its_messages_leaves_nothing_of_it(own_model):
    junk(own_model, 3)
    forget(str(own_model), [Found(copy(seed), "test") for seed in range(3)])
    assert not (own_model / "campaigns.bin").exists()
    with closing(sqlite3.connect(own_model / "samples.sqlite")) as samples:
        for table in ("reports", "campaigns", "campaign_bands"):
            assert not samples.execute(f"SELECT * FROM {table}").fetchall()


def test_the_real_notice_and_a_shared_footer_are_no_part_of_a_campaign(own_model):
    run("train", own_model, "--authserv-id", "mx.example.org")
    footer = "\n" + prose("ham", 900, 150)
    for user in "abc":
        teach(
            own_model, user, "spam", message(f"claim your prize\n{footer}", seed=user, sender=DESK)
        )
    passed = "Authentication-Results: mx.example.org; dmarc=pass\n" + PLAIN
    mail = [
        message(f"claim your prize\n{footer}", sender=DESK),
        message(f"claim your prize\n{footer}", sender="news@bank.example"),
        message(f"claim your prize\n{footer}", passed, sender="news@bank.example"),
        message(f"minutes attached\n{footer}", sender=DESK),
    ]
    verdicts = [decide(Filter(str(own_model)), raw).verdict for raw in mail]
    assert verdicts == ["spam", "unsure", "ham", "ham"]


@pytest.mark.parametrize("layout", ["{0}\n{1}", "{1}\n{0}", "{0}\n\n{1}\nPartner Ltd\n"])
def test_boilerplate_makes_no_campaign_wherever_it_stands(own_model, layout):
    def letter(text, seed=0):
        return message(layout.format(text, prose("ham", 900, 150)), seed=seed, sender=DESK)

    for user in "abc":
        teach(own_model, user, "spam", letter("claim your prize", user))
    mail = letter("claim your prize"), letter("minutes attached")
    assert [decide(Filter(str(own_model)), raw).verdict for raw in mail] == ["spam", "ham"]


def test_forgeries_of_an_unchecked_sender_spare_the_notice_that_links_only_home(own_model):
    def notice(host, seed=0):
        return message(
            f"{prose('ham', 900)}https://example.net https://{host}", seed=seed, sender=DESK
        )

    for user in "abc":
        teach(own_model, user, "spam", notice("evil.example", user))
    mail = map(notice, ("evil.example", "worse.example", "www.example.net"))
    assert [decide(Filter(str(own_model)), raw).verdict for raw in mail] == ["spam", "spam", "ham"]
