"""`samples`, `undo`, dry runs, and the questions before a sweeping change."""

import csv
import io
import json
import os
import pickle
import pty
import subprocess

import pytest
from support import SPAMSVM, counts, message, prose, results, run, sample, write_folder

from spamsvm import SpamFilter

SPAM = sample("spam", 900)


def state(model):
    spam_filter = SpamFilter(model)
    samples = [(each.id, each.label, each.origin, each.source) for each in spam_filter.samples()]
    return sorted(samples), spam_filter.info()["settings"]


def swapped(model):
    return ["--ham", model.parent / "spam", "--spam", model.parent / "ham"]


def on_a_terminal(answer, *arguments):
    """Returns the exit status, and what the terminal showed."""
    controller, terminal = pty.openpty()
    os.write(controller, answer)
    status = subprocess.run([SPAMSVM, *arguments], stdin=terminal, stderr=terminal).returncode
    shown = os.read(controller, 1 << 16)
    os.close(controller)
    os.close(terminal)
    return status, shown


def test_twelve_steps_of_every_kind_are_taken_back_in_turn(own_model):
    spam_filter, other_route = SpamFilter(own_model), b"Received: by x.example\n" + sample("ham", 1)
    steps = [
        lambda: spam_filter.learn("ham", SPAM),
        lambda: spam_filter.learn("spam", SPAM),
        lambda: spam_filter.learn("spam", other_route),
        lambda: spam_filter.train(spam=sample("ham", 2)),
        lambda: spam_filter.train(tokenizer="whitespace"),
        *(lambda n=n: spam_filter.train(ham=sample("ham", 500 + n)) for n in range(6)),
        lambda: spam_filter.train(sample("ham", 7), sample("spam", 7), fresh=True, yes=True),
    ]
    first_score, states = spam_filter.classify(SPAM)[0].score, []
    for step in steps:
        states.append(state(own_model))
        step()
        spam_filter.train(ham=sample("ham", 7))  # changes nothing, and so is no step
    for expected in reversed(states):
        spam_filter.undo()
        assert state(own_model) == expected
    assert spam_filter.classify(SPAM)[0].score == first_score
    assert spam_filter.undo().removed == 240
    assert b"nothing to undo" in run("undo", own_model, status=1).stderr


def test_what_was_forgotten_stays_forgotten_through_undo(own_model):
    secret = sample("ham", 1)
    run("learn", own_model, "spam", stdin=b"Received: by x.example\n" + secret)
    assert b"spamsvm learn" in run("forget", own_model, stdin=secret).stdout
    assert b"/ham/1.eml" not in (own_model / "samples.sqlite").read_bytes()
    run("undo", own_model)
    assert counts(own_model) == (119, 120)
    run("learn", own_model, "ham", stdin=secret)
    run("undo", own_model)
    assert SpamFilter(own_model).train(ham=secret).skipped == {"forgotten messages": 1}


def test_a_dry_run_changes_no_byte_and_creates_nothing(model, own_model, tmp_path):
    before = {path: path.read_bytes() for path in own_model.iterdir()}
    done = run("train", own_model, *swapped(model), "--dry-run")
    assert b"relabel 240" in done.stdout and b"swapped" in done.stderr
    assert b"Would forget 240" in run("forget", own_model, "--all", "--dry-run").stdout
    assert b"removed: 240" in run("undo", own_model, "--dry-run").stdout
    assert {path: path.read_bytes() for path in own_model.iterdir()} == before
    assert b"add 120 ham" in run("train", tmp_path / "new", *swapped(model), "--dry-run").stdout
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("answer", "extra", "goes_ahead"),
    [(b"n\n", [], False), (b"\n", [], False), (b"Y\n", [], True), (b"", ["--yes"], True)],
)
def test_a_sweeping_change_asks_on_a_terminal(model, own_model, answer, extra, goes_ahead):
    status, shown = on_a_terminal(answer, "train", "--model", own_model, *swapped(model), *extra)
    assert (status == 0, b"spamsvm undo" in shown) == (goes_ahead, goes_ahead)
    assert (results(own_model, stdin=SPAM)[0]["verdict"] == "ham") == goes_ahead
    _, shown = on_a_terminal(answer, "forget", "--model", own_model, "--all", *extra)
    assert (b"Go ahead?" in shown) == (not extra)
    assert counts(own_model) == ((0, 0) if goes_ahead else (120, 120))


def test_a_few_moves_are_not_questioned(own_model, tmp_path):
    moved = write_folder(tmp_path / "junk", [sample("ham", n) for n in range(20)])
    assert run("train", own_model, "--spam", moved).stderr == b""


def test_one_file_under_both_labels_is_not_to_be_deleted(own_model, tmp_path):
    path = write_folder(tmp_path / "in", [SPAM]) / "0.eml"
    warning = run("train", own_model, "--ham", path, "--spam", path).stderr
    assert b"name it under one" in warning and b"delete" not in warning


def test_samples_are_listed_filtered_and_named_by_any_unique_prefix(own_model):
    run("learn", own_model, "ham", stdin=message(prose("spam", 900), subject="=1+1 Grüße"))
    found = run("samples", own_model, "--format", "csv", "--match", "GRÜSSE", "--since", "1h")
    (row,) = csv.DictReader(io.StringIO(found.stdout.decode()))
    assert (row["label"], row["origin"], row["subject"]) == ("ham", "correction", "'=1+1 Grüße")
    assert (
        run("samples", own_model, "--label", "spam", "--format", "json").stdout.count(b"\n") == 120
    )
    assert run("samples", own_model, "--since", "2999-01-01").stdout == b""
    assert row["id"][:12].encode() in run("samples", own_model).stdout

    why = json.loads(run("explain", own_model, row["id"][:8], "--format", "json").stdout)
    assert (why["verdict"], why["subject"]) == ("ham", "=1+1 Grüße")
    assert b"1 relabelled" in run("learn", own_model, "spam", row["id"][2:10]).stdout
    assert b"give more of it" in run("forget", own_model, row["id"][:3], status=1).stderr
    assert b"Forgot 0." in run("forget", own_model, "--id", "").stdout
    assert b"Forgot 1." in run("forget", own_model, row["id"][:9]).stdout
    assert b"no kept message" in run("explain", own_model, row["id"], status=1).stderr


def test_the_python_interface_says_what_the_commands_say(own_model):
    spam_filter = SpamFilter(own_model)
    done = spam_filter.train(spam=[SPAM, SPAM])
    assert (done.added, done.skipped, done.spam) == ({"spam": 1}, {"duplicates": 1}, 121)
    for name, result in (
        ("explain", spam_filter.explain(SPAM)),
        ("evaluate", spam_filter.evaluate()),
    ):
        assert result == json.loads(run(name, own_model, "--format", "json", stdin=SPAM).stdout)
    assert pickle.loads(pickle.dumps(spam_filter)).classify(SPAM) == spam_filter.classify(SPAM)
