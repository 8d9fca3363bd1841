"""What a person's habits, and the ways in which mail is stored, teach the filter."""

import shutil

import pytest
from support import as_mbox, counts, lay_out, message, prose, run, sample

from spamsvm import SpamFilter

GOOD, SPAM = sample("ham", 500), sample("spam", 900)


def stamped(verdict, score, raw):
    return f"X-SpamSVM: {verdict}; score={score}\n".encode() + raw


def by(server, raw, day=1):
    return f"Received: from a by {server}.example; {day} Mar 2026 10:00 +0000\n".encode() + raw


@pytest.fixture
def live(own_model, tmp_path_factory):
    """Trains on a Maildir. Returns the label or the folder of each number from 500 on."""

    def train(files, option="inbox", **options):
        root = lay_out(tmp_path_factory.mktemp("mail"), files)
        junk = root / ".Junk" if (root / ".Junk").exists() else ()
        SpamFilter(own_model).train(**{option: root}, spam=junk, **options)
        stored = {
            int(it.message_id[2:].split("@")[0]): it.folder or it.label
            for it in SpamFilter(own_model).samples()
        }
        return {number: it for number, it in stored.items() if number >= 500}

    return train


@pytest.mark.parametrize(
    ("days", "junked", "is_learned"),
    [((1, 2, 3), 0, True), ((1, 2, 2), 0, False), ((1, 2, 3), 1, False)],
)
def test_unread_mail_from_a_regular_is_good(live, days, junked, is_learned):
    def issue(number, day):
        return by("mx", message(prose("ham", number), seed=number, sender="news@example.net"), day)

    files = {f"new/{n}.a": stamped("unsure", 0, issue(n, day)) for n, day in enumerate(days, 500)}
    files |= {".Junk/cur/9.a:2,": stamped("ham", -1, issue(900, 4))} if junked else {}
    assert ({500, 501, 502} <= live(files).keys()) == is_learned


def test_what_the_filter_junked_is_learned_only_if_it_was_very_sure(live):
    scores = {900: 0.5, 901: 1.2}
    files = {f".Junk/new/{n}.a": stamped("spam", it, sample("spam", n)) for n, it in scores.items()}
    assert live(files) == {901: "spam"}


def test_a_second_copy_in_junk_overturns_nothing_but_a_move_does(live):
    first, second = by("one", GOOD), by("two", GOOD)
    assert live({"cur/1.a:2,RS": first, ".Junk/new/2.a": second}) == {500: "ham"}
    assert live({".Junk/new/2.a": second}) == {500: "ham"}
    assert live({".Junk/cur/1.a:2,RS": first}) == {500: "spam"}


def test_all_mail_gives_only_what_is_nowhere_else(live):
    elsewhere = {".Work": 501, ".Trash": 502, ".Sent": 503, ".Home": 504}
    files = {f"{folder}/cur/{n}.a:2,S": sample("ham", n) for folder, n in elsewhere.items()}
    files |= {f".[Gmail].All Mail/cur/{n}.a:2,S": sample("ham", n) for n in range(500, 505)}
    files |= {
        ".[Gmail].All Mail/cur/9.a:2,": SPAM,
        ".[Gmail].Important/cur/8.a:2,": sample("spam", 901),
    }
    assert live(files, "folders") == {500: "ham", 501: "Work", 504: "Home"}


def test_a_folder_of_unknown_name_that_looks_like_junk_is_held(live):
    files = {f".Zzyzx/cur/{n}.a:2,S": sample("spam", n) for n in range(900, 906)} | {
        "cur/1.a:2,S": GOOD
    }
    with pytest.warns(RuntimeWarning, match="Zzyzx looks like spam"):
        assert live(files) == {500: "ham"}
    assert len(live(files, yes=True)) == 7


@pytest.mark.parametrize(
    "path",
    [
        "example.org/kim/new/2.a",
        "kim/Maildir/new/2.a",
        "example.org/kim/mail/new/2.a",
        "example.org/k/kim/Mail/new/2.a",
        "kim@example.org/mail/new/2.a",
        "home/kim/new/2.a",
        "Lev&AOk-lszem&AOk-t/cur/2.a:2,S",
        ".Gereksiz/cur/2.a:2,S",
        ".EXPUNGED.INBOX/cur/2.a:2,S",
        "[Gmail].Sent Mail/cur/2.a:2,S",
        "[Gmail].Spam/cur/2.a:2,S",
        ".Quarantine/cur/2.a:2,S",
        ".Sync Issues.Conflicts/cur/2.a:2,S",
        "Mail/Feeds-2/Blog/2.eml",
    ],
)
def test_some_places_hold_no_good_mail(live, path):
    beside = {"home/kim/cur/1.a:2,S": GOOD, "home/kim/subscriptions": b"Sent\n"}
    assert live({path: SPAM, **beside}) == {500: "ham"}


@pytest.mark.parametrize(
    ("path", "folder"),
    [
        ("spam.example.org/cur/1.a:2,S", "spam.example.org"),
        ("example.org/kim/.Work/cur/1.a:2,S", "Work"),
        ("example.org/kim/mail/Work/cur/1.a:2,S", "Work"),
        ("Work/Mail/cur/1.a:2,S", "Work/Mail"),
        ("folders/Work/subfolders/Lab/cur/1f/12", "Work/Lab"),
        (".Work.Notes/cur/1.a:2,S", "Work/Notes"),
    ],
)
def test_folders_have_the_names_that_a_person_sees(live, path, folder):
    assert live({path: GOOD}, "folders") == {500: folder}


@pytest.mark.parametrize(("store", "learned"), [("Mail", {500: "ham"}), ("ImapMail", {})])
def test_the_read_flag_in_thunderbirds_copy_of_an_account_means_nothing(live, store, learned):
    assert (
        live({f"{store}/mail.example.org/INBOX": as_mbox([b"X-Mozilla-Status: 0001\n" + GOOD])})
        == learned
    )


def test_encrypted_mail_is_refused_by_name(own_model, tmp_path):
    root = lay_out(tmp_path / "m", {"cur/1.a:2,S": b"CRYPTED\x03\x07\x02" + bytes(99)})
    assert b"mail_crypt" in run("train", own_model, "--inbox", root, status=1).stderr


@pytest.mark.parametrize(
    ("hops", "is_old"),
    [
        (["from mail.example.org by desk with IMAP4-SSL"], True),
        (["from desk (localhost [127.0.0.1]) by desk", "from m by desk with POP3"], True),
        (["from a.example by mx.example.org", "from m by forged with IMAP"], False),
    ],
)
def test_fetching_old_mail_does_not_make_it_new(own_model, hops, is_old):
    top = "".join(f"Received: {hop}; 1 Mar 2026 10:00 +0000\n" for hop in hops)
    top += "Received: from a by mx; 1 May 2018 10:00 +0000\n"
    SpamFilter(own_model).train(ham=top.encode() + GOOD)
    run("forget", own_model, "--before", "2020-01-01")
    assert counts(own_model) == (121 - is_old, 120)


@pytest.fixture
def maildir(own_model, tmp_path):
    """Lays one Maildir out anew, trains on it, and returns the evidence by number from 500 on."""

    def train(files):
        shutil.rmtree(tmp_path / "Maildir", ignore_errors=True)
        root = lay_out(tmp_path / "Maildir", {"cur/1.a:2,S": sample("ham", 1), **files})
        SpamFilter(own_model).train(inbox=root)
        found = SpamFilter(own_model).samples()
        evidence = {int(it.message_id[2:].split("@")[0]): it.evidence for it in found}
        return {number: it for number, it in evidence.items() if number >= 500}

    return train


def passed(number, sender):
    return stamped("ham", -1, message(prose("ham", number), seed=number, sender=sender))


@pytest.mark.parametrize("trash", [".Trash/cur/{}.a:2,S", "cur/{}.a:2,ST", None])
def test_deleting_takes_back_only_a_strangers_mail(maildir, own_model, trash):
    mail = {500: passed(500, "desk@example.net"), 501: passed(501, "ada@example.org")}
    assert maildir({f"cur/{n}.a:2,S": raw for n, raw in mail.items()}).keys() == {500, 501}
    assert maildir({trash.format(n): raw for n, raw in mail.items() if trash}) == {501: "read"}
    run("undo", own_model)
    assert counts(own_model) == (122, 120)


def test_a_stranger_is_not_known_by_mail_that_is_deleted_in_turn(maildir):
    files = {f"cur/{n}.a:2,S": passed(n, "desk@example.net") for n in (500, 501, 502)}
    maildir(files)
    files.popitem()
    assert len(maildir(files)) == 3
    assert maildir({}) == {}


def test_a_correspondents_mail_is_learned_from_the_trash(maildir):
    mine = message("hi", seed=9, sender="bo@example.org").replace(b"To: bo@", b"To: jo@")
    files = {
        f".Trash/cur/{n}.a:2,S": passed(n, f"{who}@example.org")
        for n, who in [(500, "jo"), (501, "al")]
    }
    assert maildir({".Sent/cur/9.a:2,S": mine, **files}) == {500: "read"}


def test_archiving_most_mail_takes_back_none(maildir):
    files = {f"cur/{n}.a:2,S": passed(n, f"friend{n}@example.net") for n in range(500, 630)}
    assert len(maildir(files)) == len(maildir({})) == len(maildir({})) == 130


def test_explain_says_why_a_message_was_learned(maildir, own_model):
    maildir({"cur/5.a:2,RS": GOOD})
    assert b"because you answered it" in run("explain", own_model, stdin=GOOD).stdout
    assert SpamFilter(own_model).explain(SPAM)["evidence"] is None


def test_a_second_copy_that_passed_the_filter_overturns_nothing_either(live):
    first, second = (stamped("ham", -1, by(server, GOOD)) for server in ("one", "two"))
    assert live({"cur/1.a:2,S": first, ".Junk/new/2.a": second}) == {500: "ham"}


def test_unread_mail_that_is_rescued_to_a_folder_is_good(live):
    junked = stamped("spam", 1, GOOD)
    assert live({".Junk/new/1.a": junked}) == {500: "spam"}
    assert live({".Work/cur/1.a:2,": junked}) == {500: "ham"}


def test_what_only_a_rule_junked_is_not_learned_as_spam(live):
    assert live({".Junk/cur/1.a:2,S": stamped("spam", -1, GOOD)}) == {}


def test_a_strangers_mail_that_is_all_thrown_away_at_once_is_no_evidence(live):
    def mail(folder, *numbers):
        raws = {n: message(prose("ham", n), seed=n, sender="z@example.net") for n in numbers}
        return {f"{folder}/{n}.a:2,S": stamped("ham", -1, raw) for n, raw in raws.items()}

    assert live(mail("cur", 500, 501)).keys() == {500, 501}
    assert live(mail(".Trash/cur", 500, 501, 502)) == {}


def test_a_move_is_learned_again_after_its_train_is_taken_back(live, own_model):
    raw = stamped("ham", -1, GOOD)
    live({"cur/1.a:2,S": raw})
    assert live({".Junk/cur/1.a:2,S": raw}) == {500: "spam"}
    run("undo", own_model)
    assert live({".Junk/cur/1.a:2,S": raw}) == {500: "spam"}
