import io
import os
import sys
import threading

import pytest
from mail.generators import emlx, gzipped, lay_out, mboxrd, numbered, plain, read, tar, zipped

from spamsvm.errors import MailError
from spamsvm.mail import limits
from spamsvm.mail.mailboxes import file_names
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.mail.mailboxes.paths import read_paths

ONE, TWO = plain(1), plain(2)


@pytest.fixture(params=["folder", "tar", "zip"])
def read_tree(request, tmp_path):
    """Reads files as they lie in a folder, and as they lie in an archive."""

    def lay_out_and_read(files, **options):
        if request.param == "folder":
            return read(lay_out(tmp_path, files), **options)
        pack = tar if request.param == "tar" else zipped
        return read(lay_out(tmp_path, {"packed": pack(files)}) / "packed", **options)

    return lay_out_and_read


def test_sources_are_the_paths_as_found_in_natural_order(tmp_path, monkeypatch):
    files = {"10.eml": ONE, "2.eml": ONE, "box": mboxrd([ONE, TWO]), "z": tar({"./a/1": ONE})}
    lay_out(tmp_path / "in", files)
    monkeypatch.chdir(tmp_path)
    sources = [each.source for each in read("in/")[0]]
    assert sources == ["in/2.eml", "in/10.eml", "in/box:1", "in/box:2", "in/z/a/1"]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("cur/3.host:2,ST", TWO, file_names.DELETED),
        (",3", TWO, file_names.DELETED),
        ("Inbox", mboxrd([plain(2, b"X-Mozilla-Status: 0009\n")]), file_names.DELETED),
        ("Inbox", mboxrd([plain(2, b"X-Mozilla-Status2: 00200000\n")]), file_names.DELETED),
        ("Inbox", mboxrd([plain(2, b"X-Status: AD\n")]), file_names.DELETED),
        ("Inbox", mboxrd([plain(2, b"X-IMAP: 1 2\n")]), "placeholder messages"),
        ("In.mbox/2.emlx", emlx(TWO, flags=3), file_names.DELETED),
        ("In.mbox/Attachments/2/a.eml", TWO, file_names.NOT_MAIL),
        ("tmp/4.host", TWO, file_names.UNDELIVERED),
        (".DS_Store", b"\0\0\0\1Bud1", file_names.NOT_MAIL),
        ("Thumbs.db", b"\xd0\xcf\x11\xe0", file_names.NOT_MAIL),
        ("Inbox.msf", b'// <!-- <mdb:mork:z v="1.4"/> -->\n', file_names.NOT_MAIL),
        ("dovecot-uidlist", b"3 V1 N5\n1 :4.host\n", file_names.NOT_MAIL),
        ("new/README", b"New mail goes here.\n", file_names.NOT_MAIL),
        ("counts", b"12\napples: 3\n", file_names.NOT_MAIL),
        ("Sent", b"", file_names.EMPTY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_live_mail_is_skipped_and_counted(read_tree, name, data, reason):
    found, tally = read_tree({"cur/1.host:2,S": ONE, name: data})
    assert ([each.raw for each in found], tally.skipped, tally.failures) == ([ONE], {reason: 1}, [])


@pytest.mark.parametrize(
    ("name", "data", "aside"),
    [
        (".Junk/cur/1.host", ONE, "junk"),
        (".INBOX.Posta indesiderata/cur/1.host", ONE, "junk"),
        (".Entw&APw-rfe/cur/1.host", ONE, "drafts"),
        ("Trash.sbd/Old", mboxrd([ONE]), "trash"),
        ("Deleted Messages.mbox/Messages/1.emlx", emlx(ONE), "trash"),
        ("Junk", mboxrd([ONE]), "junk"),
        ("Junk.zip", zipped({"1.eml": ONE}), "junk"),
        ("All.mbox", mboxrd([plain(1, b"X-Gmail-Labels: Unread,\n Spam\n")]), "junk"),
        ("All.mbox", mboxrd([plain(1, b"X-Gmail-Labels: =?UTF-8?Q?Entw=C3=BCrfe?=\n")]), "drafts"),
        ("All.mbox", mboxrd([plain(1, b'X-Gmail-Labels: Inbox,"Eggs, spam"\n')]), None),
        ("Junkyard/spam.eml", ONE, None),
        ("Junk-1", mboxrd([ONE]), "junk"),
        ("Trash-1.sbd/Old", mboxrd([ONE]), "trash"),
        ("spam-2026/1.eml", ONE, "suspect"),
        (".Unsure/cur/1.host", ONE, "unsure"),
        (".Junk.Unsure/cur/1.host", ONE, "unsure"),
        (".Sent/cur/1.host", ONE, None),
        ("cur/1.host:2,DS", ONE, "drafts"),
        ("In.mbox/Messages/1.emlx", emlx(ONE, flags=0x41), "drafts"),
        ("Inbox", mboxrd([plain(1, b"X-Status: T\n")]), "drafts"),
        ("Inbox", mboxrd([plain(1, b"X-Keywords: $label1 $Junk\n")]), "junk"),
        ("Inbox", mboxrd([plain(1, b"X-Status: Delivered\nX-Mozilla-Status: Done\n")]), None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mail_that_was_set_aside_is_marked(read_tree, name, data, aside):
    assert [each.aside for each in read_tree({name: data})[0]] == [aside]


def test_dovecots_keywords_mark_junk_wherever_they_lie(read_tree):
    files = {f"cur/{n}.host:2,S{letters}": ONE for n, letters in enumerate(["a", "b", "bc", "d"])}
    files["dovecot-keywords"] = b"0 $label1\n1 $Junk\n2 NonJunk\n3 $Forwarded\n"
    found, _ = read_tree(files, with_flags=True)
    assert [each.aside for each in found] == [None, "junk", None, None]
    assert [each.flags for each in found] == [{"seen"}] * 3 + [{"seen", "answered"}]


def labelled(labels):
    return mboxrd([plain(1, b"X-Gmail-Labels: %s\n" % labels)])


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        (
            {"cur/1.a:2,FS": ONE, "cur/2.a:2,P": ONE, "new/3.a": ONE},
            ["flagged seen", "answered", ""],
        ),
        (
            {"in": mboxrd([ONE, plain(2, b"Status: RO\nX-Status: AF\n"), ONE])},
            ["", "answered flagged seen", ""],
        ),
        ({"in": mboxrd([plain(1, b"X-Mozilla-Status: 1004\nStatus: RO\n")])}, ["answered flagged"]),
        ({"in": labelled(b"Inbox,Starred") + labelled(b"Ungelesen")}, ["flagged seen", ""]),
        ({"1.emlx": emlx(ONE, 0x11), "2.emlx": emlx(ONE, 0x100)}, ["flagged seen", "answered"]),
        (
            numbered("%d", [ONE] * 3) | {".mh_sequences": b"unseen: 2-3\nflagged: 3\n"},
            ["seen", "", "flagged"],
        ),
        ({"1.eml": plain(1, b"Status: RO\n"), "2": ONE}, [None, None]),
        ({"in": mboxrd([ONE, plain(2, b"Status: Delivered\n")])}, [None, None]),
    ],
    ids=["maildir", "mbox", "thunderbird", "takeout", "apple", "mh", "loose", "unmarked"],
)
def test_flags_are_read_from_every_form(read_tree, files, flags):
    found, _ = read_tree(files, with_flags=True)
    assert [each.flags for each in found] == [None if f is None else set(f.split()) for f in flags]


ACCOUNT = "0A1B2C3D-0000-1111-2222-333344445555"


@pytest.mark.parametrize(
    ("name", "data", "folder"),
    [
        ("cur/1.host", ONE, ""),
        ("Maildir/new/1.host", ONE, ""),
        (".Work.Lab/cur/1.host", ONE, "Work/Lab"),
        ("home/.INBOX.Caf&AOk-/new/1.host", ONE, "Café"),
        ("Work/Lab/cur/1.host", ONE, "Work/Lab"),
        ("account/INBOX/cur/1.host", ONE, ""),
        ("Work.sbd/Lab", mboxrd([ONE]), "Work/Lab"),
        ("Mail/Local Folders/Inbox", mboxrd([ONE]), ""),
        ("ImapMail/imap.example.org/Work", mboxrd([ONE]), "Work"),
        (
            f"V10/{ACCOUNT}/Work.mbox/Lab.mbox/{ACCOUNT}/Data/1/Messages/1.emlx",
            emlx(ONE),
            "Work/Lab",
        ),
        ("Work.mbox/mbox", mboxrd([ONE]), "Work"),
        ("Work/7", mboxrd([ONE]), "Work"),
        ("R&D-2026/v1.2/a.eml", ONE, "R&D-2026/v1.2"),
        ("Work/2026.mbox.gz", gzipped(mboxrd([ONE])), "Work/2026"),
        ("Work.zip", zipped({"Work/Lab/1.eml": ONE}), "Work/Lab"),
        ("Takeout/All.mbox", labelled(b"Opened,Category Updates,Work/Lab"), "Work/Lab"),
        ("Takeout/All.mbox", labelled(b'Archived,"Eggs, spam"'), "Eggs, spam"),
        ("Takeout/All.mbox", labelled(b"Inbox,Important"), ""),
        ("Takeout/All.mbox", labelled(b"Sent,Work"), "Sent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_folder_is_named_as_a_person_sees_it(read_tree, name, data, folder):
    assert ["/".join(each.folder) for each in read_tree({name: data})[0]] == [folder]


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [("WORK", [1, 2, 4]), ("work/l*", [2, 4]), ("lab", [2, 4]), ("j*", [3]), ("ork", [])],
)
def test_a_pattern_excludes_a_folder_and_what_lies_below(read_tree, pattern, excluded):
    files = {
        "cur/0.host": plain(0),
        ".Work/cur/1.host": plain(1),
        ".Work.Lab.Old/cur/2.host": plain(2),
        ".Junk/cur/3.host": plain(3),
        "All": mboxrd([plain(4, b"X-Gmail-Labels: Home,Work/Lab\n")]),
    }
    found, _ = read_tree(files, exclude=[pattern])
    assert sorted(int(each.raw[-3:-2]) for each in found if each.aside == "excluded") == excluded


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("spam.csv", b"text\nWin now\n"),
        ("spam.CSV.gz", gzipped(b"Subject: win,1\n")),
        ("spam.xls", b"\xd0\xcf\x11\xe0"),
        ("sheet", zipped({"[Content_Types].xml": b"", "xl/workbook.xml": b""})),
        ("sms", b'ham\tSee you, "Al\nspam\tWin now\nham\tFine\n'),
        ("export.txt", 'label;text\r\nham;"a\r\nb"\r\nspam;c\r\n'.encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_is_refused_as_one(tmp_path, name, data):
    found, tally = read(lay_out(tmp_path, {name: data}) / name)
    assert not found and "is a table" in tally.failures[0] and "docs/texts.md" in tally.failures[0]


@pytest.mark.parametrize(
    "text", [b"Dear Al,\nthanks,\nyours,\n", b"a, b\nc, d\ne, f\n", b"\ta\n" * 5]
)
def test_prose_is_no_table(tmp_path, text):
    assert [each.raw for each in read(lay_out(tmp_path, {"a": text}) / "a")[0]] == [text]


def test_what_the_user_names_is_always_read(tmp_path):
    files = {
        ".Junk/cur/1.host": ONE,
        "Trash": mboxrd([ONE]),
        "Spam.mbox": mboxrd([plain(1, b"X-Gmail-Labels: Spam\n")]),
        "Drafts.zip": zipped({"Drafts/1.eml": ONE}),
        "tmp/1.host": ONE,
        "cur/1.host:2,T": ONE,
    }
    lay_out(tmp_path, files)
    named = [".Junk", "Trash", "Spam.mbox", "Drafts.zip", "tmp", "cur/1.host:2,T"]
    assert [each.aside for each in read(*(tmp_path / name for name in named))[0]] == [None] * 6


def test_a_folder_called_tmp_outside_a_maildir_is_read(tmp_path):
    assert len(read(lay_out(tmp_path, {"tmp/1.host": ONE}))[0]) == 1


def test_excluded_paths_are_passed_by_unless_named(tmp_path):
    lay_out(tmp_path, {"1.eml": ONE, "bad/2.eml": TWO, "3.eml": TWO})
    excluded = [tmp_path / "bad/../bad", tmp_path / "3.eml", "-"]
    assert [each.raw for each in read(tmp_path, excluding=excluded)[0]] == [ONE]
    assert [each.raw for each in read(*excluded[:2], excluding=excluded)[0]] == [TWO, TWO]


def test_links_and_special_files_hang_nothing(tmp_path):
    lay_out(tmp_path, {"a/1.eml": ONE, "Junk/2.eml": TWO})
    os.mkfifo(tmp_path / "fifo")
    for name, target in {"a/up": "..", "self": "self", "gone": "nowhere", "B": "Junk"}.items():
        (tmp_path / name).symlink_to(target)
    found, tally = read(tmp_path)
    assert [(each.raw, each.aside) for each in found] == [(TWO, "junk"), (ONE, None)]
    assert (tally.skipped, tally.failures) == ({file_names.SPECIAL: 5}, [])


def test_a_named_pipe_is_read_when_named(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[zipped(numbered("%d", [ONE, TWO]))])
    writer.start()
    assert [each.raw for each in read(pipe)[0]] == [ONE, TWO]
    writer.join()


def test_standard_input_is_split_like_a_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(mboxrd([ONE, TWO]))))
    assert [(each.source, each.raw) for each in read("-")[0]] == [("-:1", ONE), ("-:2", TWO)]


def test_standard_input_is_waited_for_even_if_it_was_set_not_to_block(monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    writer = threading.Timer(0.05, lambda: (os.write(writing, ONE), os.close(writing)))
    with open(reading) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        writer.start()
        assert [each.raw for each in read("-")[0]] == [ONE]


def test_a_missing_path_is_refused_before_anything_is_read(tmp_path):
    with pytest.raises(MailError, match="absent: no such file"):
        read_paths([str(tmp_path), str(tmp_path / "absent")], Tally())


@pytest.mark.parametrize(
    ("name", "data", "remedy"),
    [
        ("a.pst", b"!BDN" + bytes(600), "readpst"),
        ("a.MSG", b"\xd0\xcf\x11\xe0" + bytes(600), "msgconvert"),
        ("a.zst", b"\x28\xb5\x2f\xfd", "unpack it first"),
        ("a.gz", b"\x1f\x8b\x08\0", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_the_rest_is_read(read_tree, name, data, remedy):
    found, tally = read_tree({name: data, "b.eml": ONE})
    (failure,) = tally.failures
    assert [each.raw for each in found] == [ONE]
    assert f"/{name}: " in failure and remedy in failure


def test_a_path_that_cannot_be_opened_is_a_failure(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    found, tally = read(tmp_path / "loop", lay_out(tmp_path, {"1.eml": ONE}) / "1.eml")
    assert len(found) == 1 and "loop: cannot be read" in tally.failures[0]


def test_folders_too_deep_are_a_failure(tmp_path):
    found, tally = read(lay_out(tmp_path, {"d/" * (limits.FOLDER_DEPTH + 1) + "1.eml": ONE}))
    assert not found and "folders deep" in tally.failures[0]
