"""A filter per user, from the command line."""

import json

import pytest
from support import counts, message, prose, results, run, sample, write_folder, write_mail

from spamsvm import SpamFilter
from spamsvm.decision.filter import Filter
from spamsvm.mail.message import Message

KIM = ["--user", "Kim@Example.org"]
HAM, SPAM = sample("ham", 900), sample("spam", 900)


def post(number):
    # The footer is all that the whitespace tokenizer can know the list by.
    footer = "You receive this digest as a member of fork. To leave, write to its owner.\n"
    text = prose("ham", 600 + number, words=30) + footer
    return b"List-Id: <fork.example>\n" + message(text, seed=number, sender="fork@lists.example")


def verdict(model, raw, *user):
    return results(model, *user, stdin=raw)[0]["verdict"]


def listed(command, model, *arguments):
    return list(
        map(json.loads, run(command, model, "--format=json", *arguments).stdout.splitlines())
    )


def test_a_junked_list_goes_for_that_user_alone_and_survives_a_refit(own_model, tmp_path):
    before = (own_model / "model.bin").read_bytes()
    run("learn", own_model, *KIM, "spam", write_folder(tmp_path / "in", map(post, range(20))))
    assert (own_model / "model.bin").read_bytes() == before and counts(own_model) == (120, 120)
    for settings in ([], ["--tokenizer", "whitespace"], ["--reset-settings"]):
        kims = [
            verdict(own_model, raw, "--user", "KIM@example.org") for raw in (post(99), HAM, SPAM)
        ]
        assert kims == ["spam", "ham", "spam"]
        assert verdict(own_model, post(99)) == verdict(own_model, post(99), "--user=sam") != "spam"
        run("train", own_model, *settings)
    assert b"X-Spam-Flag: YES" in run("filter", own_model, *KIM, stdin=post(99)).stdout
    run("check", own_model, *KIM, stdin=post(99), status=0)
    why = json.loads(run("explain", own_model, *KIM, "--format=json", stdin=post(99)).stdout)
    assert why["bias"] + sum(why["views"].values()) == pytest.approx(why["score"], abs=1e-4)


@pytest.mark.parametrize("settings", [[], ["--kernel", "rbf"], ["--spam-cutoff", "9"]])
def test_a_users_correction_holds_even_against_the_sites(own_model, settings):
    run("train", own_model, *settings)
    run("learn", own_model, "spam", stdin=HAM)
    run("learn", own_model, *KIM, "ham", stdin=HAM)
    assert (verdict(own_model, HAM), verdict(own_model, HAM, *KIM)) == ("spam", "ham")


def test_one_slip_on_typical_mail_condemns_no_other(tmp_path):
    def letter(label, number):
        return message(prose(label, "usual", 40) + prose(label, number, 20), seed=number)

    run("train", tmp_path / "m", *write_mail(tmp_path, 60, letter))
    run("learn", tmp_path / "m", *KIM, "spam", stdin=letter("ham", 900))
    assert [verdict(tmp_path / "m", letter("ham", n), *KIM) for n in (900, 901)] == ["spam", "ham"]


def test_the_admin_lists_undoes_adopts_and_erases(own_model):
    for raw in (HAM, post(1)):
        run("learn", own_model, *KIM, "spam", stdin=raw)
    run("learn", own_model, "--user", "sam", "ham", stdin=SPAM)
    assert [(row["user"], row["spam"]) for row in listed("users", own_model)] == [
        ("kim@example.org", 2),
        ("sam", 0),
    ]
    run("undo", own_model, *KIM)
    (lesson,) = listed("samples", own_model, *KIM)
    assert lesson["message_id"] == "<m900@example.org>"
    run("adopt", own_model, *KIM, lesson["id"][:10])
    assert verdict(own_model, HAM) == "spam"
    run("undo", own_model)
    assert (verdict(own_model, HAM), verdict(own_model, HAM, *KIM)) == ("ham", "spam")
    run("forget", own_model, *KIM, "--all")
    assert verdict(own_model, HAM, *KIM) == verdict(own_model, SPAM, "--user=sam") == "ham"
    assert len({path.name[:32] for path in (own_model / "users").iterdir()}) == 1
    assert counts(own_model) == (120, 120)


@pytest.mark.parametrize("name", ["../../outside", "/etc/x", ".", "a\nb", "Ünï"])
def test_users_are_in_backups_and_exports_and_no_name_is_a_path(own_model, tmp_path, name):
    run("learn", own_model, "--user", name, "spam", stdin=HAM)
    run("backup", own_model, tmp_path / "kept")
    run("restore", tmp_path / "again", tmp_path / "kept")
    assert verdict(tmp_path / "again", HAM, "--user", name) == "spam"
    run("export", own_model, tmp_path / "out")
    (home,) = (tmp_path / "out/users").iterdir()
    assert home.name.isalnum() and [path.read_bytes() for path in home.glob("spam/*")] == [HAM]
    assert (home / "name").read_text().strip() == listed("users", own_model)[0]["user"]
    assert not list(tmp_path.parent.glob("**/outside*"))


def test_a_users_correction_outlasts_what_the_site_learns_later(own_model):
    junked = message(prose("ham", 501), seed=501, sender="list@example.com")
    run("learn", own_model, *KIM, "spam", stdin=junked)
    site = SpamFilter(own_model)
    for number in range(600, 606):
        site.learn("ham", message(prose("spam", number), sender=f"new{number}@example.com"))
    (row,) = results(own_model, *KIM, stdin=junked)
    assert (row["verdict"], row["cause"]) == ("spam", "correction")
    assert Filter(str(own_model)).for_user(KIM[1]).model.scores([Message(junked)])[0] < 0.5
