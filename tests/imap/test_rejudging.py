"""A correction or a rule also deals with the mail that is already there."""

from datetime import datetime, timedelta

import pytest
from imap.owner import SEEN, delivered
from support import message, prose, run

from spamsvm import SpamFilter


def copy(number):
    text = prose("ham", 300) + prose("any", "pitch", 20)[::-1] + f"\nref {number}\n"
    return message(text, seed=number, sender=f"desk{number}@example.net")


def test_junking_one_copy_clears_the_untouched_others_and_undo_brings_them_back(kim):
    kim.add("Trash", [copy(200)])
    kim.sync()
    kim.move(200, "Trash", "INBOX")
    kim.add("INBOX", [*map(copy, range(201, 206)), delivered("ham", 210)])
    kim.sync()
    kim.flag("INBOX", 201, "\\Flagged")
    kim.flag("INBOX", 202, "\\Seen")
    kim.move(203, "INBOX", "Junk")
    for _ in range(2):
        kim.sync()
        assert kim.later("Junk") == [203, 204, 205]
    assert (204, "moved to Junk after your correction") in kim.actions()
    assert kim.labels().keys() & {204, 205} == set()

    run("undo", kim.model)
    assert kim.labels().keys() & {201, 202, 203} == {201, 202}  # what came later stays
    for _ in range(2):
        kim.sync()
        assert kim.later("Junk") == [203]


def test_mail_from_before_the_first_pass_goes_only_if_the_correction_bears_on_it(new_owner):
    kim = new_owner().fill()
    kim.add("INBOX", [copy(200), copy(201), delivered("spam", 210)])
    kim.add("INBOX", [copy(202)], when=datetime.now() - timedelta(days=60))
    kim.sync()
    kim.move(200, "INBOX", "Junk")
    kim.sync()
    assert kim.later("Junk") == [200, 201]


@pytest.mark.parametrize("kim", ["dovecot", "old"], indirect=True)
def test_rules_move_mail_to_junk_once_and_back_once(kim):
    kim.add("INBOX", [delivered("ham", n, sender="news@shop.example") for n in (200, 201)])
    kim.add("INBOX", [delivered("ham", 202, sender="news@shop.example")], SEEN)
    kim.sync()
    for rule, junked in (("block", [200, 201]), ("allow", []), ("block", [])):
        run(f"senders {rule}", kim.model, "news@shop.example")
        kim.sync()
        assert kim.later("Junk") == junked


def test_allowing_brings_back_only_what_the_filter_junked(kim):
    kim.add("INBOX", [delivered("spam", n, sender="news@shop.example") for n in (200, 201)])
    kim.add("Junk", [delivered("spam", 202, sender="news@shop.example")])
    kim.sync()
    assert kim.labels()[200] == "spam"
    kim.flag("Junk", 201, "\\Seen")
    run("senders allow", kim.model, "news@shop.example")
    kim.sync()
    assert kim.later("INBOX") == [200] and 200 not in kim.labels()
    run("undo", kim.model)
    kim.sync()
    assert kim.later("INBOX") == []


def test_status_says_what_the_filter_can_do(kim):
    assert "would help most" in " ".join(kim.run("status").split())


@pytest.mark.parametrize("lifting", [["undo"], ["senders remove", "news@shop.example"]])
def test_lifting_a_block_brings_back_what_it_junked_and_leaves_no_lesson(kim, lifting):
    run("senders block", kim.model, "news@shop.example")
    kim.add("INBOX", [delivered("ham", n, sender="news@shop.example") for n in (200, 201)])
    kim.sync()
    assert kim.later("Junk") == [200, 201]
    run(lifting[0], kim.model, *lifting[1:])
    kim.sync()
    assert kim.later("INBOX") == [200, 201] and not kim.labels().keys() & {200, 201}


def test_undoing_a_rescue_and_then_the_junking_leaves_the_copies_where_they_began(kim):
    kim.add("INBOX", list(map(copy, (200, 201))))
    kim.sync()
    for source, target in (("INBOX", "Junk"), ("Junk", "INBOX")):
        kim.move(200, source, target)
        kim.sync()
    for junked in ([201], []):
        run("undo", kim.model)
        kim.sync()
        assert kim.later("Junk") == junked and 201 not in kim.labels()


def test_a_restore_moves_nothing_to_and_fro(kim, tmp_path):
    kim.add("INBOX", list(map(copy, (200, 201))))
    kim.sync()
    run("backup", kim.model, tmp_path / "backup")
    kim.move(200, "INBOX", "Junk")
    kim.sync()
    run("restore", kim.model, tmp_path / "backup")
    for _ in range(2):
        kim.sync()
        assert kim.later("Junk") == [200, 201]


def test_mail_that_was_read_and_marked_unread_again_stays(kim):
    kim.add("INBOX", [delivered("ham", 200, sender="news@shop.example")], SEEN)
    kim.sync()
    kim.client.remove_flags([kim.look("INBOX", 200)[0]], ["\\Seen"])
    run("senders block", kim.model, "news@shop.example")
    kim.sync()
    assert kim.later("INBOX") == [200]


@pytest.mark.parametrize("passes", [True, False])
@pytest.mark.parametrize("lessons", ["spam", "spam ham", "ham spam", "spam spam"])
def test_undo_returns_a_taught_message_to_its_folder(kim, lessons, passes):
    kim.add("Work", [])
    kim.add("INBOX", [delivered("ham", 200)])
    kim.sync()
    kim.move(200, "INBOX", "Work")
    kim.sync()
    steps = [("learn", label, kim.id_of(200)) for label in lessons.split()]
    for command, *words in steps + [("undo",)] * len(set(lessons.split())):
        run(command, kim.model, *words)
        if passes:
            kim.sync()
    kim.sync()
    assert kim.later("Work") == [200] and kim.labels()[200] == "ham"


def test_a_message_that_undo_has_returned_goes_on_teaching(kim):
    kim.add("INBOX", [delivered("ham", 200)])
    kim.sync()
    run("learn", kim.model, "spam", kim.id_of(200, "history"))
    kim.sync()
    SpamFilter(kim.model).undo()
    kim.sync()
    kim.flag("INBOX", 200, "\\Answered")
    kim.sync()
    assert dict(kim.listing("samples"))[200]["evidence"] == "answered"


def test_a_lesson_on_mail_that_a_block_moved_does_not_strand_it(kim):
    kim.add("INBOX", [delivered("ham", 200, sender="news@shop.example")])
    kim.sync()
    lesson = "learn", "spam", kim.id_of(200, "history")
    for command, *words in ("senders block", "news@shop.example"), lesson, ("undo",), ("undo",):
        run(command, kim.model, *words)
        kim.sync()
    assert kim.later("INBOX") == [200]


def test_filing_a_message_after_a_rescue_outlasts_the_undo_of_that(kim):
    kim.add("Work", [])
    kim.add("INBOX", [delivered("spam", 200)])
    kim.sync()
    run("learn", kim.model, "ham", kim.id_of(200))
    kim.sync()
    kim.move(200, "INBOX", "Work")
    kim.sync()
    run("undo", kim.model)
    kim.sync()
    assert kim.later("Work") == [200] and kim.labels()[200] == "ham"


@pytest.mark.parametrize(
    ("steps", "home"),
    [
        ("spam, pass, undo, spam, pass, undo", "INBOX"),
        ("block, pass, ham, pass, undo, undo", "INBOX"),
        ("Junk, ham", "INBOX"),
        ("Work, spam", "Junk"),
        ("Junk, pass, ham, pass, Work, pass, undo", "Work"),
        ("Work, pass, ham, pass, spam, pass, undo", "Work"),
    ],
)
def test_the_last_word_decides_where_a_message_lies(kim, steps, home):
    kim.add("Work", [])
    kim.add("INBOX", [delivered("ham", 200, sender="news@shop.example")])
    kim.sync()
    identity, folders = kim.id_of(200, "history"), ("INBOX", "Junk", "Work")
    for step in (*steps.split(", "), "pass", "pass"):
        if step == "pass":
            kim.sync()
        elif step in folders:
            kim.move(200, next(filter(kim.later, folders)), step)
        elif step in ("spam", "ham"):
            run("learn", kim.model, step, identity)
        elif step == "block":
            run("senders block", kim.model, "news@shop.example")
        else:
            run("undo", kim.model)
    assert list(filter(kim.later, folders)) == [home]
    assert (kim.labels().get(200) == "spam") == (home == "Junk")


def test_reading_what_a_block_moved_teaches_nothing(kim):
    kim.add("INBOX", [delivered("ham", 200, sender="news@shop.example")])
    kim.sync()
    run("senders block", kim.model, "news@shop.example")
    kim.sync()
    kim.flag("Junk", 200, "\\Seen")
    kim.sync()
    assert 200 not in kim.labels()


def test_undo_brings_back_a_copy_that_came_after_the_mistake(kim):
    kim.add("INBOX", [copy(200)])
    kim.sync()
    run("learn", kim.model, "spam", kim.id_of(200, "history"))
    kim.add("INBOX", [copy(201), delivered("spam", 202)])
    kim.sync()
    assert kim.later("Junk") == [200, 201, 202]
    run("undo", kim.model)
    kim.sync()
    assert kim.later("Junk") == [202] and kim.labels().keys() & {200, 201, 202} == {202}
