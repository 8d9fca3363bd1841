"""What `backup` and `restore` must not do."""

import errno
import os

import pytest
from support import counts, listed, message, prose, run, sample

from spamsvm import SpamFilter
from spamsvm.actions import backup
from spamsvm.errors import ModelError
from spamsvm.store import database


def scoring_files(model):
    return {path: path.read_bytes() for path in model.rglob("*.bin")}


def test_restore_leaves_out_what_was_forgotten(own_model, tmp_path):
    secret = message(prose("ham", 900), subject="xyzzy", sender="xyzzy@example.net")
    SpamFilter(own_model).learn("ham", secret)
    run("learn", own_model, "ham", "--user", "kim", stdin=secret)
    run("backup", own_model, tmp_path / "backup")
    run("forget", own_model, stdin=secret)
    assert b"Left out 1" in run("restore", own_model, tmp_path / "backup").stdout
    assert not any(b"xyzzy" in it.read_bytes() for it in own_model.rglob("*") if it.is_file())
    SpamFilter(own_model).train(ham=secret)
    assert counts(own_model) == (120, 120)


@pytest.mark.parametrize("what, left", [("-", 1), ("--before 2999-01-01", 0), ("--all", 0)])
def test_restore_leaves_out_what_was_forgotten_for_one_user(own_model, tmp_path, what, left):
    secret = message(prose("ham", 900), subject="xyzzy", sender="xyzzy@example.net")
    run("learn", own_model, "ham", "--user", "plugh", stdin=secret)
    for user in ("plugh", "kim"):
        run("learn", own_model, "spam", "--user", user, stdin=sample("spam", 901))
    run("backup", own_model, tmp_path / "backup")
    run("forget", own_model, "--user", "plugh", "--yes", *what.split(), stdin=secret)
    for _ in range(2):  # the restored samples still know of it
        assert b"Left out %d" % (2 - left) in run("restore", own_model, tmp_path / "backup").stdout
        assert len(listed("samples", own_model, "--user", "plugh")) == left
    assert len(listed("samples", own_model, "--user", "kim")) == 1
    stored = b"".join(it.read_bytes() for it in own_model.rglob("*") if it.is_file())
    assert b"xyzzy" not in stored and (b"plugh" in stored) == (what != "--all")

    run("learn", own_model, "ham", "--user", "plugh", stdin=secret)
    run("backup", own_model, tmp_path / "later")
    run("restore", own_model, tmp_path / "later")
    assert len(listed("samples", own_model, "--user", "plugh")) == left + 1


@pytest.mark.parametrize("failing_call", [1, 2, 3])
def test_a_restore_that_fails_changes_nothing(own_model, tmp_path, monkeypatch, failing_call):
    backup.backup(str(own_model), str(tmp_path / "backup"))
    SpamFilter(own_model).learn("spam", sample("spam", 900))
    before, calls, copy_into = scoring_files(own_model), [], database.copy_into

    def until_the_disk_is_full(*arguments, **options):
        calls.append(arguments)
        if len(calls) == failing_call:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        copy_into(*arguments, **options)

    monkeypatch.setattr(database, "copy_into", until_the_disk_is_full)
    with pytest.raises(ModelError, match="No space"):
        backup.restore(str(own_model), str(tmp_path / "backup"))
    assert counts(own_model) == (120, 121) and scoring_files(own_model) == before
    assert not list(own_model.glob("*.new"))


def test_the_next_writer_removes_what_a_killed_restore_left(own_model):
    (own_model / "restore.new").mkdir()
    (own_model / "restore.new/samples.sqlite").write_bytes(b"mail")
    SpamFilter(own_model).learn("spam", sample("spam", 900))
    assert not (own_model / "restore.new").exists()


def test_backup_replaces_a_backup_but_no_live_samples(model, own_model, tmp_path):
    (tmp_path / "link").symlink_to(own_model / "samples.sqlite")
    for target in (own_model / "samples.sqlite", tmp_path / "link"):
        with pytest.raises(ModelError, match="another model's samples"):
            backup.backup(str(model), str(target))
    for _ in range(2):
        assert backup.backup(str(model), str(tmp_path / "samples.sqlite")) == (120, 120)


def test_restore_keeps_the_other_messages_of_a_report(own_model, tmp_path):
    inner = [sample("spam", seed) for seed in (900, 901)]
    parts = b"".join(b"--b\nContent-Type: message/rfc822\n\n%s\n" % raw for raw in inner)
    report = message(parts + b"--b--\n", "Content-Type: multipart/mixed; boundary=b\n", seed=700)
    run("learn", own_model, "spam", stdin=report)
    run("backup", own_model, tmp_path / "backup")
    run("forget", own_model, stdin=inner[0])
    assert counts(own_model) == (120, 121)
    run("restore", own_model, tmp_path / "backup")
    assert counts(own_model) == (120, 121)


def test_restore_keeps_what_a_user_has_taught_again(own_model, tmp_path):
    raw, kim = sample("spam", 900), ("--user", "kim")
    run("learn", own_model, "spam", *kim, stdin=raw)
    run("backup", own_model, tmp_path / "backup")
    run("forget", own_model, *kim, stdin=raw)
    run("learn", own_model, "spam", *kim, stdin=raw)
    run("restore", own_model, tmp_path / "backup")
    assert len(listed("samples", own_model, *kim)) == 1
