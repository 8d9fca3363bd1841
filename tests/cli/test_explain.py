import json

import pytest
from support import as_mbox, message, prose, results, run, sample

SPAM = message(prose("spam", 900) + "never seen before", subject="\x1b[2J")


def explained(model, raw):
    return json.loads(run("explain", model, "--format", "json", stdin=raw).stdout)


def total(rows):
    return sum(row["contribution"] for row in rows)


@pytest.mark.parametrize("settings", ["", "--tokenizer whitespace"])
def test_contributions_and_the_bias_add_up_to_the_score(own_model, settings):
    run("train", own_model, *settings.split())
    why = explained(own_model, SPAM)
    assert why["score"] == results(own_model, stdin=SPAM)[0]["score"]
    assert total(why["features"]) + why["bias"] == pytest.approx(why["score"], abs=1e-5)
    assert sum(why["views"].values()) == pytest.approx(total(why["features"]))
    assert why["features"][0]["name"].removeprefix("text: ") in prose("spam", 900)


@pytest.mark.parametrize("settings", ["", "--kernel rbf"])
def test_a_correction_is_the_sample_that_weighs_most(own_model, settings):
    run("train", own_model, *settings.split())
    run("learn", own_model, "ham", stdin=SPAM)
    heaviest = explained(own_model, SPAM + b"again\n")["neighbours"][0]
    assert heaviest["id"] == results(own_model, stdin=SPAM)[0]["id"]
    assert heaviest["label"] == "ham" and heaviest["contribution"] < -0.5


def test_a_kernel_score_is_all_in_the_stored_messages(own_model):
    run("train", own_model, "--kernel", "rbf")
    why = json.loads(run("explain", own_model, "--format=json", "--top=999", stdin=SPAM).stdout)
    assert total(why["neighbours"]) + why["bias"] == pytest.approx(why["score"], abs=1e-5)


def test_the_table_fits_and_carries_no_escape(own_model):
    run("learn", own_model, "spam", stdin=SPAM)
    lines = run("explain", own_model, "--details", stdin=SPAM).stdout.decode().split("\n")
    assert lines[2].startswith("Verdict: spam, with score +") and "Toward spam" in lines
    assert all(line.isprintable() and len(line) <= 80 for line in lines)


def test_a_mailbox_asks_for_one_message(model, tmp_path):
    (tmp_path / "in").write_bytes(as_mbox([sample("ham", 1), sample("ham", 2)]))
    assert b"in:1" in run("explain", model, tmp_path / "in", status=1).stderr
