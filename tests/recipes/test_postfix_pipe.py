"""Postfix hands mail to a script, which hands it back stamped."""

import pytest
from recipes.systems import JO, KIM, holds, inbox_of, install, mail_in, recorded_message
from server.harness import wait_until
from support import require_program, run, sample

from recipes.postfix import running_postfix
from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500) + b".\nAfter a lone dot.\n"


@pytest.fixture
def postfix(root):
    require_program("spamc")
    install("postfix-pipe/spamsvm-postfix", root, "usr/local/bin")
    with running_postfix(root, "postfix-pipe") as postfix:
        yield postfix


def test_each_recipient_is_judged_by_their_own_filter_with_the_return_path(root, server, postfix):
    run("learn", root / "var/lib/spamsvm", "--user", KIM, "ham", stdin=SPAM)
    kims = postfix.deliver(SPAM, to=[KIM, JO])
    assert b"X-SpamSVM: ham" in kims and kims.count(b"Return-Path:") == 1
    assert b"X-SpamSVM: spam" in mail_in(inbox_of(root, JO))[0]
    assert b"Return-Path: <sam@example.org>" in recorded_message(root, JO)


def test_mail_is_stamped_once_and_keeps_its_sender(server, postfix):
    spam, ham = postfix.deliver(SPAM, '"a $(x); y"@example.org'), postfix.deliver(HAM, "")
    assert holds(postfix.inbox, SPAM, HAM)
    assert spam.count(b"X-SpamSVM: spam") == ham.count(b"X-SpamSVM: ham") == 1
    assert spam.startswith(b'Return-Path: <"a $(x); y"@example.org>\n')
    assert ham.startswith(b"Return-Path: <>\n")


def test_no_mail_is_lost_to_a_damaged_model_or_a_stopped_server(root, server, postfix):
    (root / "var/lib/spamsvm" / MODEL).write_bytes(b"junk")
    assert b"X-Spam-Flag: YES" in postfix.deliver(SPAM)
    server.stop()
    assert b"X-Spam" not in postfix.deliver(HAM)
    assert holds(postfix.inbox, SPAM, HAM)


def test_mail_waits_in_the_queue_while_the_client_is_missing(root, server, postfix):
    script = root / "usr/local/bin/spamsvm-postfix"
    script.write_text(script.read_text().replace("/usr/bin/spamc", "/absent/spamc"))
    postfix.send(HAM)
    wait_until(lambda: "status=deferred (temporary failure" in postfix.log)
    install("postfix-pipe/spamsvm-postfix", root, "usr/local/bin")
    postfix.control("postqueue", "-f")
    wait_until(lambda: holds(postfix.inbox, HAM))
