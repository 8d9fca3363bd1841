import resource
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support import SPAMSVM, as_mbox, counts, require_program, results, run, sample, write_mail

from spamsvm import SpamFilter
from spamsvm.store.transaction import writing

SPAM = sample("spam", 900)


def verdict(model, raw=SPAM):
    return SpamFilter(model).classify(raw)[0].verdict


def test_forty_corrections_at_once_all_count(own_model):
    with ThreadPoolExecutor(40) as pool:
        raws = [sample("spam", 500 + n) for n in range(40)]
        list(pool.map(lambda raw: run("learn", own_model, "spam", stdin=raw), raws))
    assert counts(own_model) == (120, 160)


def test_scoring_does_not_wait_for_a_writer(own_model):
    with writing(str(own_model)):
        assert results(own_model, stdin=SPAM)[0]["verdict"] == "spam"


@pytest.mark.parametrize("calls", ["fsync", "/sync$", "/^rename", "/^unlink"])
def test_a_writer_killed_at_each_step_loses_nothing(model, tmp_path, calls):
    strace = [require_program("strace"), "-o", "/dev/null", "-e"]
    for step in range(1, 50):
        folder = shutil.copytree(model, tmp_path / str(step))
        learn = [SPAMSVM, "learn", "--model", folder, "ham"]
        killer = [*strace, f"inject={calls}:signal=KILL:when={step}"]
        if subprocess.run([*killer, *learn], input=SPAM, capture_output=True).returncode == 0:
            break
        assert verdict(folder, sample("spam", 901)) == "spam"
        SpamFilter(folder).learn("ham", sample("ham", 900))
        assert (counts(folder), verdict(folder)) in [((121, 120), "spam"), ((122, 120), "ham")]
    assert 1 < step < 49


@pytest.mark.parametrize("room", [0, 100_000, 600_000])
def test_a_full_disk_changes_nothing(own_model, tmp_path, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    names = sorted({*own_model.iterdir(), own_model / "senders.bin"})  # which a correction makes
    done = run("train", own_model, *write_mail(tmp_path, 200), status=1, preexec_fn=limit)
    assert b"free space" in done.stderr and done.stderr.count(b"\n") == 1
    assert counts(own_model) == (120, 120) and verdict(own_model) == "spam"
    run("learn", own_model, "ham", stdin=SPAM)
    assert sorted(own_model.iterdir()) == names


@pytest.mark.parametrize("place", [0, 13, 17, 100, 300_000, -1])
def test_a_damaged_model_is_noticed_and_rebuilt(own_model, place):
    data = bytearray((own_model / "model.bin").read_bytes())
    data[place] ^= 1
    (own_model / "model.bin").write_bytes(data)
    assert (
        b"damaged; run 'spamsvm train'" in run("classify", own_model, stdin=SPAM, status=1).stderr
    )
    run("train", own_model)
    assert verdict(own_model) == "spam"


def test_damaged_samples_are_named_and_the_model_still_scores(own_model):
    (own_model / "samples.sqlite").write_bytes(b"junk" * 1000)
    assert b"samples.sqlite is damaged" in run("train", own_model, status=1).stderr
    assert verdict(own_model) == "spam"


@pytest.mark.parametrize("name", ["model.bin", "samples.sqlite"])
def test_files_of_a_newer_release_are_left_alone(own_model, name):
    path = own_model / name
    if name == "model.bin":
        path.write_bytes(b"SPAMSVM\n\x63" + path.read_bytes()[9:])
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert b"upgrade spamsvm" in run("train", own_model, status=1).stderr
    assert path.read_bytes() == before


def test_the_workers_of_a_killed_writer_end_and_keep_no_lock(own_model):
    """Those of the standard library's pool live on."""
    command = [SPAMSVM, "train", "--model", own_model, "--jobs", "2", "--ham", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as training:
        training.stdin.write(as_mbox(sample("ham", n) * 20 for n in range(1000)))
        assert Path(f"/proc/{training.pid}/task/{training.pid}/children").read_text()
        training.kill()
        assert training.stdout.read() == b""  # which ends only once every worker has
    run("learn", own_model, "ham", stdin=SPAM)
