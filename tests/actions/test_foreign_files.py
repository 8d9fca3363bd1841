"""`--model` names a directory in which another program has files of the same names."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support import ROOT, run, sample

CORPORA = ["--ham", ROOT / "corpora/ham", "--spam", ROOT / "corpora/spam"]


def write_foreign(path, kind):
    if kind == "text":
        path.write_text("another program's\n")
        return
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"CREATE TABLE state (x); PRAGMA user_version = {kind}")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, "text") for name in ("model.bin", "folders.bin", "cache.sqlite", "users")]
    + [("cache.sqlite", 0), ("history.sqlite", 0)],
)
def test_no_writer_touches_them(own_model, tmp_path, name, kind):
    run("backup", own_model, tmp_path / "backup")
    (folder := tmp_path / "theirs").mkdir()
    write_foreign(folder / name, kind)
    before = contents(folder)
    for command, *arguments in (
        ["train", "--fresh", *CORPORA],
        ["learn", "spam"],
        ["restore", tmp_path / "backup"],
    ):
        done = run(command, folder, *arguments, stdin=sample("spam", 1), status=1)
        assert f"{name} is not a file that spamsvm wrote".encode() in done.stderr
        assert contents(folder) == before


@pytest.mark.parametrize("kind", ["text", 0, 2])
def test_a_history_is_not_written_over_theirs(own_model, tmp_path, kind):
    (folder := tmp_path / "theirs").mkdir()
    shutil.copy(own_model / "model.bin", folder)
    write_foreign(folder / "history.sqlite", kind)
    before = contents(folder)
    assert b"X-SpamSVM: spam" in run("filter", folder, "--history", stdin=sample("spam", 1)).stdout
    assert b"left alone" in run("history", folder, "--keep", "1", status=1).stderr
    assert contents(folder) == before


def test_files_of_other_names_stay(tmp_path):
    (tmp_path / "m/users").mkdir(parents=True)
    for name in ("lock", "firmware.bin.new", "users/kim.bin", "users/notes.txt"):
        write_foreign(tmp_path / "m" / name, "text")
    before = contents(tmp_path / "m")
    run("train", tmp_path / "m", *CORPORA)
    run("train", tmp_path / "m")
    assert before.items() <= contents(tmp_path / "m").items()
