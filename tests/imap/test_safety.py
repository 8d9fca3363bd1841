import subprocess
from datetime import datetime

import pytest
from imap.owner import HAM, SPAM
from imap.proxy import Proxy
from imap.servers import wait_until
from support import message, sample

from spamsvm.model.directory import LOCK

BODY = b"BODY.PEEK[]"
CUTS = {
    "old": [(b"UID COPY", None), (b"UID COPY", 0), (b"UID EXPUNGE", None), (b"UID EXPUNGE", 3)],
    "dovecot": [(b"AUTHENTICATE", 0), (b"UID MOVE", None)],
    "cyrus": [(b"UID MOVE", 20)],
}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("kim", "cuts"), CUTS.items(), ids=CUTS, indirect=["kim"])
def test_a_cut_connection_loses_and_doubles_nothing(kim, proxy, cuts):
    kim.deliver("ham", 200, flags=["\\Deleted"])
    spam = []
    for number, cut in enumerate(cuts, 300):
        kim.deliver("spam", number, number)  # twins, so that neither passes for the other's copy
        spam += [number, number]
        proxy.cut(*cut)
        assert "password" not in kim.sync(status=1) and proxy.has_cut
        proxy.mend()
        kim.sync()
        assert (kim.later("INBOX"), kim.later("Junk")) == ([200], spam), cut
    assert kim.actions() == [(number, "moved to Junk") for number in spam]
    assert not kim.labels("correction")


@pytest.mark.parametrize("kim", ["old"], indirect=True)
def test_the_original_is_kept_if_its_copy_has_gone(kim, proxy):
    kim.deliver("spam", 200)
    proxy.cut(b"UID EXPUNGE")
    kim.sync(status=1)
    kim.move(200, "Junk", "Trash")
    proxy.mend()
    kim.sync()
    assert kim.look("INBOX", 200)[1] == set() and not kim.later("Junk")


def test_a_dry_run_changes_nothing_and_an_idle_pass_fetches_nothing(kim, proxy):
    kim.sync()
    assert b"STATUS" in proxy.commands and b"FETCH" not in proxy.commands
    kim.add("INBOX", [sample("spam", 200).replace(b"note", b"=?utf-8?q?a=1B[2Jb?=")])
    kim.move(1, "INBOX", "Junk")
    before = files_in(kim.model)
    output = kim.sync("--dry-run")
    assert "would be moved to Junk" in output and "\x1b" not in output
    assert files_in(kim.model) == before
    assert b"EXAMINE" in proxy.commands and b"SELECT" not in proxy.commands


def test_a_first_pass_that_was_cut_goes_on(new_owner):
    kim = new_owner().fill()
    kim.deliver("spam", 200)
    with Proxy(kim.server) as proxy:
        kim.configure(port=proxy.port)
        proxy.cut(BODY, 5000)
        kim.sync(status=1)
        proxy.mend()
        kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM} and kim.later("INBOX") == [200]


def renumber(kim, *folders):
    """Dovecot gives the mail new UIDs, under another UIDVALIDITY."""
    kim.client.logout()
    for number, folder in enumerate(folders, 7):
        for pattern in ("dovecot-uidlist", "dovecot.index*"):
            for path in (kim.maildir / f".{folder}".removesuffix("INBOX")).glob(pattern):
                path.unlink()
        update = ["mailbox", "update", "-u", kim.user, "--uid-validity", str(number), folder]
        subprocess.run(["doveadm", "-c", kim.server.root / "conf", *update], check=True)
    kim.log_in()


def test_new_uids_lose_no_new_mail_and_no_move(kim):
    kim.add("INBOX", [sample("spam", 200)], when=datetime(2020, 1, 1))
    kim.add("INBOX", [sample("spam", 201)], ["\\Flagged"], when=datetime(2020, 1, 2))
    kim.sync()
    kim.client.remove_flags([kim.look("INBOX", 201)[0]], ["\\Flagged"])
    kim.add("INBOX", [sample("spam", 202)], when=datetime(2020, 1, 3))
    kim.move(200, "Junk", "INBOX")
    renumber(kim, "INBOX", "Junk")
    kim.sync()
    assert kim.labels("correction") == {200: "ham"}
    assert kim.later("INBOX") == [200, 201] and kim.later("Junk") == [202]
    assert kim.numbers("INBOX")[:40] == HAM


def test_the_mail_of_another_mailbox_is_not_new(kim, new_owner):
    other = new_owner()
    other.add("INBOX", [sample("spam", 200)], when=datetime(2020, 1, 1))
    other.add("Junk", [])
    kim.configure(user=other.user)
    kim.sync()
    assert other.numbers("INBOX") == [200] and not kim.labels("correction")


@pytest.mark.parametrize("kim", ["small"], indirect=True)
def test_a_full_account_is_named_and_the_move_is_made_later(kim):
    kim.deliver("spam", 200, 201)
    kim.deliver("ham", 202, 203, flags=["\\Seen"])
    assert "the account is full" in kim.sync(status=1)
    assert kim.later("INBOX") == [200, 201, 202, 203] and 202 in kim.labels()
    kim.flag("INBOX", 203, "\\Deleted")
    kim.client.expunge()
    kim.sync()
    assert kim.later("Junk") == [200, 201] and not kim.labels("correction")


def test_a_missing_folder_and_a_bad_message_are_named(kim):
    kim.deliver("spam", 200, 201, 202)
    kim.add("INBOX", [message(b"\xff" * 99, "Content-Type: multipart/x; boundary=\n", seed=203)])
    kim.client.select_folder("INBOX")
    (bad,) = (it for it in kim.maildir.glob("cur/*") if b"<m201@" in it.read_bytes())
    bad.chmod(0)
    kim.configure(junk="Müll", sort=["Nowhere"])
    output = kim.sync(status=1)
    assert all(it in output for it in ("no folder Müll", "Nowhere", "UID 42 in INBOX"))
    bad.chmod(0o600)
    kim.add("Müll", [])
    kim.configure(junk="Müll")
    kim.sync()
    assert kim.later("Müll")[:3] == [200, 201, 202]


def test_a_server_that_cannot_move_safely_is_refused(new_owner):
    assert "neither MOVE nor UIDPLUS" in new_owner("unsafe").sync(status=1)


def test_watch_serves_two_accounts_alone_and_reconnects(kim, new_owner):
    other = new_owner("cyrus").fill()
    other.configure("work")
    kim.config.write_text(kim.config.read_text() + other.config.read_text())
    with kim.watching(accounts=2) as process:
        assert "already running" in kim.sync(status=1)
        assert "already running" in other.sync(status=1)  # with another model
        wait_until(lambda: not (kim.model / LOCK).exists())  # watching does not lock the model
        other.deliver("spam", 200)
        kick = ["doveadm", "-c", kim.server.root / "conf", "kick", kim.user]
        subprocess.run(kick, check=True, capture_output=True)
        kim.log_in_again()
        kim.deliver("spam", 201)
        wait_until(lambda: kim.later("Junk") == [201] and other.later("Junk") == [200])
        kim.move(201, "Junk", "INBOX")
        wait_until(lambda: kim.labels("correction") == {201: "ham"})
        process.terminate()
        assert process.wait(30) == 0


@pytest.mark.parametrize("kim", ["old"], indirect=True)
def test_watch_polls_a_server_without_idle(kim):
    with kim.watching():
        kim.deliver("spam", 200)
        wait_until(lambda: not kim.later("INBOX"))
    assert kim.later("Junk") == [200]
