"""Little mail, wrong labels, ignored spam, campaigns and empty messages."""

import json
import shutil

import pytest
from support import PLAIN, counts, message, prose, results, run, sample, write_folder

from spamsvm import SpamFilter

PROBES = [sample(label, 900 + n) for n in range(15) for label in ("ham", "spam")]


def scores(model):
    return [result.score for result in SpamFilter(model).classify(PROBES)]


def verdicts(model, *mail):
    return [result.verdict for result in SpamFilter(model).classify(mail)]


def put(folder, number, flags, verdict=None, label="ham", score=1):
    (folder / "cur").mkdir(parents=True, exist_ok=True)
    stamp = f"X-SpamSVM: {verdict}; score={score}\n".encode() if verdict else b""
    (folder / f"cur/{number}.host:2,{flags}").write_bytes(stamp + sample(label, number))


@pytest.mark.parametrize(
    ("folder", "flags", "verdict", "is_ham"),
    [
        ("", "S", "ham", True),
        ("", "S", None, True),
        ("", "S", "error", True),
        ("", "S", "spam", True),
        ("", "RS", "unsure", True),
        ("", "F", "unsure", True),
        (".Work", "S", "unsure", True),
        (".Work", "", "ham", True),
        (".Work", "", "unsure", False),
        (".Work", "", "spam", False),
        (".Outbox", "S", None, False),
        (".Spam 2025", "S", None, False),
        ("", "S", "unsure", False),
        ("", "", "ham", False),
        ("", "", None, False),
        ("", "", "spam", False),
        (".Unsure", "S", "unsure", False),
        (".Sent", "S", None, False),
        (".Lists.Noise", "RS", "ham", False),
    ],
)
def test_the_inbox_gives_ham_only_on_evidence(own_model, tmp_path, folder, flags, verdict, is_ham):
    inbox = tmp_path / "Maildir"
    put(inbox / folder, 500, flags, verdict)
    for number in (501, 502):
        put(inbox / ".Junk", number, "", "spam", "spam")
    done = SpamFilter(own_model).train(inbox=inbox, spam=inbox / ".Junk", exclude="lists/*")
    assert (done.ham, done.spam, done.skipped.total()) == (120 + is_ham, 122, 1 - is_ham)


def test_spam_that_is_only_tagged_is_not_taken_as_brought_back(own_model, tmp_path):
    for number in range(500, 503):
        put(tmp_path / "Maildir", number, "S", "spam", "spam")
    put(tmp_path / "Maildir/.Junk", 503, "S", "spam", "spam")
    assert b"left waiting" in run("train", own_model, "--inbox", tmp_path / "Maildir").stdout
    assert counts(own_model) == (120, 120)


def test_answered_mail_is_never_doubted_but_mail_that_was_only_read_is(own_model, tmp_path):
    put(tmp_path / "Maildir", 500, "RS", "ham", "spam")
    put(tmp_path / "Maildir", 501, "S", "ham", "spam")
    (doubted,) = SpamFilter(own_model).train(inbox=tmp_path / "Maildir").most_doubted
    assert doubted.message_id == "<m501@example.org>" and counts(own_model) == (122, 120)
    assert verdicts(own_model, sample("spam", 501)) == ["spam"]
    SpamFilter(own_model).learn("ham", sample("spam", 501))
    assert SpamFilter(own_model).train().doubted == 0


def test_missed_spam_that_was_only_read_does_not_outvote_its_like_in_junk(own_model, tmp_path):
    def offer(number):
        """A new campaign, in words that have so far been good."""
        return message(prose("ham", number, 25) + prose("ham", "new", 25)[::-1], seed=number)

    inbox = tmp_path / "Maildir"
    for number in range(500, 520):
        folder = inbox / (".Junk/cur" if number < 514 else "cur")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.host:2,S").write_bytes(b"X-SpamSVM: ham; score=-1\n" + offer(number))
    SpamFilter(own_model).train(inbox=inbox, spam=inbox / ".Junk")
    assert verdicts(own_model, offer(900), PROBES[0]) == ["spam", "ham"]
    assert {each.label for each in SpamFilter(own_model).samples(doubted=True)} == {"ham"}


def test_a_move_and_a_repeated_choice_are_not_doubted(own_model):
    copies = [message(prose("ham", 500), seed=600 + n) for n in range(3)]
    assert SpamFilter(own_model).train(spam=[sample("ham", 3), *copies]).doubted == 0


def test_ham_warns_of_much_unsure_mail(own_model, tmp_path):
    for number in range(500, 506):
        put(tmp_path / "Maildir", number, "S", "unsure")
    assert b"use --inbox" in run("train", own_model, "--ham", tmp_path / "Maildir").stderr
    assert counts(own_model) == (126, 120)


@pytest.mark.parametrize("hams", [1, 5])
def test_with_little_ham_it_is_unsure_but_taught_mail_gets_its_verdict(tmp_path, hams):
    ham, spam = [sample("ham", n) for n in range(hams)], [sample("spam", n) for n in range(60)]
    done = SpamFilter(tmp_path / "m").train(ham, spam)
    assert not done.ready and done.expected_spam_caught == 0 and "More good mail" in done.outlook
    assert verdicts(tmp_path / "m", *ham, *spam) == ["ham"] * hams + ["spam"] * 60
    assert verdicts(tmp_path / "m", sample("spam", 900), message("quite new")) == ["unsure"] * 2
    assert b"X-Spam-Status: Yes" in run("filter", tmp_path / "m", stdin=spam[0]).stdout
    why = SpamFilter(tmp_path / "m").explain(spam[0])
    assert why["reasons"][0] == "this very message was taught as spam"
    assert why["bias"] + sum(why["views"].values()) == pytest.approx(why["score"], abs=1e-4)


def test_a_cutoff_set_by_scarce_ham_falls_as_ham_is_taught(tmp_path):
    spam_filter = SpamFilter(tmp_path / "m")
    spam_filter.train(sample("ham", 0), [sample("spam", n) for n in range(250)])
    for number in range(1, 30):
        spam_filter.learn("ham", sample("ham", number))
    assert verdicts(tmp_path / "m", sample("spam", 900)) == ["spam"]


def test_info_says_that_it_is_ready(model):
    assert run("info", model).stdout.startswith(b"The filter is ready, and expects to catch about")
    facts = json.loads(run("info", model, "--format", "json").stdout)
    assert facts["ready"] and 0.9 < facts["expected_spam_caught"] < 1


def test_a_correction_holds_against_the_cutoff_in_force(own_model):
    run("train", own_model, "--spam-cutoff", "2.5", "--ham-cutoff", "-0.1")
    assert b"-0.100 and below" in run("info", own_model).stdout
    assert b"that very message" in run("learn", own_model, "spam", stdin=PROBES[0]).stdout
    assert verdicts(own_model, *PROBES[:2]) == ["spam", "unsure"]
    run("learn", own_model, "ham", stdin=PROBES[0])
    assert verdicts(own_model, PROBES[0]) == ["ham"]


def test_a_corrections_weight_falls_when_it_is_no_longer_needed(own_model):
    spam_filter = SpamFilter(own_model)
    campaign = [message(prose("spam", 900), seed=1000 + n) for n in range(12)]
    spam_filter.train(spam=campaign)
    spam_filter.learn("ham", campaign[0])
    needed = spam_filter.samples(match="m1000@")[0].weight
    spam_filter.forget(campaign[1:])
    assert spam_filter.samples(match="m1000@")[0].weight < needed


def test_relabelling_another_copy_leaves_nothing_of_the_first(own_model, tmp_path):
    first, second = (b"List-Id: <%s.example>\n" % name + PROBES[0] for name in (b"qq", b"zz"))
    direct = shutil.copytree(own_model, tmp_path / "direct")
    SpamFilter(direct).learn("ham", second)
    SpamFilter(own_model).learn("spam", first)
    SpamFilter(own_model).learn("ham", second)
    assert scores(own_model) == pytest.approx(scores(direct), abs=0.03)
    features = SpamFilter(own_model).explain(first)["features"]
    (trace,) = [each for each in features if each["name"] == "list-id: qq.example"]
    assert trace["contribution"] == pytest.approx(0, abs=1e-6)


def test_a_flood_of_near_copies_counts_about_once(own_model, tmp_path):
    copies = [sample("spam", 5) + b"ref %d\n" % n for n in range(1000)]
    before = scores(own_model), SpamFilter(own_model).info()["spam_cutoff"]
    SpamFilter(own_model).train(spam=copies)
    assert scores(own_model) == pytest.approx(before[0], abs=0.05)
    assert SpamFilter(own_model).info()["spam_cutoff"] == pytest.approx(before[1], abs=0.03)


@pytest.mark.parametrize("label", ["ham", "spam"])
@pytest.mark.parametrize("empty", [b"Subject: \n\n", message(""), message("ok")])
def test_an_almost_empty_message_moves_little_else(own_model, label, empty):
    before = scores(own_model)
    SpamFilter(own_model).learn(label, empty)
    SpamFilter(own_model).train()
    assert verdicts(own_model, empty) == [label]
    assert scores(own_model) == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize(("spams_host", "warns"), [("other.test", True), ("mine.test", False)])
def test_borrowed_spam_is_noticed(tmp_path, spams_host, warns):
    mail = []
    for label, host in (("ham", "mine.test"), ("spam", spams_host)):
        stamped = [
            f"Received: from a{n}.example by mx{n % 3}.{host}\n".encode() + sample(label, n)
            for n in range(20)
        ]
        mail += [f"--{label}", write_folder(tmp_path / label, stamped)]
    for command, arguments in (("train", mail), ("evaluate", mail), ("info", [])):
        assert (b"different mailboxes" in run(command, tmp_path / "m", *arguments).stderr) == warns


@pytest.mark.parametrize("command", [["learn", "spam"], ["train", "--spam"]])
def test_a_wrapper_never_relabels_the_ham_inside_it(own_model, tmp_path, command):
    inner, kind = sample("ham", 0), "Content-Type: message/rfc822; x-spam-type=original"
    body = f"--b\n{PLAIN}\nNo spam. {prose('spam', 900)}\n--b\n{kind}\n\n{inner.decode()}\n--b--\n"
    whole = message(body, "Content-Type: multipart/mixed; boundary=b\n", seed=77)
    folder = write_folder(tmp_path / "in", [whole])
    for _ in range(2):
        run(command[0], own_model, command[1], folder)
        assert counts(own_model) == (120, 121)
    assert verdicts(own_model, inner, whole) == ["ham", "spam"]
    before = results(own_model, stdin=whole)[0]["score"]
    (own_model / "cache.sqlite").unlink()
    run("train", own_model)
    assert results(own_model, stdin=whole)[0]["score"] == pytest.approx(before, abs=0.05)
    run("forget", own_model, folder)
    assert counts(own_model) == (120, 120)
