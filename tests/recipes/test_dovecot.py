"""Sieve at delivery, and learning from what a user moves over IMAP."""

import pytest
from recipes.systems import (
    KIM,
    holds,
    mail_in,
    new_kind_of_spam,
    sent_by,
    start_as_systemd_would,
    taught,
)
from support import run, sample

from recipes.dovecot import running_dovecot
from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500)


@pytest.fixture(params=["2.3", "2.4"])
def dovecot(root, request):
    with running_dovecot(root, request.param) as dovecot:
        yield dovecot


def test_the_next_spam_like_one_moved_to_junk_lands_in_junk(server, dovecot):
    first, second = new_kind_of_spam(1), new_kind_of_spam(2)
    dovecot.deliver(first)
    assert holds(dovecot.inbox, first)
    dovecot.move_all("INBOX", "Junk")
    dovecot.wait_for_lessons()
    dovecot.deliver(second)
    dovecot.deliver(HAM)
    assert holds(dovecot.junk, first, second) and holds(dovecot.inbox, HAM)


def test_leaving_junk_teaches_ham_unless_it_is_for_the_trash(root, server, dovecot):
    for trash in ("Trash", '"T&APY-r&APY-lt elemek"', "Papierkorb.Alt", "Zzyzx"):
        dovecot.deliver(SPAM)
        dovecot.move_all("Junk", trash)
    dovecot.wait_for_lessons()
    assert taught(root) == {}
    dovecot.deliver(SPAM)
    dovecot.move_all("Junk", "INBOX")
    dovecot.wait_for_lessons()
    assert taught(root) == {KIM: (1, 0)}
    dovecot.deliver(SPAM)
    assert holds(dovecot.inbox, SPAM, SPAM)


def test_a_sender_can_be_allowed_or_blocked(root, server, dovecot):
    allowed, blocked = sent_by(b"A <friend@example.org>", SPAM), sent_by(b"pest@example.org", HAM)
    run("senders allow", root / "var/lib/spamsvm", "--user", KIM, "friend@example.org")
    run("senders block", root / "var/lib/spamsvm", "--user", KIM, "pest@example.org")
    dovecot.deliver(allowed)
    dovecot.deliver(blocked)
    assert holds(dovecot.inbox, allowed) and holds(dovecot.junk, blocked)


def test_no_mail_is_lost_to_a_damaged_model_or_a_stopped_server(root, server, dovecot):
    (root / "var/lib/spamsvm" / MODEL).write_bytes(b"junk")
    dovecot.deliver(SPAM)
    assert holds(dovecot.junk, SPAM)
    server.stop()
    assert start_as_systemd_would(root).process.wait(60) != 0
    dovecot.deliver(HAM)
    assert holds(dovecot.inbox, HAM)
    dovecot.move_all("INBOX", "Junk")
    assert holds(dovecot.junk, SPAM, HAM)


def test_a_large_move_is_learned_whole_though_the_server_was_down(root, server, dovecot):
    dovecot.deliver(HAM)
    for number in range(99):
        (dovecot.inbox / f"new/{number}").write_bytes(new_kind_of_spam(number))
    server.stop()
    dovecot.move_all("INBOX", "Junk")
    assert len(mail_in(dovecot.junk)) == 100
    restarted = start_as_systemd_would(root)
    try:
        dovecot.wait_for_lessons()
    finally:
        restarted.stop()
    assert taught(root) == {KIM: (0, 100)}


def test_without_a_spool_a_move_teaches_by_the_socket(root, server, dovecot):
    (root / "var/spool/spamsvm").chmod(0o700)
    dovecot.deliver(HAM)
    dovecot.move_all("INBOX", "Junk")
    assert taught(root) == {KIM: (0, 1)}
