import json
import os
import pty
import stat
import subprocess
import termios

import pytest
from support import (
    PLAIN,
    SPAMSVM,
    counts,
    message,
    prose,
    results,
    run,
    sample,
    write_folder,
    write_mail,
)

from spamsvm import SpamFilter

PROBES = [sample("ham", 900), sample("spam", 900)]


def scores(model):
    return [result.score for result in SpamFilter(model).classify(PROBES)]


def verdicts(model):
    return [result.verdict for result in SpamFilter(model).classify(PROBES)]


def test_training_twice_changes_no_byte(tmp_path):
    mail = write_mail(tmp_path, 30)
    assert b"Added 30 ham and 30 spam" in run("train", tmp_path / "m", *mail).stdout
    before = {path: path.read_bytes() for path in (tmp_path / "m").iterdir()}
    again = run("train", tmp_path / "m", *mail)
    assert b"left 60 unchanged" in again.stdout and again.stderr == b""
    assert {path: path.read_bytes() for path in (tmp_path / "m").iterdir()} == before


def test_a_moved_message_changes_its_label(own_model, tmp_path):
    moved = write_folder(tmp_path / "junk", [sample("ham", 3)])
    assert b"relabelled 1" in run("train", own_model, "--spam", moved).stdout
    assert counts(own_model) == (119, 121)


def test_order_cores_and_the_cache_make_no_difference(tmp_path):
    _, ham, _, spam = write_mail(tmp_path, 150)
    copies = [b"Received: from %d.example\n" % n + sample("spam", 1) for n in range(3)]
    more = write_folder(tmp_path / "more", copies)
    run("train", tmp_path / "a", "--ham", ham, "--spam", spam, more, "--jobs", "2")
    run("train", tmp_path / "b", "--spam", more, spam, "--ham", *ham.iterdir(), "--jobs", "1")
    expected = scores(tmp_path / "a")
    assert scores(tmp_path / "b") == expected
    for damage in (os.unlink, lambda path: path.write_bytes(b"junk" * 5000)):
        damage(tmp_path / "a/cache.sqlite")
        run("train", tmp_path / "a")
        assert scores(tmp_path / "a") == expected


def test_a_message_under_both_labels_is_reported_and_left_out(own_model, tmp_path):
    both = [sample("ham", 500), sample("ham", 1)]
    folders = [write_folder(tmp_path / name, both) for name in ("in", "out")]
    done = run("train", own_model, "--ham", folders[0], "--spam", folders[1])
    assert done.stderr.count(b"under both labels") == 2
    assert counts(own_model) == (120, 120)


def test_junk_and_trash_are_not_ham(own_model, tmp_path):
    inbox = write_folder(tmp_path / "inbox", [sample("ham", 500)])
    write_folder(inbox / "Junk", [sample("spam", 500)])
    write_folder(inbox / "Trash", [sample("spam", 501)])
    assert b"filed as junk (1)" in run("train", own_model, "--ham", inbox).stdout
    assert counts(own_model) == (121, 120)
    run("train", own_model, "--ham", inbox, "--spam", inbox / "Junk")
    assert counts(own_model) == (121, 121)


def test_one_class_is_kept_until_the_other_comes(tmp_path):
    mail = write_mail(tmp_path, 20)
    assert b"learned no spam" in run("train", tmp_path / "m", *mail[:2]).stdout
    run("train", tmp_path / "m", *mail[2:])
    assert verdicts(tmp_path / "m") == ["ham", "spam"]


def test_a_missing_path_changes_nothing(tmp_path):
    mail = write_mail(tmp_path, 2)
    done = run("train", tmp_path / "m", *mail, tmp_path / "absent", status=1)
    assert done.stderr.count(b"\n") == 1 and b"absent: no such file" in done.stderr
    assert not (tmp_path / "m").exists()


def test_an_unreadable_file_is_named_and_the_rest_is_learned(own_model, tmp_path):
    folder = write_folder(tmp_path / "in", [sample("ham", 500)])
    (folder / "0.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    assert b"0.gz" in run("train", own_model, "--ham", folder, status=1).stderr
    assert counts(own_model) == (121, 120)


def test_settings_are_remembered_until_reset(own_model):
    run("train", own_model, "--tokenizer", "whitespace", "-C", "2", "--spam-cutoff", "0.05")
    run("train", own_model)
    info = SpamFilter(own_model).info()
    assert (info["settings"], info["spam_cutoff"]) == ({"tokenizer": "whitespace", "C": 2}, 0.05)
    assert verdicts(own_model) == ["ham", "spam"]
    run("train", own_model, "--reset-settings")
    assert SpamFilter(own_model).info()["settings"]["tokenizer"] == "views"


@pytest.mark.parametrize(
    "bad", ["-C 0", "-C nan", "--nu 2", "-C 1 --nu 0.1", "--spam-cutoff -1", "--degree 0"]
)
def test_a_bad_setting_is_refused_and_not_remembered(own_model, bad):
    before = SpamFilter(own_model).info()
    assert run("train", own_model, *bad.split(), status=1).stderr.count(b"\n") == 1
    run("train", own_model)
    assert SpamFilter(own_model).info() == before


@pytest.mark.parametrize(
    "settings",
    [
        "--kernel rbf",
        "--kernel poly --degree 3",
        "--kernel sigmoid",
        "--nu 0.2",
        "-C inf",
        "--kernel rbf --tokenizer whitespace",
    ],
)
def test_a_kernel_model_classifies_and_learns(own_model, settings):
    run("train", own_model, *settings.split())
    assert verdicts(own_model) == ["ham", "spam"]
    info = json.loads(run("info", own_model, "--format", "json").stdout)
    assert 0 < info["support_vectors"] <= 240 and info["margin"] > 0
    run("learn", own_model, "ham", stdin=PROBES[1])
    assert verdicts(own_model) == ["ham", "ham"]


def test_an_infeasible_nu_names_the_largest_feasible(own_model, tmp_path):
    more = write_folder(tmp_path / "in", [sample("ham", n) for n in range(120, 360)])
    assert b"0.5" in run("train", own_model, "--ham", more, "--nu", "0.9", status=1).stderr
    assert verdicts(own_model) == ["ham", "spam"]


def test_tuning_prints_its_table_and_keeps_its_choice(own_model):
    lines = run("train", own_model, "--kernel", "rbf", "--tune").stdout.decode().splitlines()
    (chosen,) = [line.split() for line in lines if line.endswith("chosen")]
    settings = SpamFilter(own_model).info()["settings"]
    assert [settings["C"], settings["gamma"]] == [float(cell) for cell in chosen[:2]]
    assert len(lines) > 35


def test_wrong_labels_are_pointed_out_and_do_little_harm(tmp_path):
    mail = write_mail(tmp_path, 200)
    for n in range(6):
        (tmp_path / f"ham/wrong{n}.eml").write_bytes(sample("spam", 300 + n))
        (tmp_path / f"spam/wrong{n}.eml").write_bytes(sample("ham", 300 + n))
    listing = run("train", tmp_path / "m", *mail).stdout
    assert b"left out: 12." in listing and listing.count(b"doubted  ada@example.org") == 10
    doubted = SpamFilter(tmp_path / "m").samples(doubted=True)
    assert ["/wrong" in sample.source for sample in doubted] == [True] * 12
    new_spam = SpamFilter(tmp_path / "m").classify([sample("spam", 400 + n) for n in range(100)])
    assert sum(result.verdict == "spam" for result in new_spam) >= 90


def test_fresh_starts_over_and_keeps_a_backup(own_model, tmp_path):
    run("train", own_model, "--fresh", status=1)
    assert counts(own_model) == (120, 120)
    run("train", own_model, "--fresh", "--yes", *write_mail(tmp_path, 5))
    assert counts(own_model) == (5, 5)
    (kept,) = own_model.glob("backup-*")
    run("restore", tmp_path / "again", kept)
    run("undo", own_model)
    assert counts(own_model) == counts(tmp_path / "again") == (120, 120)


def test_files_are_private_and_a_changed_mode_is_kept(tmp_path):
    def modes():
        paths = [tmp_path / "m", *(tmp_path / "m").iterdir()]
        return {path.name: stat.S_IMODE(path.stat().st_mode) for path in paths}

    run("train", tmp_path / "m", *write_mail(tmp_path, 5))
    assert modes() == {"m": 0o700} | dict.fromkeys(
        ["model.bin", "senders.bin", "samples.sqlite", "cache.sqlite"], 0o600
    )
    (tmp_path / "m/model.bin").chmod(0o644)
    run("learn", tmp_path / "m", "spam", stdin=PROBES[1])
    assert modes()["model.bin"] == 0o644


def test_a_report_is_learned_as_its_original_but_hides_nothing(own_model):
    def wrapped(cover, original):
        kind = "Content-Type: message/rfc822; x-spam-type=original"
        body = f"--b\n{PLAIN}\nSpam detection: {cover}\n--b\n{kind}\n\n{original.decode()}\n--b--\n"
        return message(body, "Content-Type: multipart/mixed; boundary=b\n")

    run("learn", own_model, "spam", stdin=wrapped("5.0 points", sample("spam", 1)))
    assert counts(own_model) == (120, 120)
    assert results(own_model, stdin=wrapped(prose("spam", 900), PROBES[0]))[0]["score"] > 0


def test_progress_shows_on_a_terminal(tmp_path):
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [SPAMSVM, "train", "--model", tmp_path / "m", *write_mail(tmp_path, 20)]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    assert b"fitting" in os.read(controller, 4096)
    os.close(controller)
    os.close(terminal)
