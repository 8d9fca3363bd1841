"""What providers and mail programs export: Proton, Google Takeout, Outlook for Mac."""

import json

import pytest
from mail.generators import lay_out, mboxrd, plain, read, tar, zipped
from support import counts, run, sample

OWN = {"ID": "own==", "Path": "Work/Lab", "Type": 3}


def proton(*filed):
    files = {"mail/labels.json": json.dumps({"Payload": [OWN]}).encode()}
    for number, (raw, labels, unread) in enumerate(filed):
        notes = {"Payload": {"LabelIDs": labels, "Unread": unread}}
        files[f"mail/{number}==.eml"] = raw
        files[f"mail/{number}==.metadata.json"] = json.dumps(notes).encode()
    return files


def takeout(folder, *labels, **options):
    mail = [plain(n, b"X-Gmail-Labels: %s\n" % it.encode()) for n, it in enumerate(labels)]
    return read(lay_out(folder, {"all.mbox": mboxrd(mail)}) / "all.mbox", **options)


def filing(found):
    return [(each.folder, each.aside, "seen" in each.flags) for each in found]


@pytest.mark.parametrize("pack", [None, tar, zipped])
def test_protons_labels_give_folders_and_flags(tmp_path, pack):
    labels = (["0", "5"], 1), (["4", "5"], 1), (["5", "own=="], 0), (["2", "7"], 0), (["3"], 0)
    files = proton(*((plain(n), *each) for n, each in enumerate(labels)))
    found, _ = read(lay_out(tmp_path, {"all": pack(files)} if pack else files), with_flags=True)
    assert filing(found) == [
        ((), None, False),
        (("Spam",), "junk", False),
        (("Work", "Lab"), None, True),
        (("Sent",), None, True),
        (("Trash",), "trash", True),
    ]


@pytest.mark.parametrize("notes", [b"{", b"[" * 5000, b'{"Payload": {"LabelIDs": 4}}'])
def test_mail_with_damaged_labels_is_not_taken_for_good(tmp_path, notes):
    found, _ = read(lay_out(tmp_path, {"a.eml": plain(1), "a.metadata.json": notes}))
    assert [each.aside for each in found] == ["unlabelled"]


def test_the_spam_of_a_proton_export_is_what_lay_in_spam(own_model, tmp_path):
    files = proton((sample("ham", 500), ["0"], 0), (sample("spam", 500), ["4"], 1))
    run("train", own_model, "--spam", lay_out(tmp_path / "export", files))
    assert counts(own_model) == (120, 121)


def test_an_unknown_word_for_unread_is_told_by_the_spam(tmp_path):
    labels = ["Iesūtne,Atvērts", "Iesūtne,Atvērts", "Iesūtne,Nelasīts", "Mēstules,Nelasīts"]
    found, _ = takeout(tmp_path, *labels, with_flags=True)
    assert filing(found)[1:] == [
        ((), None, True),
        ((), None, False),
        (("Mēstules",), "junk", False),
    ]


def test_an_unknown_label_beside_the_inbox_may_mean_unread(tmp_path):
    found, _ = takeout(tmp_path, "Iesūtne", "Iesūtne,Nelasīts", with_flags=True)
    assert filing(found) == [((), None, True), ((), None, False)]


def test_labels_that_cannot_be_worked_out_are_refused(tmp_path):
    labels = "Pósthólf,Opnað", "Pósthólf,Ólesið", "Ruslpóstur,Ólesið"
    found, tally = takeout(tmp_path, *labels, with_flags=True)
    assert not found
    assert "language" in tally.failures[0]
    assert [each.aside for each in takeout(tmp_path, *labels)[0]] == ["unknown"] * 3


def test_chats_are_no_mail(tmp_path):
    line = b"X-GM-THRID: 1\nX-Gmail-Labels: Spjall\nFrom: lee@example.org\n\nlunch?\n"
    mail = [plain(1, b"X-Gmail-Labels: Inbox\n"), plain(2, b"X-Gmail-Labels: Chat\n"), line]
    found, tally = read(lay_out(tmp_path, {"all.mbox": mboxrd(mail)}))
    assert (len(found), tally.skipped["chats"]) == (1, 2)


@pytest.mark.parametrize("is_packed", [True, False])
def test_an_outlook_for_mac_archive_is_refused_by_name(tmp_path, is_packed):
    files = {"Local/com.microsoft.__Messages/Inbox/message_00000.xml": b"<emails/>"}
    _, tally = read(lay_out(tmp_path, {"Archive.olm": zipped(files)} if is_packed else files))
    assert "Outlook for Mac" in tally.failures[0]
