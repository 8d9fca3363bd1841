"""Model directories that a release wrote, which every later release must open. Never rewrite them.

Each is named for its format version and kernel. It was trained on stored/mail with a ham cut-off
of 0.1, was taught one more ham, and forgot one spam. From version 2 it also has two mail folders,
a user who junked one ham, and a verdict in its history. From version 3 it has a blocked domain, and
three users who junked one campaign. Beside it is what that release then said.
"""

import json
import shutil
from pathlib import Path

import pytest
from support import counts, message, prose, results, run

from spamsvm import SpamFilter

STORED = Path(__file__).with_name("stored")


@pytest.fixture(
    params=["1-linear", "1-rbf", "2-linear", "2-rbf", "3-linear", "3-rbf", "4-linear", "4-rbf"]
)
def folder(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / request.param)


def test_the_model_gives_the_scores_that_it_gave(folder):
    """Those of version 1 nearly, since it had fewer features."""
    within = 0.02 if folder.name.startswith("1") else 0.001
    expected = json.loads((STORED / f"{folder.name}.json").read_text())
    for source, (identity, verdict, score) in expected.items():
        (row,) = results(folder, STORED / source)
        assert (row["id"], row["verdict"]) == (identity, verdict)
        assert row["score"] == pytest.approx(score, abs=within)


def test_samples_corrections_and_settings_are_whole(folder, tmp_path):
    run("export", folder, tmp_path / "out")
    assert any(b"garden club" in path.read_bytes() for path in (tmp_path / "out/ham").iterdir())
    (folder / "model.bin").unlink()
    done = run("train", folder, "--ham", STORED / "mail/ham", "--spam", STORED / "mail/spam")
    assert b"Added 0 ham and 0 spam" in done.stdout and b"forgotten messages (1)" in done.stdout
    info = SpamFilter(folder).info()
    assert (info["kernel"], info["ham_cutoff"]) == (folder.name.partition("-")[2], 0.1)
    assert counts(folder) == (5, 3)


@pytest.mark.parametrize(
    "folder", ["2-linear", "2-rbf", "3-linear", "3-rbf", "4-linear", "4-rbf"], indirect=True
)
def test_users_folders_history_and_undo_records_are_whole(folder):
    junked, school = STORED / "mail/ham/library-due.eml", STORED / "mail/ham/scuola.eml"
    for _ in ("as stored", "and refitted"):
        assert results(folder, "--user", "kim@example.org", junked)[0]["verdict"] == "spam"
        assert SpamFilter(folder).sort(school)[0].folder == "Home"
        (folder / "folders.bin").unlink()
        run("train", folder)
    entry = json.loads(run("history", folder, "--format", "json").stdout)
    assert (entry["verdict"], entry["action"]) == ("spam", "stamped") and entry["reasons"]
    assert entry["address"] and entry["from"].endswith(f"<{entry['address']}>")
    run("undo", folder, "--user", "kim@example.org")
    assert results(folder, "--user", "kim@example.org", junked)[0]["verdict"] == "ham"
    assert SpamFilter(folder).undo().command == "learn" and counts(folder) == (4, 3)


@pytest.mark.parametrize("folder", ["3-linear", "3-rbf", "4-linear", "4-rbf"], indirect=True)
def test_rules_and_campaigns_are_whole(folder):
    blocked = message("hello", sender="anyone@pests.example")
    reported = message(prose("any", 0) + "ref 9\n", sender="desk@example.net")
    for _ in ("as stored", "and refitted"):
        causes = [results(folder, stdin=raw)[0]["cause"] for raw in (blocked, reported)]
        assert causes == ["blocked", "reported"]
        for name in ("senders.bin", "campaigns.bin"):
            (folder / name).unlink()
        run("train", folder)
