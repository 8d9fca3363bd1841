import json

import pytest
from support import as_mbox, message, prose, results, run, sample, write_mail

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


@pytest.mark.parametrize("settings", ["", "--kernel rbf"])
def test_it_leads_with_the_message_and_plain_reasons(own_model, settings):
    run("train", own_model, *settings.split())
    text = run("explain", own_model, stdin=sample("spam", 900)).stdout.decode()
    head, why, resembling = text.split("\n\n")
    assert head.startswith("From:    ada@example.org\nSubject: note\nVerdict: spam")
    assert 3 <= why.count("\n  - ") <= 5 and "your spam" in why.split("\n  - ")[1].replace(
        "\n   ", ""
    )
    assert resembling.count("  spam  ada@example.org") == 5 and "bias" not in text


def test_a_fact_that_a_person_can_check_is_named(tmp_path):
    def linking(label, number):
        site = "example.org" if label == "ham" else f"elsewhere{number}.example"
        return message(prose("ham", f"{label}{number}") + f"http://{site}/\n", seed=number)

    run("train", tmp_path / "m", *write_mail(tmp_path, 40, linking))
    reasons = explained(tmp_path / "m", linking("spam", 900))["reasons"]
    assert reasons[0] == "its links go to another site than the sender's"


def test_json_lists_features_that_the_model_never_saw(model):
    features = {each["name"]: each["contribution"] for each in explained(model, SPAM)["features"]}
    assert features["never"] == features["before"] == 0
