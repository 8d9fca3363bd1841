"""The milter behind Postfix, alone and with Dovecot."""

import os
import re
import signal
import smtplib

import pytest
from recipes.systems import (
    JO,
    KIM,
    holds,
    inbox_of,
    mail_in,
    new_kind_of_spam,
    relocated,
    start_as_systemd_would,
)
from server.harness import wait_until
from support import results, run, sample, write_folder

from recipes.dovecot import running_dovecot
from recipes.postfix import running_postfix
from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500) + b".\nAfter a lone dot.\n"
FORGED = b"X-Spam-Flag: NO\nx-spam-flag : YES\nX-SpamSVM: ham;\n score=-9\nX-Spam-Level: *\n"


@pytest.fixture
def postfix(root):
    with running_postfix(root, "postfix") as postfix:
        yield postfix


def verdict_lines(raw):
    return re.findall(rb"(?im)^X-Spam.*", raw)


def score_in(raw):
    return float(re.search(rb"X-SpamSVM: \w+; score=(\S+);", raw)[1])


def test_it_stamps_as_filter_does_and_removes_forged_verdicts(model, server, postfix):
    def without_numbers(raw):
        return [re.sub(rb"-?[\d.]+|\*+", b"", line).strip() for line in verdict_lines(raw)]

    for raw in (SPAM, HAM):
        delivered = postfix.deliver(FORGED + raw)
        filtered = run("filter", model, stdin=delivered).stdout
        assert without_numbers(delivered) == without_numbers(filtered)
        assert b"score=-9" not in delivered
    assert holds(postfix.inbox, SPAM, HAM)


def test_what_users_submit_is_not_stamped(server, postfix):
    assert not verdict_lines(postfix.deliver(SPAM, port=postfix.submission_port))


def test_it_rejects_on_request_what_is_spam_for_every_recipient(root, postfix):
    run("learn", root / "var/lib/spamsvm", "--user", KIM, "ham", stdin=SPAM)
    server = start_as_systemd_would(root, "--reject-score", "0.5")
    try:
        with pytest.raises(smtplib.SMTPDataError, match="looks like spam"):
            postfix.send(SPAM, to=[JO])
        postfix.deliver(SPAM, to=[JO, KIM])
        postfix.deliver(HAM, to=[JO])
    finally:
        server.stop()
    assert holds(inbox_of(root, JO), SPAM, HAM) and holds(postfix.inbox, SPAM)


def test_no_mail_is_lost_to_a_damaged_model_or_a_hung_or_stopped_server(root, server):
    impatient = re.sub(r"timeout=\d+s", "timeout=2s", relocated("postfix/main.cf", root))
    with running_postfix(root, "postfix", impatient) as postfix:
        (root / "var/lib/spamsvm" / MODEL).write_bytes(b"junk")
        assert b"X-Spam-Flag: YES" in postfix.deliver(SPAM)
        os.kill(server.process.pid, signal.SIGSTOP)
        try:
            assert not verdict_lines(postfix.deliver(SPAM))
        finally:
            server.process.kill()
        server.stop()
        assert not verdict_lines(postfix.deliver(HAM))
    assert holds(postfix.inbox, SPAM, SPAM, HAM)


def test_a_message_scores_about_the_same_as_once_delivered(root, postfix, tmp_path):
    senders = {"ham": "ada@lab.example.org", "spam": "bounce-77@offers.example.org"}
    for number in range(30):
        for label, sender in senders.items():
            postfix.send(sample(label, number), sender)
    wait_until(lambda: len(mail_in(postfix.inbox)) == 60)
    model, arguments = root / "var/lib/spamsvm", ["--fresh", "--yes"]
    for label, sender in senders.items():
        mail = [raw for raw in mail_in(postfix.inbox) if sender.encode() in raw]
        arguments += [f"--{label}", write_folder(tmp_path / label, mail)]
    run("train", model, *arguments)
    server = start_as_systemd_would(root)
    try:
        for label, sender in senders.items():
            raw = sample(label, 500)
            delivered = postfix.deliver(raw, sender)
            later, bare = (results(model, stdin=each)[0]["score"] for each in (delivered, raw))
            print(label, score_in(delivered), later, bare)
            assert abs(score_in(delivered) - later) < min(0.05, abs(bare - later) / 2)
    finally:
        server.stop()


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_two_users_get_different_verdicts_after_one_moved_its_like_to_junk(root, server, version):
    first, second, third = map(new_kind_of_spam, range(3))
    with running_dovecot(root, version) as dovecot:
        to_dovecot = f"virtual_transport = lmtp:inet:127.0.0.1:{dovecot.lmtp_port}\n"
        with running_postfix(root, "postfix", to_dovecot) as postfix:
            postfix.deliver(first, to=[KIM, JO])
            dovecot.move_all("INBOX", "Junk")
            dovecot.wait_for_lessons()
            for user in (KIM, JO):
                postfix.deliver(second, to=[user])
            shared = postfix.deliver(third, to=[KIM, JO])
    assert holds(dovecot.junk, first, second, third) and holds(dovecot.inbox)
    assert holds(inbox_of(root, JO), first, second, third)
    assert re.findall(rb"X-SpamSVM: (\w+)", shared) == [b"spam"]
    assert re.search(f"MILTER spam .* user={KIM} ", server.log)
