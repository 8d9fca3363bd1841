"""What the owner of an account meant, and how other commands overrule it."""

from datetime import datetime, timedelta

import pytest
from imap.owner import HAM, SEEN, SPAM, delivered
from imap.servers import wait_until
from support import message, prose, run, sample, write_mail

from spamsvm.imap import status

AS_FILLED = dict.fromkeys(HAM, "ham") | dict.fromkeys(SPAM, "spam")


def written_to(address, number):
    raw = message(prose("ham", number), seed=number, sender="kim@example.org")
    return raw.replace(b"bo@example.org", address.encode())


def test_a_second_delivery_to_junk_overturns_nothing(kim):
    kim.add("INBOX", [delivered("spam", 200)], ["\\Answered"])
    kim.add("Work", [delivered("spam", 201)], when=datetime(2020, 1, 1))
    kim.add("Junk", [delivered("spam", 202)])
    kim.sync()
    kim.move(202, "Junk", "INBOX")
    kim.sync()
    kim.add("Junk", [delivered("spam", number, via="other") for number in (200, 201, 202)])
    kim.sync()
    assert [kim.labels()[number] for number in (200, 201, 202)] == ["ham"] * 3


def test_emptying_junk_rescues_nothing(kim):
    for alias in ("kim", "info"):
        kim.add("INBOX", [delivered("spam", 200, to=alias)])
        kim.sync()
    assert kim.later("Junk") == [200, 200]
    kim.add("INBOX", [delivered("spam", 200)], when=datetime(2020, 1, 1))  # the very same bytes
    kim.sync()
    kim.move_all("Junk", "Trash")
    kim.add("INBOX", [delivered("spam", 200, to="sales")])
    kim.sync()
    assert not kim.labels("correction") and kim.later("Junk") == [200]


@pytest.mark.parametrize(
    ("source", "target", "answer"),
    [("Junk", "Misc", "confirm"), ("Junk", "INBOX", "dismiss"), ("INBOX", "Junk", "confirm")],
)
def test_a_sweep_waits_for_an_answer(kim, source, target, answer):
    kim.move_all(source, target)
    assert "imap confirm" in kim.sync(status=1)
    assert "imap confirm" in kim.sync() and "imap confirm" in kim.run("status")
    (held,) = status.held(str(kim.model))
    assert held.messages == 40 and kim.labels() == AS_FILLED
    assert "nothing is held" in kim.run(answer, "00", status=1)
    kim.run(answer, held.id)
    assert kim.status()["held"] == []
    assert "imap confirm" not in kim.sync() + kim.sync()
    label = "spam" if target == "Junk" else "ham"
    expected = dict.fromkeys(AS_FILLED, label) if answer == "confirm" else AS_FILLED
    assert kim.labels() == expected and kim.numbers(source) == []


def test_a_sweep_that_is_moved_back_was_nothing(kim):
    kim.move_all("Junk", "Misc")
    kim.sync(status=1)
    kim.move_all("Misc", "Junk")
    kim.sync()
    assert kim.status()["held"] == [] and not kim.labels("correction")


def test_a_sweep_in_pieces_is_held_before_it_has_taken_most(kim):
    for start in (0, 15):
        for number in SPAM[start : start + 15]:
            kim.move(number, "Junk", "INBOX")
        kim.sync(status=int(start > 0))
    assert len(kim.labels("correction")) == 15


@pytest.mark.parametrize("answer", ["confirm", "dismiss"])
def test_a_folder_that_looks_like_junk_is_held_from_the_first_pass(new_owner, answer):
    kim = new_owner().fill()
    kim.add("Grr", [sample("spam", number) for number in range(200, 210)], SEEN)
    kim.add("Work", [sample("ham", number) for number in range(300, 310)])
    assert "Grr looks like spam" in kim.sync(status=1)
    assert kim.labels().keys() == {*HAM, *SPAM, *range(300, 310)}
    kim.run(answer, status.held(str(kim.model))[0].id)
    kim.sync()
    assert kim.labels().get(200) == {"confirm": "ham", "dismiss": None}[answer]


def test_a_correction_outlives_its_folder(kim):
    kim.add("News", [sample("ham", 200), sample("ham", 201)], SEEN)
    kim.sync()
    kim.move_all("News", "Junk")
    kim.client.select_folder("INBOX")
    kim.client.delete_folder("News")
    kim.sync()
    assert kim.labels("correction") == {200: "spam", 201: "spam"}


def test_an_account_is_learned_again_after_restore_undo_and_fresh(kim, tmp_path):
    other = write_mail(
        tmp_path, 3, lambda label, number: sample(label, number + 100 * (label == "spam"))
    )
    run("train", kim.model, "--fresh", "--yes", *other)
    kim.sync()
    assert kim.labels() == AS_FILLED
    run("backup", kim.model, tmp_path / "backup")
    kim.add("Weg", [written_to("clinic@example.com", 300)])
    kim.deliver("ham", 200, flags=SEEN)
    kim.sync()
    run("undo", kim.model)
    assert 200 not in kim.labels()
    kim.move(100, "Junk", "INBOX")
    kim.sync()
    taught = AS_FILLED | {100: "ham", 200: "ham"}
    assert kim.labels() == taught
    run("restore", kim.model, tmp_path / "backup")
    assert kim.labels() != taught
    kim.sync()
    assert kim.labels() == taught and kim.labels("correction") == {100: "ham"}
    kim.add("INBOX", [delivered("spam", 201, sender="clinic@example.com")])
    assert "you wrote to its sender" in kim.sync()


def test_an_undone_correction_returns_only_with_another_move(kim):
    kim.deliver("ham", 200)
    kim.sync()
    kim.move(200, "INBOX", "Junk")
    kim.move(1, "INBOX", "Junk")
    kim.sync()
    run("undo", kim.model)
    kim.sync()
    kim.sync()
    assert kim.labels() == AS_FILLED
    for way in (("Junk", "INBOX"), ("INBOX", "Junk")):
        kim.move(200, *way)
        kim.sync()
    assert kim.labels("correction") == {200: "spam"}


def test_a_forgotten_message_leaves_no_byte(kim):
    kim.add("INBOX", [delivered("ham", 200, subject="zebra", sender="okapi@example.com")], SEEN)
    kim.sync()
    run("forget", kim.model, kim.id_of(200))
    kim.sync("--judge-inbox")
    assert 200 not in kim.labels() and 200 not in dict(kim.actions())
    for path in filter(lambda it: it.is_file(), kim.model.rglob("*")):
        assert b"zebra" not in path.read_bytes() and b"okapi" not in path.read_bytes(), path


@pytest.mark.parametrize("kim", ["dovecot", "old"], indirect=True)
def test_a_requested_move_is_made_and_teaches_nothing(kim):
    model = str(kim.model)
    kim.add("Work", [sample("ham", 200)], ["\\Flagged"])
    kim.sync()
    rescued, junked, before = kim.id_of(100), kim.id_of(200), kim.labels()
    assert status.request_move(model, [rescued, "1-unknown"], "ham") == {rescued}
    kim.sync()
    assert kim.numbers("INBOX") == [*HAM, 100]
    with kim.watching():
        status.request_move(model, [junked], "spam")
        wait_until(lambda: kim.later("Junk") == [200] and not kim.numbers("Work"), 20)
    kim.sync("--judge-inbox")
    assert kim.numbers("INBOX") == [*HAM, 100] and kim.labels() == before


def test_learn_by_id_moves_the_message(kim):
    run("learn", kim.model, "ham", kim.id_of(100))
    assert "Moved as you asked: 1" in kim.sync() and kim.numbers("INBOX") == [*HAM, 100]


def test_mail_that_a_rule_filed_counts_as_in_the_inbox(kim):
    kim.add("Lists", [delivered("ham", 200), delivered("spam", 201)], SEEN)
    kim.add("Lists", [delivered("ham", 202)])
    kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM, 200} and kim.numbers("Lists") == [200, 201, 202]


def test_unread_mail_of_a_regular_sender_is_learned(kim):
    for day in range(3):
        assert kim.labels() == AS_FILLED
        raws = [delivered("ham", 200 + day, sender="news@example.com"), delivered("ham", 300 + day)]
        kim.add("INBOX", raws, when=datetime.now() - timedelta(days=3 - day))
        kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM, 200, 201, 202}


def test_someone_you_wrote_to_stays_in_the_inbox(kim):
    kim.add("Maybe", [])
    kim.configure(unsure="Maybe")
    kim.add("Weg", [written_to("clinic@example.com", 300), written_to("kim@example.org", 301)])
    kim.add("INBOX", [delivered("spam", 200, sender="clinic@example.com")])
    kim.add("INBOX", [delivered("spam", 201, sender="kim@example.org")])
    kim.sync()
    assert kim.later("INBOX") == [200] and kim.later("Junk") == [201]


def test_good_mail_that_the_provider_junked_is_listed_and_not_learned(new_owner):
    kim = new_owner().fill()
    kim.add("Weg", [written_to("clinic@example.com", 300)])
    kim.add("Junk", [delivered("spam", 200, sender="clinic@example.com")])
    kim.sync()
    kim.add("Junk", [sample("ham", 201), sample("spam", 202)])
    kim.add("Junk", [sample("ham", 203)], SEEN)
    kim.sync()
    assert kim.actions() == [(200, "probably wanted"), (201, "probably wanted")]
    assert kim.labels() == AS_FILLED | {202: "spam"} and not kim.later("INBOX")
    assert kim.status()["probably_wanted"] == 2


def test_the_setting_rescue_moves_it_to_the_inbox_once(kim):
    kim.configure(rescue=True)
    kim.add("Junk", [sample("ham", 200)])
    kim.sync()
    assert kim.later("INBOX") == [200] and kim.labels() == AS_FILLED
    kim.move(200, "INBOX", "Junk")
    kim.sync()
    assert kim.later("Junk") == [200] and kim.labels("correction") == {200: "spam"}
