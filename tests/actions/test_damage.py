"""Backups, damaged files, and commands that run beside a writer."""

import os
import pty
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support import SPAMSVM, counts, results, run, sample, write_mail

from spamsvm import SpamFilter
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.store.observations import Observation, resolve
from spamsvm.store.samples import NewSample, Record, read_samples
from spamsvm.store.transaction import writing

SPAM = sample("spam", 900)


def score(model, raw=SPAM):
    return SpamFilter(model).classify(raw)[0].score


def flood(transaction):
    """Writes more than SQLite holds in memory, so that an unfinished transaction is on disk."""
    seen = Observation("inbox", "named")
    record = Record([seen], resolve([seen]), "")
    for number in range(60):
        transaction.store.add_all([NewSample(f"1-{number}", os.urandom(100_000), 0, record)])


def kill_a_writer(model):
    if not (child := os.fork()):
        try:
            with writing(str(model)) as transaction:
                flood(transaction)
                os._exit(0)
        finally:
            os._exit(1)
    os.waitpid(child, 0)
    assert (model / "samples.sqlite-wal").stat().st_size > 1_000_000


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("state", ["killed writer", "garbage", "newer", "gone", "emptied"])
def test_restore_works_whatever_the_state(own_model, tmp_path, state):
    before = score(own_model)
    run("backup", own_model, tmp_path / "kept")
    kept = (tmp_path / "kept").read_bytes()
    run("learn", own_model, "ham", stdin=SPAM)
    kill_a_writer(own_model)
    if state == "gone":
        shutil.rmtree(own_model)
    elif state == "newer":
        (own_model / "model.bin").write_bytes(b"SPAMSVM\n\x63" + bytes(99))
        with closing(sqlite3.connect(own_model / "samples.sqlite")) as connection:
            connection.execute("PRAGMA user_version = 99")
    elif state != "killed writer":
        for path in own_model.iterdir():
            path.write_bytes(b"junk" * 5000 * (state == "garbage"))
    run("restore", own_model, tmp_path / "kept")
    assert counts(own_model) == (120, 120) and score(own_model) == before
    assert (tmp_path / "kept").read_bytes() == kept
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o600


def test_restore_keeps_what_it_replaces_and_refuses_what_is_no_backup(own_model, tmp_path):
    run("backup", own_model, tmp_path / "kept")
    run("learn", own_model, "ham", stdin=SPAM)
    (tmp_path / "cut").write_bytes((tmp_path / "kept").read_bytes()[:20_000])
    (tmp_path / "empty").touch()
    for bad in (tmp_path / "cut", tmp_path / "empty", tmp_path / "absent", own_model / "model.bin"):
        assert b"no backup" in run("restore", own_model, bad, status=1).stderr
    assert b"own files" in run("backup", own_model, own_model / "samples.sqlite", status=1).stderr
    assert counts(own_model) == (121, 120)
    run("restore", own_model, tmp_path / "kept")
    run("restore", own_model, *own_model.glob("backup-*"))
    assert counts(own_model) == (121, 120)


def test_readers_do_not_wait_for_a_writer_and_see_none_of_its_work(own_model, tmp_path):
    with writing(str(own_model)) as transaction:
        flood(transaction)
        for command in ("info", "explain", "evaluate", "samples"):
            run(command, own_model, stdin=SPAM)
        run("train", own_model, "--dry-run")
        assert b"120 ham" in run("export", own_model, tmp_path / "out").stdout
        assert b"120 ham" in run("backup", own_model, tmp_path / "kept").stdout


def test_a_reader_holds_up_no_writer(own_model):
    with read_samples(str(own_model)) as store:
        run("learn", own_model, "ham", stdin=SPAM)
        assert store.counts() == (120, 120) != counts(own_model)


def test_a_writer_that_waits_says_so_and_obeys_ctrl_c(own_model):
    controller, terminal = pty.openpty()
    with writing(str(own_model)), open(controller, "rb") as screen, open(terminal, "wb"):
        command = [SPAMSVM, "train", "--model", own_model]
        default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(command, stderr=terminal, preexec_fn=default) as waiting:
            assert screen.readline().startswith(b"Waiting for another spamsvm")
            waiting.send_signal(signal.SIGINT)
        assert waiting.returncode == 1


def test_flipped_bits_in_the_cache_change_no_score(model, tmp_path):
    rng, sound = random.Random(0), (model / "cache.sqlite").read_bytes()
    copy = shutil.copytree(model, tmp_path / "copy")
    for reach in [200, 16_384, 3 * 16_384, len(sound)] * 6:
        data = bytearray(sound)
        for _ in range(1 + reach // 5000):
            data[rng.randrange(reach)] ^= 1 << rng.randrange(8)
        (copy / "cache.sqlite").write_bytes(data)
        SpamFilter(copy).train(model.parent / "ham", model.parent / "spam", C=3)
        SpamFilter(copy).train(reset_settings=True)
        assert (counts(copy), score(copy)) == ((120, 120), score(model))


def test_train_goes_on_with_no_room_for_the_cache(model, tmp_path):
    (tmp_path / "m/cache.sqlite/blocked").mkdir(parents=True)
    run("train", tmp_path / "m", *write_mail(tmp_path, 120))
    assert score(tmp_path / "m") == score(model)


@pytest.mark.parametrize("damage", ["x'00'", "substr(zlib, 1, 50)", "'text'"])
def test_a_damaged_sample_is_named_skipped_and_can_be_taught_again(own_model, tmp_path, damage):
    with closing(sqlite3.connect(own_model / "samples.sqlite")) as connection, connection:
        connection.execute(f"UPDATE messages SET zlib = {damage} WHERE number = 1")
    (own_model / "cache.sqlite").unlink()
    for command in (["train"], ["evaluate"], ["export", tmp_path / "out"]):
        (line,) = run(command[0], own_model, *command[1:]).stderr.splitlines()
        assert b"ham/0.eml is damaged" in line
    assert len(list((tmp_path / "out/ham").iterdir())) == 119
    run("learn", own_model, "ham", stdin=sample("ham", 0))
    assert run("train", own_model).stderr == b"" and counts(own_model) == (120, 120)


def test_a_garbled_schema_is_named_as_damage(own_model):
    path = own_model / "samples.sqlite"
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE filed", b"CREATE \xd4ABLE filed"))
    assert b"spamsvm restore" in run("info", own_model, status=1).stderr


def test_cp_over_the_model_file_does_not_touch_a_model_in_use(own_model):
    in_use, before = Filter(str(own_model)), score(own_model)
    (own_model / "model.bin").write_bytes(b"")
    assert decide(in_use, SPAM).score == before


@pytest.mark.parametrize("command", ["forget", "undo"])
def test_erasing_creates_nothing(tmp_path, command):
    assert b"no samples" in run(command, tmp_path, stdin=SPAM, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["info", "classify", "samples", "explain", "learn ham"])
@pytest.mark.parametrize("closed", [">&-", "<&-", "2>&-"])
def test_a_closed_stream_gives_no_traceback(own_model, command, closed):
    script = f'"$0" {command} --model "$1" {closed}'
    done = subprocess.run(["sh", "-c", script, SPAMSVM, own_model], input=SPAM, capture_output=True)
    is_needed = closed == ">&-" or (closed == "<&-" and command not in ("info", "samples"))
    assert done.returncode == is_needed and done.stderr.count(b"\n") == is_needed


def test_learn_waits_for_the_whole_of_a_slow_message(own_model):
    ours, theirs = os.pipe()[::-1]
    os.set_blocking(theirs, False)
    os.write(ours, SPAM[:150])
    with subprocess.Popen([SPAMSVM, "learn", "--model", own_model, "ham"], stdin=theirs) as learn:
        while not os.get_blocking(theirs) and learn.poll() is None:
            pass
        os.write(ours, SPAM[150:])
        os.close(ours)
    os.close(theirs)
    assert SpamFilter(own_model).samples()[-1].id == results(own_model, stdin=SPAM)[0]["id"]
