import shutil
from datetime import datetime
from pathlib import Path

import pytest
from imap.owner import HAM, SEEN, SPAM, doubtful
from support import message, prose, run, sample

from spamsvm.decision.filter import Filter
from spamsvm.store.samples import read_samples

on_every_server = pytest.mark.parametrize("kim", ["dovecot", "old", "cyrus"], indirect=True)


def test_the_first_pass_learns_by_role_and_evidence_and_moves_nothing(new_owner):
    kim = new_owner().fill("Schräg")
    kim.deliver("spam", 200)
    kim.deliver("ham", 201, flags=["\\Flagged"])
    folders = [
        "Città vecchia",
        "Schräg",
        "Korb",
        "Alles",
        "Weg",
        "Drafts",
        "Lists.old",
        "Work.Spam",
    ]
    for number, folder in enumerate(folders, 300):
        kim.add(folder, [sample("spam" if folder == "Schräg" else "ham", number)])
    kim.configure(exclude="lists/*")
    assert "Would learn 42 ham and 41 spam" in kim.sync("--dry-run")
    assert not kim.model.exists()
    assert "wanted: 1." in kim.sync()
    expected = dict.fromkeys([*HAM, 201, 300], "ham") | dict.fromkeys([*SPAM, 301], "spam")
    assert kim.labels() == expected and kim.later("INBOX") == [200, 201]

    assert "would be moved to Schräg" in kim.sync("--judge-inbox", "--dry-run")
    kim.sync("--judge-inbox")
    assert kim.later("Schräg") == [200, 301] and kim.numbers("INBOX") == [*HAM, 201]


@on_every_server
def test_spam_is_moved_whole_and_moves_teach(kim):
    kim.deliver("spam", 200, flags=["\\Deleted"])
    kim.deliver("spam", 201, 202, 203, 203)
    kim.deliver("ham", 204)
    kim.add("Junk", [sample("spam", 205)])  # by the provider
    kim.sync()
    assert kim.later("INBOX") == [200, 204] and kim.later("Junk") == [201, 202, 203, 203, 205]
    assert kim.look("Junk", 201)[1:] == (set(), sample("spam", 201))
    assert kim.look("INBOX", 204)[1:] == (set(), sample("ham", 204))
    assert (201, "moved to Junk") in kim.actions()
    assert kim.labels().keys() == {*HAM, *SPAM, 201, 202, 203, 205}  # they are plainly spam

    odd = "Più in là & oltre" + ' "{1}\\' * (not kim.server.prefix)  # Cyrus allows less
    kim.add(odd, [])
    kim.move(201, "Junk", "INBOX")
    kim.move(202, "Junk", "Trash")
    kim.move(204, "INBOX", "Junk")
    kim.move(205, "Junk", odd)
    kim.sync()
    kim.sync("--judge-inbox")
    assert kim.labels("correction") == {201: "ham", 204: "spam", 205: "ham"}
    assert kim.later("INBOX") == [200, 201] and kim.later("Trash") == [202]


@pytest.mark.parametrize("kim", ["old"], indirect=True)
def test_a_copy_is_a_move_once_the_original_is_marked_deleted(kim):
    kim.copy(100, "Junk", "INBOX")
    kim.add("INBOX", [sample("spam", 101)], when=datetime(2020, 1, 1))  # delivered once more
    kim.sync()
    assert kim.numbers("INBOX") == [*HAM, 100] and not kim.labels("correction")
    kim.flag("Junk", 100, "\\Deleted")
    kim.sync()
    assert kim.labels("correction") == {100: "ham"}


def test_moves_of_mail_that_was_never_read_are_followed(new_owner):
    kim = new_owner()
    kim.add("Junk", [sample("spam", 200)], when=datetime(2020, 1, 1))
    kim.add("Trash", [sample("spam", 201)], when=datetime(2020, 1, 2))
    kim.add("INBOX", [sample("ham", 202)], SEEN, when=datetime(2020, 1, 3))
    kim.fill().configure(limit=39)
    kim.sync()
    assert kim.labels().keys() == {*HAM[1:], *SPAM[1:]}
    kim.move(200, "Junk", "INBOX")
    kim.move(201, "Trash", "INBOX")
    kim.move(202, "INBOX", "Junk")
    kim.configure(limit=41)
    kim.sync()
    assert kim.later("INBOX") == [200, 201] and {0, 100} <= kim.labels().keys()


def test_ham_is_learned_on_evidence_and_unsure_mail_is_marked_or_filed(kim):
    run("train", kim.model, "--spam-cutoff", "0.6", "--ham-cutoff", "0.6")
    kim.add("INBOX", [b"X-SpamSVM: ham; score=-2\n" + doubtful(200)], SEEN)
    kim.deliver("ham", 201, 202)
    kim.sync()
    assert kim.look("INBOX", 200)[1] == {"\\Seen", "$Unsure"}
    kim.flag("INBOX", 201, "\\Seen")
    kim.add("Forse sì", [])
    kim.configure(unsure="Forse sì")
    kim.add("INBOX", [doubtful(203)], SEEN)
    kim.sync()
    assert kim.later("Forse sì") == [203] and kim.labels().keys() == {*HAM, *SPAM, 201}
    kim.flag("INBOX", 200, "\\Answered")
    kim.move(203, "Forse sì", "INBOX")
    kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM, 200, 201, 203} and not kim.later("Forse sì")


@pytest.mark.parametrize("kim", ["cyrus"], indirect=True)
def test_replies_and_flagged_mail_stay(kim):
    kim.add("Sent Items", [sample("ham", 300)], SEEN)
    reply = message(
        prose("spam", 1), "References: <x@example.org>\n <m300@example.org>\n", seed=200
    )
    stranger = message(prose("spam", 2), "In-Reply-To: <m5@example.org>\n", seed=201)
    kim.add("INBOX", [reply, stranger])
    kim.deliver("spam", 202, flags=["\\Flagged"])
    assert "it answers mail that you sent" in kim.sync()
    assert kim.later("INBOX") == [200, 202] and 300 not in kim.labels()


def test_only_a_move_brings_back_a_forgotten_message(kim):
    ids = [row["id"] for number, row in kim.listing("samples") if number in (1, 2)]
    run("forget", kim.model, *ids)
    kim.add("Work", [])
    kim.move(1, "INBOX", "Work")
    kim.move(2, "INBOX", "Junk")
    kim.sync()
    labels = kim.labels()
    assert 1 not in labels and labels[2] == "spam"


def test_renaming_junk_corrects_nothing(kim):
    kim.client.rename_folder("Junk", "Old stuff")
    kim.add("Junk", [])
    assert "Old stuff looks like spam" in kim.sync(status=1)
    assert kim.labels() == dict.fromkeys(HAM, "ham") | dict.fromkeys(SPAM, "spam")


def about(topic, number):
    body = prose("ham", number, 30) + f"{topic} {topic}s {topic}ing\n" * 3
    return message(body, seed=number, subject=topic, sender=f"{topic}@example.org")


def test_new_ham_is_sorted_into_the_listed_folders(new_owner):
    kim = new_owner("cyrus").fill()
    for start, folder, topic in ((300, "Work.Città", "lab"), (400, "Choir", "sing")):
        kim.add(folder, [about(topic, number) for number in range(start, start + 30)])
    kim.add("INBOX", [about("lab", 200)])
    kim.configure(sort=["Work/*"])
    kim.sync()
    kim.add("INBOX", [about("lab", 201), about("lab", 202), about("sing", 203)])
    kim.sync()
    assert kim.later("INBOX") == [200, 203] and kim.later("Work.Città")[:2] == [201, 202]
    assert (201, "moved to Work/Città") in kim.actions() and 201 not in kim.labels()

    kim.move(201, "Work.Città", "Choir")
    kim.move(202, "Work.Città", "INBOX")
    kim.sync()
    assert kim.later("INBOX") == [200, 202, 203]
    with read_samples(str(kim.model)) as store:
        (identity,) = (row["id"] for number, row in kim.listing("samples") if number == 201)
        assert store.filing_of(store.find(identity).number).folder == "Choir"


def test_an_impostor_is_junked_and_marked_with_no_spam_learned(new_owner):
    def letter(number, domain):
        return message(prose("ham", number), seed=number, sender=f"Dana Whitfield <d@{domain}>")

    kim = new_owner()
    kim.add("INBOX", [letter(n, "brightwater-legal.example") for n in HAM], SEEN)
    kim.add("Junk", [])
    kim.sync()
    kim.add("INBOX", [letter(200, "brightvvater-legal.example"), sample("ham", 201)])
    kim.sync()
    assert kim.later("INBOX") == [201] and kim.look("Junk", 200)[1] == {"$Phishing"}


def test_the_first_pass_after_an_upgrade_makes_the_address_book(new_owner):
    kim = new_owner()
    shutil.copytree(Path(__file__).parent.parent / "actions/stored/3-linear", kim.model)
    kim.add("Junk", [])
    assert Filter(str(kim.model)).address_book.is_old
    kim.sync()
    assert not Filter(str(kim.model)).address_book.is_old
