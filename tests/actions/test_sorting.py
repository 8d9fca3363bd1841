"""Sorting good mail into the user's own folders."""

import json
import random
import shutil
from array import array
from email import message_from_bytes, policy

import pytest
from support import counts, message, run, sample, write_folder

from spamsvm import SpamFilter
from spamsvm.features.terms import terms_of
from spamsvm.mail.folder_names import as_maildir_name
from spamsvm.mail.message import Message
from spamsvm.model import file as model_file

TOPICS = {
    "Bills": "invoice amount due payment account overdue receipt",
    "Work/Città": "tram council street budget mayor zoning permit",
    "Work/Lab": "sample assay freezer pipette reagent culture",
}


def about(topic, number):
    words = random.Random(f"{topic}{number}").choices(TOPICS[topic].split(), k=12)
    return message(f"{' '.join(words)} item{number}\n", seed=f"{number}.{len(topic)}")


@pytest.fixture
def tree(tmp_path):
    for topic in TOPICS:
        write_folder(tmp_path / "mail" / topic, [about(topic, n) for n in range(30)])
    return tmp_path / "mail"


def guess(model, raw):
    (result,) = SpamFilter(model).sort(raw)
    return result.folder if result.sure else None


def folders(model):
    return {each.folder for each in SpamFilter(model).samples()} - {None}


def test_it_sorts_with_no_spam_at_all_and_knows_what_is_no_place(tree, tmp_path):
    for number, name in enumerate(["Junk", "Trash", "Drafts", "Sent", "Inbox", "Unsure", ""]):
        write_folder(tree / name, [sample("spam", number)])
    assert b"Folders to sort into: 3" in run("train", tmp_path / "m", "--folders", tree).stdout
    assert folders(tmp_path / "m") == set(TOPICS) and counts(tmp_path / "m") == (90, 0)
    assert [guess(tmp_path / "m", about(topic, 99)) for topic in TOPICS] == list(TOPICS)
    bill = about("Bills", 99)
    assert (
        b"X-SpamSVM-Folder: Bills\n" in run("filter", tmp_path / "m", "--sort", stdin=bill).stdout
    )
    assert b"Best folder: Bills" in run("explain", tmp_path / "m", stdin=bill).stdout
    assert b"right one for 100%" in run("evaluate", tmp_path / "m").stdout


def test_unlike_mail_is_not_sure_even_beside_one_huge_folder(tree, tmp_path):
    write_folder(tree / "Bills", [about("Bills", n) for n in range(400)])
    write_folder(tree / "Tiny", [sample("ham", n) for n in range(3)])
    SpamFilter(tmp_path / "m").train(folders=tree)
    assert guess(tmp_path / "m", sample("spam", 1)) is guess(tmp_path / "m", b"\n") is None
    assert [guess(tmp_path / "m", about(topic, 999)) for topic in TOPICS] == list(TOPICS)


def test_the_certainty_is_a_setting(tree, tmp_path):
    SpamFilter(tmp_path / "m").train(folders=tree)
    (result,) = SpamFilter(tmp_path / "m").sort(about("Bills", 99))
    run("train", tmp_path / "m", "--sort-certainty", str((1 + result.probability) / 2))
    assert guess(tmp_path / "m", about("Bills", 99)) is None


def test_it_follows_moves_renames_and_deleted_folders_and_undoes_them(tree, own_model, tmp_path):
    spam_filter, other = SpamFilter(own_model), tmp_path / "other"
    write_folder(other / "Elsewhere", [sample("ham", n) for n in range(5)])
    spam_filter.train(folders=[tree, other])
    (tree / "Bills/0.eml").unlink()
    (tree / "Bills").rename(tree / "Money")
    (tree / "Work/Lab/1.eml").rename(tree / "Money/moved.eml")
    shutil.rmtree(tree / "Work/Città")
    assert spam_filter.train(folders=tree).filed == 30
    assert folders(own_model) == {"Money", "Work/Lab", "Elsewhere"}
    assert sum(each.folder == "Money" for each in spam_filter.samples()) == 31
    assert guess(own_model, about("Bills", 99)) == "Money"
    spam_filter.undo()
    assert guess(own_model, about("Bills", 99)) == "Bills"
    spam_filter.undo()
    assert b"train --folders" in run("sort", own_model, stdin=about("Bills", 99), status=1).stderr


def test_what_it_filed_itself_is_no_evidence_until_it_is_read(tree, own_model, tmp_path):
    SpamFilter(own_model).train(folders=tree)
    stamped = run("filter", own_model, "--sort", stdin=about("Work/Città", 99)).stdout
    (tree / "Work/Città/cur").mkdir()
    for flags, added in (("", 0), ("S", 1)):
        (tree / f"Work/Città/cur/1.host:2,{flags}").write_bytes(stamped)
        assert SpamFilter(own_model).train(folders=tree).filed == added


def test_filter_names_the_folder_of_sure_ham_only(tree, own_model):
    SpamFilter(own_model).train(folders=tree)
    forged = b"X-SpamSVM-Folder: ../x\nx-spamsvm-maildir: ..\n"

    def header(raw, *options):
        output = run("filter", own_model, *options, stdin=forged + raw).stdout
        assert output.endswith(raw)
        parsed = message_from_bytes(output, policy=policy.default)
        return parsed.get_all("X-SpamSVM-Folder"), parsed.get_all("X-SpamSVM-Maildir")

    assert header(about("Work/Città", 99), "--sort") == (["Work/Città"], [".Work.Citt&AOA-"])
    assert header(about("Bills", 99)) == header(sample("spam", 900), "--sort") == (None, None)
    (own_model / "folders.bin").write_bytes(b"junk")
    assert header(about("Bills", 99), "--sort") == (None, None)
    run("train", own_model, "--folders", tree)
    assert guess(own_model, about("Bills", 99)) == "Bills"


@pytest.mark.parametrize(
    ("folder", "name"), [("R&D", ".R&-D"), (".", ".&AC4-"), ("a/../b\n", ".a.&AC4ALg-.b&AAo-")]
)
def test_no_maildir_name_leads_elsewhere(folder, name):
    assert as_maildir_name(folder) == name


def test_the_folders_survive_a_backup_and_a_newer_sorter_is_left_alone(tree, own_model, tmp_path):
    SpamFilter(own_model).train(folders=tree)
    run("backup", own_model, tmp_path / "kept")
    run("restore", tmp_path / "again", tmp_path / "kept")
    assert guess(tmp_path / "again", about("Bills", 99)) == "Bills"
    header, arrays = model_file.read(own_model / "folders.bin")
    model_file.write(own_model / "folders.bin", header | {"terms_version": 99}, arrays)
    for command in ("sort", "train"):
        assert b"newer release" in run(command, own_model, stdin=b"\n.", status=1).stderr


def test_explain_and_evaluate_cover_folders(tree, own_model, tmp_path):
    write_folder(tree / "<i>More bills", [about("Bills", n) for n in range(100, 130)])
    SpamFilter(own_model).train(folders=tree)
    sorting = SpamFilter(own_model).explain(about("Work/Lab", 99))["sorting"]
    assert sorting["folder"] == "Work/Lab" and set(sorting["terms"][:3]) < {
        *TOPICS["Work/Lab"].split()
    }
    done = run("evaluate", own_model, "--format=json", "--report", tmp_path / "r.html")
    worst = json.loads(done.stdout)["sorting"]["confused"][0]
    assert {worst["folder"], worst["guess"]} == {"Bills", "<i>More bills"}
    assert "<td>&lt;i&gt;More bills</td>" in (tmp_path / "r.html").read_text()


def test_the_terms_and_their_ids_are_pinned():
    names = {}
    raw = message("Pay pay!\n", subject="Re: Fwd: Big bill", sender="Ada <ada@example.org>")
    ids = array("I", terms_of(Message(raw), names))
    assert sorted(names[term].decode() for term in ids) == [
        *("big", "bill", "from: ada@example.org", "from: example.org", "pay", "pay"),
        *("subject: big", "subject: big bill", "subject: bill", "to: bo@example.org"),
    ]
    assert sum(ids) == 16613549
