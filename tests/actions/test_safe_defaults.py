"""With no option given, nothing is destroyed, and nothing kept against the user's word."""

import fcntl
import os
import sqlite3
import subprocess
import zlib
from contextlib import closing, suppress

import pytest
from support import (
    PLAIN,
    SPAMSVM,
    as_mbox,
    counts,
    lay_out,
    listed,
    message,
    prose,
    results,
    run,
    sample,
    write_folder,
)

from spamsvm import SpamFilter, SpamSVMError
from spamsvm.model.directory import LOCK, writer_lock

SECRET = message(prose("ham", 500) + "my diagnosis\n", seed=500, sender="clinic@example.net")


def files_holding(model, text):
    """Looks in each file's bytes, and in each compressed value of a database."""
    found = set()
    for path in [path for path in model.rglob("*") if path.is_file()]:
        values = [path.read_bytes()]
        if values[0].startswith(b"SQLite"):
            with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                for (table,) in tables.fetchall():
                    for value in (
                        it for row in database.execute(f"SELECT * FROM {table}") for it in row
                    ):
                        with suppress(zlib.error, TypeError):
                            values.append(zlib.decompress(value))
        found.update([path.name] * any(text in value for value in values))
    return found


@pytest.mark.parametrize(
    "words",
    [
        "train --ham spam --spam ham",
        "train --ham spam",
        "train --fresh --ham spam --spam ham",
        "train --fresh --ham ham/1.eml --spam spam",
        "learn ham spam",
        "forget spam",
        "forget --all",
    ],
)
def test_a_sweeping_change_needs_a_yes(model, own_model, words):
    command, *arguments = words.split()
    before = (own_model / "model.bin").read_bytes(), listed("samples", own_model)
    assert b"--yes" in run(command, own_model, *arguments, status=1, cwd=model.parent).stderr
    assert ((own_model / "model.bin").read_bytes(), listed("samples", own_model)) == before
    run(command, own_model, *arguments, "--yes", status=None, cwd=model.parent)
    assert listed("samples", own_model) != before[1]


def test_a_program_must_say_yes_too(model, own_model):
    with pytest.raises(SpamSVMError, match="120 of the 120 spam"):
        SpamFilter(own_model).learn("ham", model.parent / "spam")
    SpamFilter(own_model).forget(model.parent / "spam", yes=True)
    assert counts(own_model) == (120, 0)


@pytest.mark.parametrize(
    "words", ["spamsvm backup", "spamsvm evaluate --report", "spamsvm-bogofilter -p -O"]
)
def test_a_file_is_overwritten_only_by_its_own_kind(own_model, tmp_path, words):
    program, *arguments = words.split()
    target, mail = tmp_path / "target", as_mbox([SECRET, SECRET])

    def write():
        line = [SPAMSVM + program.removeprefix("spamsvm"), *arguments, target]
        environment = os.environ | {"SPAMSVM_MODEL": str(own_model)}
        return subprocess.run(line, input=sample("spam", 1), capture_output=True, env=environment)

    assert write().returncode == write().returncode == 0
    target.write_bytes(mail)
    assert b"left alone" in write().stderr and target.read_bytes() == mail


def test_forget_leaves_no_byte_in_the_directory(model, own_model):
    folders = {"ham": [model.parent / "ham", SECRET], "spam": model.parent / "spam"}
    spam_filter = SpamFilter(own_model)
    spam_filter.train(**folders)
    spam_filter.train(**folders, fresh=True)
    run("backup", own_model, own_model / "mine")
    run("filter", own_model, "--history", stdin=SECRET)
    for user in ("kim", "sam"):
        run("learn", own_model, "--user", user, "spam", stdin=SECRET)
        run(
            "learn",
            own_model,
            "--user",
            user,
            "spam",
            stdin=SECRET.replace(b"m500", b"m501").replace(b"diag", b""),
        )
    (own_model / "backup-20260101-000000-abcd.sqlite.1234abcd.new").write_bytes(SECRET)
    (own_model / "backup-20260101-000000-abcd.sqlite").write_bytes(b"damaged " + SECRET)
    assert len(files_holding(own_model, b"diagnosis")) == 6
    with closing(sqlite3.connect(own_model / "samples.sqlite")) as idle:  # keeps the log alive
        idle.execute("SELECT * FROM state").fetchall()
        run("forget", own_model, stdin=SECRET)
        assert (own_model / "samples.sqlite-wal").stat().st_size == 0
    assert not files_holding(own_model, b"diagnosis")
    assert listed("senders list", own_model, "--user", "kim") == []
    for fresh in (False, True):
        assert spam_filter.train(**folders, fresh=fresh).skipped == {"forgotten messages": 1}
    run("restore", own_model, own_model / "mine")
    assert not files_holding(own_model, b"diagnosis")


def test_what_is_forgotten_before_it_is_learned_never_is(own_model):
    old = b"Received: by a.example; Tue, 1 May 2018 10:00:00 +0000\n" + sample("ham", 501)
    run("forget", own_model, stdin=SECRET)
    run("forget", own_model, "--before", "2020-01-01")
    done = SpamFilter(own_model).train(ham=[SECRET, old, sample("ham", 502)])
    assert (done.added, done.skipped) == ({"ham": 1}, {"forgotten messages": 2})


def test_an_erased_user_leaves_no_name(own_model):
    kim = "--user", "kimberly@example.org"
    run("learn", own_model, *kim, "ham", stdin=SECRET)
    run("senders block", own_model, *kim, "pest@example.net")
    run("filter", own_model, *kim, "--history", stdin=SECRET)
    run("adopt", own_model, *kim)
    run("backup", own_model, own_model / "mine")
    run("forget", own_model, *kim, "--all")
    assert not files_holding(own_model, b"kimberly") and not list(own_model.glob("users/*"))


@pytest.mark.parametrize("options", [["--inbox", "--spam"], ["--ham", "--spam"], ["--spam"]])
def test_a_takeout_is_split_by_its_labels(own_model, tmp_path, options):
    labelled = [(b"Inbox,Opened", sample("ham", 500)), (b"Spam", sample("spam", 501))]
    (tmp_path / "all").write_bytes(as_mbox([b"X-Gmail-Labels: %s\n%s" % it for it in labelled]))
    run("train", own_model, *(word for option in options for word in (option, tmp_path / "all")))
    assert counts(own_model) == (119 + len(options), 121)


def test_a_maildir_that_is_named_as_both_is_split_too(own_model, tmp_path):
    files = {"cur/1.a:2,S": sample("ham", 500), ".Junk/cur/2.a:2,": sample("spam", 501)}
    SpamFilter(own_model).train(inbox=lay_out(tmp_path / "m", files), spam=tmp_path / "m")
    assert counts(own_model) == (121, 121)


def routed(label, seed, host, checks=""):
    top = f"Received: from a.example by mx.{host}\nDelivered-To: kim@{host}\n{checks}"
    return top.encode() + sample(label, seed)


def test_the_route_of_borrowed_spam_decides_nothing(tmp_path):
    spam_filter = SpamFilter(tmp_path / "m")
    ham = [routed("ham", n, "example.org") for n in range(60)]
    with pytest.warns(RuntimeWarning, match="different mailboxes"):
        done = spam_filter.train(ham, [routed("spam", n, "example.net") for n in range(60)])
    assert not done.ready
    here, there = spam_filter.classify(
        [routed("spam", 99, it) for it in ("example.org", "example.net")]
    )
    assert here.score == there.score and here.verdict == "spam"
    assert spam_filter.train(spam=[routed("spam", n, "example.org") for n in range(60, 120)]).ready


@pytest.mark.parametrize("is_checked", [True, False])
def test_only_the_server_that_checks_the_ham_is_believed(tmp_path, is_checked):
    def passed(server):
        return f"Authentication-Results: {server}; dmarc=pass\n"

    checks = passed("mx.example.org") * is_checked
    spam_filter = SpamFilter(tmp_path / "m")
    ham = [
        routed("ham", n, "example.org", checks or passed("list.example") * (n % 3 == 0))
        for n in range(60)
    ]
    spam_filter.train(ham, [routed("spam", n, "example.org") for n in range(60)])
    claims = "", passed("list.example"), passed("mx.example.org")
    plain, forged, own = spam_filter.classify(
        [routed("spam", 99, "example.org", it) for it in claims]
    )
    assert forged.score == plain.score and (own.score < plain.score) == is_checked


def test_mail_that_is_left_in_the_inbox_teaches_that_some_has_no_folder(tmp_path):
    def letter(topic, number):
        return message(
            prose("ham", f"{topic}{number}", 30) + f"{topic} " * 3, seed=f"{topic}{number}"
        )

    files = {
        f".{topic}/cur/{n}.a:2,S": letter(topic, n)
        for topic in ("bills", "club")
        for n in range(40)
    }
    files |= {f"cur/{n}.a:2,S": letter(f"bills misc{n % 2}", n) for n in range(80)}
    spam_filter = SpamFilter(tmp_path / "m")
    assert spam_filter.train(folders=lay_out(tmp_path / "Maildir", files)).folders == 2
    guesses = spam_filter.sort([letter("club", 99), letter("bills misc1", 99)])
    assert [it.sure and it.folder for it in guesses] == ["club", False]


def test_the_lock_is_on_a_file_that_is_open_for_writing(tmp_path):
    with writer_lock(str(tmp_path)), open(tmp_path / LOCK) as other:
        with pytest.raises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        links = {
            name: os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")
        }
        held = [int(name) for name, path in links.items() if path == str(tmp_path / LOCK)]
        assert os.O_RDWR in {fcntl.fcntl(it, fcntl.F_GETFL) & os.O_ACCMODE for it in held}


@pytest.mark.parametrize(
    "words",
    [
        "forget --before 0001-01-01",
        "forget --before 9999-12-31 --dry-run",
        "samples --since 0001-01-01",
        "history --since 9999-12-31",
        "forget --id \udcff",
        "adopt --user kim \udcff",
        "samples --match \udcff",
        "history --user \udcff",
        "senders allow \udcff@example.org",
        "explain 1-\udcff",
    ],
)
def test_odd_arguments_give_no_traceback(own_model, words):
    command, arguments = words.replace("senders ", "senders_").split(" ", 1)
    run("filter", own_model, "--history", stdin=SECRET)
    done = run(command.replace("_", " "), own_model, *arguments.split(), status=None)
    assert done.returncode in (0, 1, 2) and counts(own_model) == (120, 120)


def test_the_standard_test_spam_is_spam_and_is_never_learned(own_model, tmp_path):
    gtube = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
    raw = message(prose("ham", 500) + gtube)
    run("learn", own_model, "ham", stdin=raw, status=None)
    run("train", own_model, "--spam", write_folder(tmp_path / "junk", [raw]))
    (row,) = results(own_model, stdin=raw)
    assert (row["verdict"], row["cause"], counts(own_model)) == ("spam", "test", (120, 120))


@pytest.mark.parametrize("user", [[], ["--user", "kim"]])
@pytest.mark.parametrize("is_report_named", [True, False])
def test_a_report_and_the_message_in_it_are_forgotten_together(own_model, user, is_report_named):
    parts = b"--b\n\nsee this\n--b\nContent-Type: message/rfc822\n\n" + SECRET + b"\n--b--\n"
    report = message(parts, "Content-Type: multipart/mixed; boundary=b\n", seed=700)
    run("filter", own_model, "--history", *user, stdin=report)
    run("learn", own_model, "spam", *user, stdin=report)
    run("backup", own_model, own_model / "mine")
    run("forget", own_model, stdin=report if is_report_named else SECRET)
    assert not files_holding(own_model, b"diagnosis")


@pytest.mark.parametrize("where", ["folder", "history", "another report", "nowhere"])
def test_forget_finds_a_message_in_a_report_wherever_that_is(own_model, where):
    parts = b"--b\n\nsee this\n--b\nContent-Type: message/rfc822\n\n" + SECRET + b"\n--b--\n"
    report, other = (
        message(parts, "Content-Type: multipart/mixed; boundary=b\n", seed=n) for n in (700, 701)
    )
    run("learn", own_model, "spam", stdin=SECRET)
    if where == "folder":
        SpamFilter(own_model).train(spam=[report])
    elif where == "history":
        run("filter", own_model, "--history", stdin=report)
    elif where == "another report":
        SpamFilter(own_model).learn("spam", [other, report])
    run("forget", own_model, stdin=SECRET if where in ("folder", "history") else report)
    assert not files_holding(own_model, b"diagnosis")


def test_forget_counts_a_users_copy(own_model):
    run("learn", own_model, "spam", "--user", "kim", stdin=SECRET)
    said = run("forget", own_model, stdin=SECRET).stdout
    assert b"Forgot 1." in said and b"not been learned" not in said


@pytest.mark.parametrize("by", ["date", "id"])
def test_forget_reaches_whom_a_sent_message_went_to(own_model, by):
    dated = f"Date: Mon, 1 Jan 2018 10:00:00 +0000\n{PLAIN}"
    old = message("hello\n", dated, seed=500).replace(b"bo@example.org", b"dr@xyzzy.example")
    new = message("hello\n", seed=501).replace(b"bo@example.org", b"jo@plugh.example")
    spam_filter = SpamFilter(own_model)
    spam_filter.train(ham=[old], sent=[old, new])
    (result,) = spam_filter.classify(old)
    run("forget", own_model, *([result.id] if by == "id" else ["--before", "2020-01-01"]))
    book = (own_model / "senders.bin").read_bytes()
    assert b"xyzzy" not in book and b"plugh" in book
