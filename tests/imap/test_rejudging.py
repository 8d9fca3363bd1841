"""A correction or a rule also deals with the mail that is already there."""

from datetime import datetime, timedelta

import pytest
from imap.owner import SEEN, delivered
from support import message, prose, run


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
