import email
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from support import as_mbox, counts, message, prose, results, run, sample, write_folder

from spamsvm import SpamFilter
from spamsvm.mail.message import Message
from spamsvm.model.model import Model

SPAM = sample("spam", 900)


def judged(model, raw):
    return SpamFilter(model).classify(raw)[0]


def test_a_correction_is_quick_moves_look_alikes_and_survives_a_refit(own_model):
    run("learn", own_model, "ham", stdin=SPAM)
    assert Model(own_model).summary.quick_updates == 1
    assert judged(own_model, SPAM).verdict == "ham"
    assert judged(own_model, SPAM + b"one more line\n").score < 0
    assert judged(own_model, sample("spam", 901)).verdict == "spam"
    run("train", own_model)
    assert judged(own_model, SPAM).verdict == "ham"


def test_a_correction_outweighs_near_duplicates(own_model):
    campaign = [message(prose("spam", 900), seed=1000 + n) for n in range(12)]
    SpamFilter(own_model).train(spam=campaign)
    SpamFilter(own_model).learn("ham", campaign[0])
    assert judged(own_model, campaign[0]).verdict == "ham"
    SpamFilter(own_model).train()
    assert judged(own_model, campaign[0]).verdict == "ham"


def test_a_correction_holds_for_the_copy_that_was_taught(own_model):
    listed = [b"List-Id: <offers.example.net>\n" + sample("spam", 500 + n) for n in range(30)]
    SpamFilter(own_model).train(spam=listed)
    copy = b"List-Id: <offers.example.net>\n" + sample("spam", 1)
    SpamFilter(own_model).learn("ham", copy)
    assert counts(own_model) == (121, 149) and judged(own_model, copy).score < -0.8


def test_quick_updates_agree_with_a_full_fit(own_model):
    spam_filter = SpamFilter(own_model)
    for n in range(50):
        label = ("ham", "spam")[n % 2]
        spam_filter.learn(label, message(prose(label, 500 + n) + prose(label, n).upper()[::-1]))
    assert Model(own_model).summary.quick_updates == 50
    probes = [sample(label, 900 + n) for n in range(20) for label in ("ham", "spam")]
    quick = [result.score for result in spam_filter.classify(probes)]
    spam_filter.train()
    assert quick == pytest.approx([r.score for r in spam_filter.classify(probes)], abs=0.1)


def test_starting_from_nothing(tmp_path):
    assert b"add ham" in run("learn", tmp_path / "m", "spam", stdin=SPAM).stdout.replace(
        b"\n", b" "
    )
    assert b"0 ham and 1 spam" in run("filter", tmp_path / "m", stdin=SPAM).stdout
    run("learn", tmp_path / "m", "ham", stdin=sample("ham", 1))
    assert judged(tmp_path / "m", SPAM).verdict == "spam"


@pytest.mark.parametrize(
    ("steps", "label"),
    [
        ("train:ham learn:spam train:ham", "spam"),
        ("learn:spam train:ham train:ham", "spam"),
        ("train:ham learn:spam train:spam train:ham", "ham"),
        ("learn:spam train:spam train:ham", "ham"),
        ("learn:spam learn:ham", "ham"),
        ("train:ham forget train:ham train:spam", None),
        ("train:ham forget learn:spam train:ham", "spam"),
    ],
)
def test_whose_label_wins(own_model, steps, label):
    spam_filter = SpamFilter(own_model)
    for action, _, given in (step.partition(":") for step in steps.split()):
        if action == "train":
            spam_filter.train(**{given: SPAM})
        elif action == "learn":
            spam_filter.learn(given, email.message_from_bytes(SPAM))
        else:
            spam_filter.forget(SPAM)
    assert counts(own_model) == (120 + (label == "ham"), 120 + (label == "spam"))


def test_stdin_is_one_message_unless_it_is_called_an_mbox(own_model):
    two = as_mbox([sample("spam", 900), sample("spam", 901)])
    assert b"--mbox" in run("learn", own_model, "spam", stdin=two).stderr
    assert counts(own_model) == (120, 121)
    assert run("learn", own_model, "spam", "--mbox", stdin=two).stderr == b""
    assert counts(own_model) == (120, 123)
    assert b"empty" in run("learn", own_model, "spam", status=1).stderr


def test_an_empty_file_is_not_learned(own_model, tmp_path):
    (tmp_path / "failed-export.eml").touch()
    run("learn", own_model, "spam", tmp_path / "failed-export.eml", status=1)
    assert counts(own_model) == (120, 120)


def test_one_message_of_an_mbox_can_be_named(own_model, tmp_path):
    (tmp_path / "in").write_bytes(as_mbox([sample("spam", 901), SPAM]))
    run("learn", own_model, "ham", results(own_model, tmp_path / "in")[1]["source"])
    assert [row["verdict"] for row in results(own_model, tmp_path / "in")] == ["spam", "ham"]
    assert b"no message 3" in run("learn", own_model, "ham", f"{tmp_path}/in:3", status=1).stderr


def test_forget_leaves_no_trace(own_model):
    before = judged(own_model, SPAM).score
    run("learn", own_model, "ham", write_folder(own_model.parent / "secret-place", [SPAM]))
    with closing(sqlite3.connect(own_model / "samples.sqlite")) as store:
        (packed,) = store.execute("SELECT zlib FROM messages ORDER BY number DESC").fetchone()
    assert zlib.decompress(packed) == Message(SPAM).data
    traces = [b"secret-place", packed[-60:]]
    assert all(trace in (own_model / "samples.sqlite").read_bytes() for trace in traces)
    run("forget", own_model, "--id", judged(own_model, SPAM).id)
    assert judged(own_model, SPAM).score == before
    assert not any(t in path.read_bytes() for t in traces for path in own_model.iterdir())


def test_forget_goes_by_arrival_and_not_by_the_senders_date(own_model):
    old = b"Received: by a.example; Tue, 1 May 2018 10:00:00 +0000\n" + sample("spam", 900)
    backdated = b"Date: Tue, 1 May 2018 10:00:00 +0000\n" + sample("spam", 901)
    SpamFilter(own_model).learn("spam", [old, backdated])
    assert b"Forgot 1." in run("forget", own_model, "--before", "2020-01-01").stdout
    assert b"had not been learned" in run("forget", own_model, stdin=old).stdout


def test_exported_samples_train_the_same_model(model, tmp_path):
    run("export", model, tmp_path / "out")
    SpamFilter(tmp_path / "copy").train(tmp_path / "out/ham", tmp_path / "out/spam")
    assert judged(tmp_path / "copy", SPAM) == judged(model, SPAM)
    assert b"not empty" in run("export", model, tmp_path / "out", status=1).stderr


def test_a_copy_of_the_model_file_scores_but_is_not_taught(model, tmp_path):
    shutil.copy(model / "model.bin", tmp_path)
    assert b"not its samples" in run("learn", tmp_path, "ham", stdin=SPAM, status=1).stderr
    assert judged(tmp_path, SPAM) == judged(model, SPAM)
    assert counts(tmp_path) == (120, 120)
