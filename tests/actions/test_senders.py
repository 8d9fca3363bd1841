"""Rules for senders, those that corrections make, and the people whom the user wrote to."""

import time

import pytest
from support import PLAIN, lay_out, listed, message, prose, results, run, sample

from spamsvm import SpamFilter, SpamSVMError

FAILED = "Authentication-Results: mx.example.org; dmarc=fail\n"


def sent_by(sender, label, seed=500, headers=""):
    return message(prose(label, seed), headers + PLAIN, seed=seed, sender=sender)


def outcome(model, raw):
    (result,) = SpamFilter(model).classify(raw)
    return result.verdict, result.cause


@pytest.mark.parametrize(
    ("shown", "is_allowed"),
    [
        ("Friend@Example.COM", True),
        ('"Doe, Jo (home)" <friend@example.com>', True),
        ("friend@example.com (Jo <jo@example.net>)", True),
        ("=?utf-8?q?J=C3=B6?= <friend@example.com>", True),
        ("anyone@mail.school.example", True),
        ("jo@xn--bcher-kva.example", True),
        ("jo@bücher.example", True),
        ('"friend@example.com" <thief@example.net>', False),
        ('"<friend@example.com>" thief@example.net', False),
        ("=?utf-8?q?friend@example.com?= <thief@example.net>", False),
        ("friend@example.com <thief@example.net>", False),
        ("thief@example.net, friend@example.com", False),
        ("((( <friend@example.com> ))) thief@example.net", False),
        ("friend@example.com\nFrom: thief@example.net", False),
        ("friend@example.com.example.net", False),
        ("friend@example.com@example.net", False),
        ("friend@ex\u0430mple.com", False),
        ("friend@\uff45xample.com", False),
        ("anyone@preschool.example", False),
        ("friend@example.com\n" + FAILED.strip(), False),
    ],
)
def test_an_allowed_name_cannot_be_borrowed(own_model, shown, is_allowed):
    SpamFilter(own_model).allow("friend@example.com", "@school.example", "Jo <jo@Bücher.example>")
    expected = ("ham", "allowed") if is_allowed else ("spam", "model")
    assert outcome(own_model, sent_by(shown, "spam")) == expected


def test_the_closer_rule_wins_and_a_correction_beats_them_all(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.block("@example.net")
    spam_filter.allow("@good.example.net", "boss@example.net")
    run("senders block", own_model, "--user", "kim", "@example.net")
    senders = "a@example.net", "a@good.example.net", "boss@example.net"
    mail = [sent_by(sender, "ham") for sender in senders]
    assert [it.cause for it in spam_filter.classify(mail)] == ["blocked", "allowed", "allowed"]
    assert results(own_model, "--user", "kim", stdin=mail[2])[0]["cause"] == "blocked"
    spam_filter.learn("ham", mail[0])
    assert outcome(own_model, mail[0]) == ("ham", "correction")
    assert outcome(own_model, sent_by(senders[0], "ham", 501)) == ("spam", "blocked")


def test_the_score_stays_and_the_cause_is_told(own_model):
    raw = sent_by("pest@example.net", "ham")
    (before,) = results(own_model, stdin=raw)
    run("senders block", own_model, "pest@example.net")
    assert results(own_model, stdin=raw) == [before | {"verdict": "spam", "cause": "blocked"}]
    stamped = run("filter", own_model, "--history", stdin=raw).stdout
    assert b"; cause=blocked\n" in stamped and b"X-Spam-Status: Yes" in stamped
    assert listed("history", own_model)[0]["cause"] == "blocked"
    today = time.strftime("%-d %B")
    assert (
        f"You blocked this sender on {today}.".encode()
        in run("explain", own_model, stdin=raw).stdout
    )


def test_rules_are_in_backups_and_undo(own_model, tmp_path):
    def rules(model):
        return [
            (row["sender"], row["rule"], row["origin"]) for row in listed("senders list", model)
        ]

    steps = [("allow", "a@example.net"), ("block", "a@example.net"), ("remove", "a@example.net")]
    for verb, sender in steps[:2]:
        run(f"senders {verb}", own_model, sender)
    run("backup", own_model, tmp_path / "kept")
    run("senders remove", own_model, "a@example.net")
    run("restore", tmp_path / "again", tmp_path / "kept")
    assert outcome(tmp_path / "again", sent_by("a@example.net", "ham")) == ("spam", "blocked")
    for expected in ("block", "allow"):
        run("undo", own_model)
        assert rules(own_model) == [("a@example.net", expected, "you")]
    run("undo", own_model)
    assert (
        rules(own_model) == []
        and outcome(own_model, sent_by("a@example.net", "spam"))[1] == "model"
    )


@pytest.mark.parametrize(
    "bad", ["example.net", "jo", "jo@", "@", "jo @example.net", "a@b@c", "j*@example.net"]
)
def test_a_bad_address_is_refused_by_name(own_model, bad):
    with pytest.raises(SpamSVMError, match="is no address") as raised:
        SpamFilter(own_model).allow("fine@example.net", bad)
    assert repr(bad) in str(raised.value) and SpamFilter(own_model).rules() == []


LISTS = [
    "jo@example.net\n\n# family\nAl <al@example.com>  # home\n",
    '"Doe, Jo" <jo@example.net>, al@example.com',
    "BEGIN:VCARD\nFN:Jö\nitem1.EMAIL;TYPE=HOME:jo@exa\n mple.net\nNOTE:no@example.org\nEND:VCARD\n"
    'BEGIN:VCARD\nEMAIL;TYPE="work,pref":mailto:al@example.com\nEND:VCARD\n',
    'Name,Notes,E-mail 1 - Label,E-mail 1 - Value\nJö,"ask\nno@example.org",* Home,'
    "jo@example.net ::: al@example.com\nNobody,,,\n",
    "Vorname;E-Mail-Adresse;E-Mail: Angezeigter Name\nJö;jo@example.net;Jö (jo@example.net)\n"
    "Al;al@example.com;\n",
    "Jö,jo@example.net\nAl,al@example.com\n",
    "Mail contacts,,\n\nName,E-mail,Notes\nJö,jo@example.net,no@example.org\nAl,al@example.com,\n",
]


@pytest.mark.parametrize("text", LISTS)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_contacts_can_be_piped_in(tmp_path, text, encoding, line_end):
    run("senders allow", tmp_path / "m", stdin=text.replace("\n", line_end).encode(encoding))
    assert [it.sender for it in SpamFilter(tmp_path / "m").rules()] == [
        "al@example.com",
        "jo@example.net",
    ]


def test_a_mistyped_first_address_is_not_taken_for_a_heading(tmp_path):
    done = run("senders allow", tmp_path / "m", stdin=b"jo.gmail.com\nal@example.com\n", status=1)
    assert b"'jo.gmail.com' is no address" in done.stderr


def news(seed, headers="List-Id: <news.shop.example>\n", sender="hello@shop.example"):
    return sent_by(sender, "ham", seed, headers)


def test_junking_twice_blocks_and_a_rescue_lifts(own_model):
    assert b"Blocked" not in run("learn", own_model, "spam", stdin=news(500)).stdout
    assert b"Blocked hello@shop.example" in run("learn", own_model, "spam", stdin=news(501)).stdout
    assert outcome(own_model, news(502)) == ("spam", "blocked")
    assert outcome(own_model, news(503, headers=""))[1] != "blocked"  # its receipts
    assert [it.origin for it in SpamFilter(own_model).rules()] == ["corrections"]
    assert b"Lifted" in run("learn", own_model, "ham", stdin=news(502)).stdout
    assert outcome(own_model, news(503))[1] != "blocked"
    run("undo", own_model)
    assert outcome(own_model, news(503))[1] == "blocked"


def test_moving_mail_to_junk_counts_as_junking(own_model, tmp_path):
    files = {f".Junk/cur/{n}.a:2,S": b"X-SpamSVM: ham; score=-1\n" + news(n) for n in (500, 501)}
    SpamFilter(own_model).train(inbox=lay_out(tmp_path / "m", files), spam=tmp_path / "m/.Junk")
    assert outcome(own_model, news(502)) == ("spam", "blocked")


def test_a_user_can_lift_the_sites_automatic_block_for_themselves(own_model):
    SpamFilter(own_model).learn("spam", [news(500), news(501)])
    run("learn", own_model, "--user", "kim", "ham", stdin=news(502))
    judged = (results(own_model, "--user", user, stdin=news(503))[0] for user in ("kim", "sam"))
    assert [row["verdict"] for row in judged] == ["ham", "spam"]


def written_to(address, seed, headers=""):
    raw = message("hello\n", headers + PLAIN, seed=seed, sender="me@example.org")
    return raw.replace(b"bo@example.org", address.encode())


@pytest.mark.parametrize(
    "sender",
    ["ada@example.org", "bo@example.org", "me@example.org", "jo@example.net", "al@example.net"],
)
def test_some_senders_are_never_blocked_automatically(own_model, tmp_path, sender):
    files = {
        ".Sent/cur/1.a:2,S": written_to("jo@example.net", 600),
        "cur/2.a:2,RS": news(601, sender="al@example.net"),
    }
    spam_filter = SpamFilter(own_model)
    spam_filter.train(inbox=lay_out(tmp_path / "m", files))
    spam_filter.learn("spam", [news(n, sender=sender) for n in (500, 501)])
    assert spam_filter.rules() == []


def test_correspondents_and_replies_are_never_junked(own_model, tmp_path):
    sent = [
        written_to("Jo <jo@example.net>, me@example.org", 600),
        written_to("pest@example.net", 601, "Auto-Submitted: auto-replied\n"),
    ]
    SpamFilter(own_model).train(sent=sent)
    assert outcome(own_model, sent_by("jo@example.net", "spam")) == ("unsure", "correspondent")
    reply = sent_by("new@example.net", "spam", 501, "References: <a@b> <m600@example.org>\n")
    assert outcome(own_model, reply) == ("unsure", "reply")
    for sender, headers in (
        ("me@example.org", ""),
        ("pest@example.net", ""),
        ("jo@example.net", FAILED),
    ):
        assert outcome(own_model, sent_by(sender, "spam", 502, headers)) == ("spam", "model")
    SpamFilter(own_model).forget(sent[0])
    assert outcome(own_model, reply) == ("spam", "model")


def test_a_familiar_sender_settles_what_is_unsure_and_no_more(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.train(ham=[sent_by("jo@example.net", "ham", n) for n in (600, 601)], ham_cutoff=5)
    assert outcome(own_model, sent_by("jo@example.net", "ham")) == ("ham", "familiar")
    assert outcome(own_model, sent_by("jo@example.net", "spam")) == ("spam", "model")
    assert outcome(own_model, sample("ham", 500)) == ("unsure", "model")  # who also sends spam
