"""Sieve at delivery, and learning from what a user moves over IMAP."""

import imaplib
import shutil
import smtplib
import subprocess

import pytest
from recipes.systems import (
    RECIPES,
    free_port,
    holds,
    install,
    is_open,
    sent_by,
    start_as_systemd_would,
)
from server.harness import counts, wait_until
from support import require_program, sample

from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500)

# Dovecot has no way to send mail here: it neither relays nor bounces.
CONFIGURATION = """\
base_dir = {root}/run/dovecot
state_dir = {root}/run/dovecot-state
log_path = {root}/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
sendmail_path = /bin/false
postmaster_address = postmaster@example.org
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid=nobody gid=mail home={root}/home
}}
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp}
  }}
}}
!include {root}/etc/dovecot/conf.d/*.conf
"""


class Dovecot:
    def __init__(self, root):
        self.inbox, self.junk = root / "home/Maildir", root / "home/Maildir/.Junk"
        self.imap_port, self.lmtp_port = free_port(), free_port()

    def deliver(self, raw):
        with smtplib.LMTP("127.0.0.1", self.lmtp_port, "example.org") as client:
            client.sendmail("sam@example.org", "kim@example.org", raw.replace(b"\n", b"\r\n"))

    def move_all(self, source, target):
        with imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=60) as client:
            client.login("kim@example.org", "secret")
            client.create(target)
            client.select(source)
            assert client.uid("MOVE", "1:*", target)[0] == "OK"


@pytest.fixture
def dovecot(root):
    program, compiler = require_program("dovecot"), require_program("sievec")
    require_program("spamc")
    dovecot, path = Dovecot(root), root / "dovecot.conf"
    path.write_text(CONFIGURATION.format(root=root, imap=dovecot.imap_port, lmtp=dovecot.lmtp_port))
    for recipe in (RECIPES / "dovecot").iterdir():
        folder = "conf.d" if recipe.suffix == ".conf" else "spamsvm"
        install(f"dovecot/{recipe.name}", root, f"etc/dovecot/{folder}")
    subprocess.run([compiler, "-c", path, root / "etc/dovecot/spamsvm"], check=True)
    (root / "home").mkdir()
    shutil.chown(root / "home", "nobody")
    with subprocess.Popen([program, "-F", "-c", path]) as process:
        try:
            wait_until(lambda: is_open(dovecot.imap_port) and is_open(dovecot.lmtp_port))
            yield dovecot
        finally:
            process.terminate()
            print((root / "dovecot.log").read_text())


def new_kind_of_spam(number):
    return (
        b"From: sam@example.org\nTo: kim@example.org\nSubject: Seminar in your garden\n"
        b"Message-ID: <offer%d@example.org>\n\n"
        b"Our gazebo seminar comes to your garden this weekend, with dinner and a review of\n"
        b"the finest gazebos. The agenda is enclosed. Only %d gazebos are left.\n"
    ) % (number, number)


def test_the_next_spam_like_one_moved_to_junk_lands_in_junk(server, dovecot):
    first, second = new_kind_of_spam(1), new_kind_of_spam(2)
    dovecot.deliver(first)
    assert holds(dovecot.inbox, first)
    dovecot.move_all("INBOX", "Junk")
    dovecot.deliver(second)
    dovecot.deliver(HAM)
    assert holds(dovecot.junk, first, second) and holds(dovecot.inbox, HAM)


def test_leaving_junk_teaches_ham_unless_it_is_for_the_trash(root, server, dovecot):
    model = root / "var/lib/spamsvm"
    ham, spam = counts(model)
    dovecot.deliver(SPAM)
    dovecot.move_all("Junk", "Trash")
    assert counts(model) == (ham, spam)
    dovecot.deliver(SPAM)
    dovecot.move_all("Junk", "INBOX")
    assert counts(model) == (ham + 1, spam)
    dovecot.deliver(SPAM)
    assert holds(dovecot.inbox, SPAM, SPAM)


def test_a_sender_can_be_allowed_or_blocked(server, dovecot):
    allowed, blocked = sent_by(b"A <friend@example.org>", SPAM), sent_by(b"pest@example.org", HAM)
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
