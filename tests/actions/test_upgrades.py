"""A later release, played by this one with its versions raised, meets the stored fixtures."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import SPAMSVM, counts, require_program, results, run, sample

from spamsvm.model import file as model_file
from spamsvm.store import migrations

STORED = Path(__file__).with_name("stored")
FIXTURES = ["1-linear", "1-rbf", "2-linear"]
LOAN = (STORED / "mail/spam/loan.eml").read_bytes()

LATER_RELEASE = """
import spamsvm.features.extraction as features
features.FEATURE_VERSION += 1
from spamsvm.model import file
from spamsvm.store import migrations
file.FORMAT_VERSION += 1
migrations.STEPS.append("ALTER TABLE forgotten RENAME TO gone; CREATE TABLE forgotten AS "
                        "SELECT * FROM gone; CREATE UNIQUE INDEX once ON forgotten (id)")
from spamsvm.cli import main
main()
"""


def later(command, model, *arguments, stdin=b"", status=0):
    line = [sys.executable, "-c", LATER_RELEASE, command, "--model", model, *arguments]
    done = subprocess.run(line, input=stdin, capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr.decode()
    return done


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def version_of(folder):
    with closing(sqlite3.connect(folder / "samples.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.fixture(params=FIXTURES)
def folder(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / request.param)


def test_every_reader_works_and_changes_nothing(folder, tmp_path):
    before = contents(folder)
    assert b"X-SpamSVM: spam" in later("filter", folder, stdin=LOAN).stdout
    assert b"Stored messages that resemble it" in later("explain", folder, stdin=LOAN).stdout
    assert json.loads(later("info", folder, "--format", "json").stdout)["ham"] == 5
    assert later("samples", folder, "--format", "json").stdout.count(b"\n") == 8
    later("export", folder, tmp_path / "out")
    later("train", folder, "--dry-run", "--ham", tmp_path / "out/ham")
    later("backup", folder, tmp_path / "kept")
    assert contents(folder) == before
    later("restore", tmp_path / "again", tmp_path / "kept")
    assert b"X-SpamSVM: spam" in later("filter", tmp_path / "again", stdin=LOAN).stdout


def test_the_next_writer_migrates_and_refits_though_it_changes_nothing(folder):
    old, _ = model_file.read(folder / "model.bin")
    mail = ["--ham", STORED / "mail/ham", "--spam", STORED / "mail/spam"]
    assert b"Added 0 ham and 0 spam" in later("train", folder, *mail).stdout
    assert version_of(folder) == len(migrations.STEPS) + 1
    assert (folder / "model.bin").read_bytes()[8] == model_file.FORMAT_VERSION + 1 > old["version"]
    assert b"X-SpamSVM: spam" in later("filter", folder, stdin=LOAN).stdout
    for command in ("classify", "train", "samples"):
        (line,) = run(command, folder, stdin=LOAN, status=1).stderr.splitlines()
        assert line.endswith(b"is from a newer release of spamsvm; upgrade spamsvm")


@pytest.mark.parametrize("command", ["learn spam", "forget", "train", "undo"])
def test_a_model_with_no_samples_is_never_replaced(folder, command):
    (folder / "samples.sqlite").unlink()
    before = contents(folder)
    name, *arguments = command.split()
    later(name, folder, *arguments, stdin=LOAN, status=1)
    assert contents(folder) == before


@pytest.mark.parametrize("calls", ["/sync$", "pwrite64"])
def test_a_killed_migration_leaves_the_old_samples_or_the_new_ones(tmp_path, calls):
    strace = [require_program("strace"), "-o", "/dev/null", "-e"]
    versions = set()
    for step in range(1, 400, 1 if "sync" in calls else 9):
        folder = shutil.copytree(STORED / "1-linear", tmp_path / str(step))
        killer = [*strace, f"inject={calls}:signal=KILL:when={step}"]
        learn = [SPAMSVM, "learn", "--model", folder, "ham"]
        if subprocess.run([*killer, *learn], input=sample("ham", 1), capture_output=True).stdout:
            break
        versions.add(version := version_of(folder))
        assert counts(folder) == (5 if version == 1 else 6, 3)
    assert versions == {1, len(migrations.STEPS)}


@pytest.mark.parametrize(("name", "value"), [("hue", "3"), ("kernel", '"laplacian"')])
def test_a_setting_from_a_newer_release_gets_one_line(own_model, name, value):
    with closing(sqlite3.connect(own_model / "samples.sqlite")) as connection, connection:
        connection.execute("INSERT INTO settings VALUES (?, ?)", (name, value))
    for command in ("train", "evaluate", "info", "undo"):
        (line,) = run(command, own_model, status=1).stderr.splitlines()
        assert name.encode() in line and line.endswith(b"upgrade spamsvm")
    run("train", own_model, "--reset-settings")

    header, arrays = model_file.read(own_model / "model.bin")
    header["settings"][name] = json.loads(value)
    model_file.write(own_model / "model.bin", header, arrays)
    assert b"newer release" in run("filter", own_model, stdin=LOAN).stdout


def test_numbers_of_old_samples_are_not_used_again(tmp_path):
    folder = shutil.copytree(STORED / "1-linear", tmp_path / "model")
    with closing(sqlite3.connect(folder / "samples.sqlite")) as connection, connection:
        connection.execute("UPDATE sqlite_sequence SET seq = 500")
    run("learn", folder, "ham", stdin=sample("ham", 1))
    with closing(sqlite3.connect(folder / "samples.sqlite")) as connection:
        assert connection.execute("SELECT max(number) FROM samples").fetchone() == (501,)
    assert results(folder, stdin=sample("ham", 1))[0]["verdict"] == "ham"
