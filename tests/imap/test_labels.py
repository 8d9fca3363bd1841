"""Accounts that show one message in several folders, as Gmail's and Proton's do."""

import base64
import random
from datetime import datetime, timedelta

import pytest
from imap.owner import HAM, SEEN, SPAM, delivered
from imap.proxy import Proxy
from imap.servers import wait_until
from support import PLAIN, message, prose, sample

from spamsvm.imap.state import database
from spamsvm.imap.state.files import state_path
from spamsvm.imap.sync.downloads import DAILY_BYTES
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message

ALL = "Alles"


def show_in(kim, folders, raw, flags=()):
    when = datetime.now() - timedelta(seconds=random.Random(raw).randrange(60, 9999))
    for folder in folders:
        kim.add(folder, [raw], flags, when)


def photo(seed):
    picture = base64.encodebytes(random.Random(seed).randbytes(300_000)).decode()
    body = f"--b\n{PLAIN}\n{prose('ham', seed)}--b\nContent-Type: image/jpeg\n"
    body += f"Content-Transfer-Encoding: base64\n\n{picture}--b--\n"
    return message(body, "Content-Type: multipart/mixed; boundary=b\n", seed=seed)


def test_archived_mail_counts_as_in_the_inbox_and_nothing_else_in_all_mail_does(kim):
    kim.configure(exclude="Lists")
    show_in(kim, [ALL], delivered("ham", 200), SEEN)
    show_in(kim, [ALL], delivered("ham", 201))
    for number, folder in enumerate(("Weg", "Drafts", "Lists", "Trash", "Quarantine"), 210):
        show_in(kim, [ALL, folder], delivered("ham", number), SEEN)
    kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM, 200}

    show_in(kim, ["INBOX", ALL], delivered("ham", 202))
    kim.sync()
    kim.flag(ALL, 202, "\\Seen")
    kim.erase("INBOX", 202)
    kim.sync()
    assert kim.labels().keys() == {*HAM, *SPAM, 200, 202} and not kim.labels("correction")


def test_spam_and_not_spam_on_archived_mail_are_corrections(kim):
    show_in(kim, [ALL], delivered("ham", 200), SEEN)
    show_in(kim, ["Junk"], delivered("spam", 201))
    kim.sync()
    kim.move(200, ALL, "Junk")
    kim.move(201, "Junk", ALL)
    kim.sync()
    assert kim.labels("correction") == {200: "spam", 201: "ham"}


def test_a_label_from_a_rule_vouches_for_nothing_and_rescues_nothing(kim):
    for folder in ("Shop", ALL):
        kim.add(folder, [])
    kim.sync()
    show_in(kim, ["INBOX", "Shop", ALL], delivered("spam", 200))
    show_in(kim, ["Shop", ALL], delivered("spam", 201), SEEN)
    kim.sync()
    assert kim.later("Junk") == [200] and "ham" not in map(kim.labels().get, (200, 201))
    kim.erase(ALL, 200)
    kim.erase("Junk", 200)
    kim.sync()
    assert "ham" not in map(kim.labels().get, (200, 201)) and not kim.labels("correction")


def test_a_label_that_watch_sees_late_is_still_the_rules(kim):
    kim.add("Shop", [])
    with kim.watching():
        show_in(kim, ["Shop", "INBOX"], delivered("spam", 200))
        wait_until(lambda: kim.later("Junk") == [200] and kim.actions())
    kim.sync()
    kim.erase("Junk", 200)
    kim.sync()
    assert kim.labels().get(200) != "ham"


@pytest.mark.parametrize("kim", ["view"], indirect=True)
def test_a_view_that_shows_junk_and_trash_too(kim):
    assert kim.labels() == dict.fromkeys(HAM, "ham") | dict.fromkeys(SPAM, "spam")
    for number in (200, 201):
        show_in(kim, ["INBOX"], delivered("spam", number))
    kim.sync()
    kim.move(200, "Junk", "Trash")
    kim.move(201, "Junk", "INBOX")
    kim.sync()
    assert kim.labels("correction") == {201: "ham"} and 201 in kim.numbers("Views.Everything")


def test_a_long_message_is_downloaded_once(kim, proxy):
    for number in (200, 201):
        show_in(kim, ["INBOX", "Family", ALL], photo(number))
    kim.sync()
    kim.flag("INBOX", 200, "\\Seen")
    kim.add("Photos", [])
    kim.copy(200, "INBOX", "Photos")
    kim.move(201, "INBOX", "Junk")
    kim.sync()
    assert 2 * len(photo(200)) < proxy.received < 2.3 * len(photo(200))
    assert [kim.labels()[number] for number in (200, 201)] == ["ham", "spam"]
    assert kim.id_of(200) == identity(Message(photo(200)))


def test_old_mail_waits_for_the_next_day_but_new_mail_does_not(kim):
    with database.opened(state_path(str(kim.model), "home")) as state:
        state.count_today({"downloaded": DAILY_BYTES})
        state.commit()
    kim.add(ALL, [sample("ham", 200)], SEEN)
    kim.deliver("spam", 201)
    with Proxy(kim.server) as proxy:
        kim.configure(port=proxy.port)
        proxy.rewrite = lambda line: line.replace(b" IDLE", b" IDLE X-GM-EXT-1")
        assert "tomorrow" in kim.sync()
        assert kim.later("Junk") == [201] and 200 not in kim.labels()
        with database.opened(state_path(str(kim.model), "home")) as state:
            state.set_fact("today", state.fact("today").replace('["2', '["1'))
            state.commit()
        kim.sync()
    assert 200 in kim.labels()
