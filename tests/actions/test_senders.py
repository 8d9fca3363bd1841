"""Rules for senders, those that corrections make, and the people whom the user wrote to."""

import csv
import shutil
import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from support import PLAIN, lay_out, listed, message, prose, results, run, sample

from spamsvm import SpamFilter, SpamSVMError
from spamsvm.actions.senders import checked, sorted_out
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.mail.contacts import addresses_listed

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
    run("backup", own_model, own_model.parent / "backup")
    SpamFilter(own_model).forget(sent[0])
    assert outcome(own_model, reply) == ("spam", "model")
    SpamFilter(own_model).train(sent=sent)
    assert outcome(own_model, reply) == ("spam", "model")
    run("restore", own_model, own_model.parent / "backup")
    assert outcome(own_model, reply) == ("spam", "model")


def test_a_familiar_sender_settles_what_is_unsure_and_no_more(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.train(ham=[sent_by("jo@example.net", "ham", n) for n in (600, 601)], ham_cutoff=5)
    assert outcome(own_model, sent_by("jo@example.net", "ham")) == ("ham", "familiar")
    assert outcome(own_model, sent_by("jo@example.net", "spam")) == ("spam", "model")
    assert outcome(own_model, sample("ham", 500)) == ("unsure", "model")  # who also sends spam


def test_a_familiar_senders_mail_needs_a_higher_score_to_be_junked(own_model):
    SpamFilter(own_model).train(ham=[sent_by("jo@example.net", "ham", n) for n in (600, 601)])
    judge = Filter(str(own_model))
    judge.model.calibration = judge.model.calibration._replace(known_cutoff=5)
    assert decide(judge, sent_by("jo@example.net", "spam"))[:2] == ("unsure", "familiar")
    assert decide(judge, sent_by("al@example.net", "spam"))[:2] == ("spam", "model")


def test_what_a_site_keeps_of_a_list_does_not_outweigh_a_user_who_junks_it(own_model):
    def post(name, seed):
        return sent_by(f"{name}@example.net", "ham", seed, "List-Id: <chat.example.net>\n")

    def cause(user, raw):
        return spam_filter.classify(raw, user=user)[0].cause

    spam_filter, letter = SpamFilter(own_model), sent_by("jo@example.net", "ham")
    kept = [post("jo", 600), post("jo", 601), sent_by("jo@example.net", "ham", 602)]
    spam_filter.train(ham=kept, ham_cutoff=5)
    spam_filter.learn("spam", post("al", 603), user="kim")
    assert cause("kim", post("jo", 500)) == "familiar"
    spam_filter.learn("spam", post("bo", 604), user="kim")
    assert cause("kim", post("jo", 500)) == "model"
    assert cause("kim", letter) == cause("sam", post("jo", 500)) == "familiar"


BULK = "List-Unsubscribe: <https://shop.example/leave>\n"
SHOP, FORM = "Shop <hello@shop.example>", "Website <form@site.example>"
PASSED_SPF = "Authentication-Results: mx.example.org; spf=pass; dmarc=none\n"


@pytest.mark.parametrize(
    ("kept", "junked", "wanted"),
    [
        (None, ("Al via Files <s@files.example>", BULK), ("Jo via Files <s@files.example>", BULK)),
        (None, (FORM, "Reply-To: al@example.net\n"), (FORM, "Reply-To: jo@example.com\n")),
        (None, (SHOP, BULK), (SHOP, "")),
        (None, (SHOP, ""), (SHOP, "")),
        (None, ("mailer-daemon@example.net", BULK), ("mailer-daemon@example.net", BULK)),
        (None, (SHOP, BULK + PASSED_SPF.replace("pass", "fail")), (SHOP, BULK + PASSED_SPF)),
        ((SHOP, BULK), (SHOP, BULK), (SHOP, BULK)),
    ],
    ids=["service", "form", "codes", "codes with no marks", "bounces", "forgery", "shared"],
)
def test_junked_spam_blocks_no_other_kind_of_mail(own_model, kept, junked, wanted):
    def like(kind, label, seed):
        footer = prose(label, "footer")
        return message(prose(label, seed, 20) + footer, kind[1] + PLAIN, seed=seed, sender=kind[0])

    spam_filter = SpamFilter(own_model)
    if kept:
        spam_filter.train(ham=[like(kept, "ham", n) for n in range(600, 604)])
    spam_filter.learn("spam", [like(junked, "spam", n) for n in (500, 501)])
    assert outcome(own_model, like(wanted, "ham", 502)) == ("ham", "model")


LIST = "List-Id: <choir.lists.example>\nList-Post: <mailto:choir@lists.example>\n"


@pytest.mark.parametrize(
    ("sender", "headers", "kept"),
    [(FORM, "", 0), (FORM, "", 4), ("Choir <choir@lists.example>", LIST, 0), (SHOP, BULK, 0)],
    ids=["form", "form that is kept", "list under its own name", "codes with the same marks"],
)
def test_spam_in_the_template_of_good_mail_does_not_block_that(own_model, sender, headers, kept):
    def like(label, seed):
        text = prose("any", "template", 30) + prose(label, seed, 40)
        return message(text, headers + PLAIN, seed=seed, sender=sender)

    spam_filter = SpamFilter(own_model)
    spam_filter.train(ham=[like("ham", 600 + n) for n in range(kept)])
    for seed in (500, 501):
        spam_filter.learn("spam", like("spam", seed))
    assert outcome(own_model, like("ham", 502)) == ("ham", "model")


def test_two_short_forgeries_do_not_block_the_real_sender(own_model):
    forged = (message(prose("any", n, 4), seed=n, sender=SHOP) for n in (500, 501))
    SpamFilter(own_model).learn("spam", forged)
    assert outcome(own_model, sent_by(SHOP, "ham", 502))[1] == "model"


def test_a_bulk_service_is_not_blocked_for_everyone_at_one_provider(own_model):
    def shared(seed):
        return news(seed, f"{BULK}Reply-To: made_up_{seed}@gmail.com\n")

    SpamFilter(own_model).learn("spam", map(shared, (500, 501)))
    assert SpamFilter(own_model).rules() == []


def test_a_third_junked_issue_stops_a_newsletter_that_began_with_offers(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.learn("spam", [sent_by("hello@shop.example", "spam", n, BULK) for n in (500, 501)])
    assert outcome(own_model, news(502, BULK))[1] == "model"
    spam_filter.learn("spam", news(502, BULK))
    assert outcome(own_model, news(503, BULK)) == ("spam", "blocked")


@pytest.mark.parametrize("headers", ["", BULK])
def test_a_newsletter_that_was_once_kept_can_be_stopped(own_model, headers):
    def issue(seed):
        sender = f"Writer {seed} at Shop <hello+{seed}@shop.example>" if headers else SHOP
        text = prose("ham", seed, 20) + prose("ham", "footer")
        return message(text, headers + PLAIN, seed=seed, sender=sender)

    spam_filter = SpamFilter(own_model)
    spam_filter.train(ham=map(issue, range(600, 610)))
    spam_filter.learn("spam", map(issue, (500, 501)))
    assert outcome(own_model, issue(502)) == ("spam", "blocked")


def test_a_removed_block_takes_two_more_messages_whatever_its_address(own_model):
    spam_filter, odd = SpamFilter(own_model), "a*b@shop.example"
    spam_filter.learn("spam", [news(n, sender=odd) for n in (500, 501)])
    assert [(it.sender, it.covers) for it in spam_filter.rules()] == [
        (odd, "the list news.shop.example")
    ]
    run("senders remove", own_model, odd)
    for seed, count in ((502, 0), (503, 1)):
        spam_filter.learn("spam", news(seed, sender=odd))
        assert len(spam_filter.rules()) == count


def test_writing_to_someone_lifts_their_block_and_junking_them_again_ends_that(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.learn("spam", [news(500), news(501)])
    spam_filter.train(sent=[written_to("hello@shop.example", 600)])
    assert spam_filter.rules() == []
    spam_filter.learn("spam", [news(n) for n in (502, 503, 504)])
    assert outcome(own_model, news(505)) == ("spam", "blocked")


def test_the_blocks_of_the_last_release_are_worked_out_again(tmp_path):
    directory = shutil.copytree(Path(__file__).with_name("stored") / "3-linear", tmp_path / "m")
    with closing(sqlite3.connect(directory / "samples.sqlite")) as samples, samples:
        for number, name in enumerate(["Al", "Jo", "Shop", "Shop"], 900):
            raw = news(number, BULK, f"{name} <a@{'shop' if name == 'Shop' else 'files'}.example>")
            samples.execute(
                "INSERT INTO samples (number, id, label, origin, source, arrived, learned) "
                "VALUES (?1, '1-' || printf('%032x', ?1), 'spam', 'correction', '', 1, 1)",
                (number,),
            )
            samples.execute("INSERT INTO messages VALUES (?, ?)", (number, zlib.compress(raw)))
        for sender in ("a@files.example", "a@shop.example"):
            samples.execute("INSERT INTO rules VALUES ('', ?, 'unchecked ', 'block', 5)", (sender,))
        samples.execute("INSERT INTO steps VALUES (99, '', 'learn', 5, 902, '{}')")
        samples.execute(
            "INSERT INTO earlier_rules VALUES (99, '', 'a@shop.example', 'unchecked ', NULL, NULL)"
        )
    SpamFilter(directory).allow("jo@example.com")
    automatic = [it for it in SpamFilter(directory).rules() if it.origin == "corrections"]
    assert [(it.sender, it.since.timestamp()) for it in automatic] == [("a@shop.example", 5)]
    assert outcome(directory, news(500, BULK, "Shop <a@shop.example>")) == ("spam", "blocked")
    for _ in range(2):
        SpamFilter(directory).undo()
    assert not [it for it in SpamFilter(directory).rules() if it.origin == "corrections"]


@pytest.mark.parametrize(
    ("headers", "subject"),
    [
        ("X-Autoreply: yes\n", "Re: offer"),
        ("", "Automatic reply: offer"),
        ("", "Out of office"),
        ("", "Read: offer"),
        ("", "Gelezen: offer"),
        ("", "Re: UNSUBSCRIBE"),
        ("", "Please remove me from your list"),
        ("Resent-From: me@example.org\nResent-To: jo@example.com\n", "offer"),
    ],
)
def test_what_you_did_not_write_to_someone_makes_no_correspondent(own_model, headers, subject):
    sent = written_to("pest@example.net", 600, headers).replace(b"note", subject.encode())
    SpamFilter(own_model).train(sent=[sent])
    assert outcome(own_model, sent_by("pest@example.net", "spam")) == ("spam", "model")


def test_your_own_address_is_allowed_only_with_proof(own_model):
    spam_filter = SpamFilter(own_model)
    spam_filter.train(sent=[written_to("jo@example.com", 600)], authserv_id="mx.example.org")
    spam_filter.allow("me@example.org")
    causes = [
        outcome(own_model, sent_by("me@example.org", "spam", 500, it))[1] for it in ("", PASSED_SPF)
    ]
    assert causes == ["model", "allowed"]


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("tom,@example.com", "", 1),
        ("maria, rossi@example.org", "", 1),
        ("Maria;rossi@example.org", "", 1),
        ("kim@example.co,uk", "", 1),
        ("Kim <kim@example,com>", "", 1),
        ("hotmail", "", 1),
        ("a@x.example\nmaria,rossi@example.org\nb@x.example", "a b", 1),
        ("a@x.example,b@x.example", "a b", 0),
        ("Jo Park, a@x.example", "a", 0),
        ("名前,メール\nA,a@x.example\nB,b.x.example\nC,maria,rossi@example.org", "a", 2),
        ('Nome,Posta\nA,"a@x.example; b@x.example"\nB,"maria,rossi@example.org"', "a b", 1),
        ("Sähköposti\na@x.example\n", "a", 0),
        ("maria,rossi@example.org\ntom,@example.com", "", 2),
        ("al,al@x.example\nBo,b@x.example", "al b", 0),
        ("Name,Mail,Twitter\nA,,@kim\nB,,@shop", "", 0),
        ("Name,Mail,Instagram\nA,a@x.example,@kim.photos\nB,b@x.example,bo", "a b", 0),
        ("Al | Acme | Sales,a@x.example\nBo,b@x.example", "a b", 0),
        ("a@x.example\n#removed, was c@x.example", "a", 0),
        ("Name,Mail,Phone\nA,,555", "", 0),
        ("1,a@x.example\n2,b@x.example", "a b", 0),
        ("A,+15551234,a@x.example\nB,none,b@x.example", "a b", 0),
        ('Name,Notes,Mail\nA,"call\n# 12",a@x.example', "a", 0),
        ("Name,Mail,Instagram\nA,a@x.example,@shop\nB,b@x.example,@top", "a b", 0),
        ("Name,Mail\nA,a@x.example\nB,n/a\nC,n/a\nD,none\nE,Unknown", "a", 0),
        ("Name,Mail\nA,a@x.example\nB,b @x.example\nC,c@ x.example", "a", 2),
        ('Name,Mail\n"A,a@x.example\n"B, Jr",b@x.example', "a b", 0),
        ("First,Last,Mail\nA,Lee,a@x.example,\nB,Wu,b@x.example,", "a b", 0),
        ("Name,Mail\n#1 Plumbing,a@x.example\n# Old,c@x.example\nB,b@x.example", "a b", 0),
        ("Name|Mail\nA|a@x.example", "a", 0),
        (f'Name,Photo,Mail\nA,"{"x" * 200_000}",a@x.example', "a", 0),
        (
            "version: 1\n\ndn: cn=A\nmail: a@x.exa\n mple\nmozillaSecondEmail:: YkB4LmV4YW1wbGU=",
            "a b",
            0,
        ),
        ("BEGIN:VCARD\nEMAIL:a@x.example\nEMAIL:b.x.example\nEMAIL:\nEND:VCARD", "a", 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_slip_costs_only_its_own_entry(text, good, bad):
    limit = csv.field_size_limit()
    addresses, problems = sorted_out(addresses_listed(text.encode()))
    assert (addresses, len(problems)) == ([f"{it}@x.example" for it in good.split()], bad)
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("typed", ["*.x.example", "*@x.example", "*@*.x.example", "@*.x.example"])
def test_a_star_stands_for_a_whole_domain(typed):
    assert checked(typed) == "@x.example"
