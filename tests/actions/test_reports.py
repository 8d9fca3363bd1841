"""Spam that someone forwards as an attachment."""

import base64
import json

import pytest
from support import counts, listed, message, prose, results, run, sample, write_folder

from spamsvm import SpamFilter

COLLEAGUE = "lee@example.com"


def missed(number):
    text = prose("ham", 300 + number) + f"zorblat{number} quindle\n"
    return message(text, seed=300 + number, sender=f"deals@shop{number}.example.net")


def as_message(raw):
    return b"Content-Type: message/rfc822\n\n" + raw


def as_file(raw):
    head = b'Content-Type: application/octet-stream; name="junk.eml"\n'
    return head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(raw)


def report(*originals, attach=as_message, note="It got through.", kind="mixed"):
    parts = [b"\n" + note.encode(), *map(attach, originals)]
    body = b"".join(b"--b\n%s\n" % part for part in parts) + b"--b--\n"
    return message(body, f"Content-Type: multipart/{kind}; boundary=b\n", sender=COLLEAGUE)


def verdicts(model, *raws):
    return [result.verdict for result in SpamFilter(model).classify(list(raws))]


@pytest.mark.parametrize("attach", [as_message, as_file])
def test_the_attached_messages_are_taught_and_the_cover_is_pinned(own_model, attach):
    cover = report(missed(0), missed(1), attach=attach)
    said = run("learn spam", own_model, stdin=cover).stdout
    assert b"2 new" in said
    assert b"attached" in said
    assert verdicts(own_model, missed(0), missed(1), cover) == ["spam"] * 3
    run("train", own_model)
    assert verdicts(own_model, missed(0), missed(1), cover) == ["spam"] * 3


def test_nothing_is_learned_of_the_reporter(own_model, tmp_path):
    reports = write_folder(tmp_path / "reports", [report(missed(n)) for n in range(4)])
    run("learn spam", own_model, reports)
    run("train", own_model, "--spam", reports)
    letter = message(prose("ham", 700), sender=COLLEAGUE)
    explained = json.loads(run("explain", own_model, "--format=json", stdin=letter).stdout)
    assert explained["verdict"] == "ham"
    assert not any(it["contribution"] for it in explained["features"] if COLLEAGUE in it["name"])
    assert listed("senders list", own_model) == []


def test_a_report_can_be_taught_whole_and_taken_back(own_model):
    run("learn spam", own_model, stdin=report(missed(0), missed(1)))
    run("undo", own_model)
    assert counts(own_model) == (120, 120)
    run("learn spam", own_model, "--whole", stdin=report(missed(0), missed(1)))
    assert counts(own_model) == (120, 121)


def test_attached_good_mail_is_relabelled_only_on_request(own_model):
    cover = report(sample("ham", 5))
    assert b"known as good mail" in run("learn spam", own_model, stdin=cover).stderr
    assert verdicts(own_model, sample("ham", 5)) == ["ham"]
    run("learn spam", own_model, "--attached", stdin=cover)
    assert verdicts(own_model, sample("ham", 5)) == ["spam"]


@pytest.mark.parametrize(
    "how", [{"note": prose("spam", 800)}, {"kind": "report; report-type=delivery-status"}]
)
def test_a_pitch_or_a_bounce_that_carries_a_message_is_no_report(own_model, how):
    assert b"attached" not in run("learn spam", own_model, stdin=report(missed(0), **how)).stdout
    assert counts(own_model) == (120, 121)


def test_the_attached_messages_are_judged_and_can_be_named(model, tmp_path):
    folder = write_folder(tmp_path, [report(sample("spam", 800), sample("ham", 800)), missed(0)])
    rows = results(model, "--attached", folder)
    assert [row["verdict"] for row in rows] == ["spam", "ham"]
    assert results(model, rows[1]["source"]) == rows[1:]
    explained = listed("explain", model, "--attached", folder / "0.eml")
    assert [it["score"] for it in explained] == pytest.approx([row["score"] for row in rows])
    assert b"no message" in run("explain", model, "--attached", folder / "1.eml", status=1).stderr
