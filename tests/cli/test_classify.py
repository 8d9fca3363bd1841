import csv
import gzip
import io
import os
import subprocess
import tarfile
import unicodedata

import pytest
from support import SPAMSVM, as_mbox, message, results, run, sample, write_folder

PAIR = [sample("spam", 900), sample("ham", 900)]
HOSTILE = message("hi", subject="=?utf-8?q?=3DSUM(A1)=1B[2J=C2=9B=E2=80=AE?= " + "長" * 99)


def test_json_has_the_promised_keys(model):
    row = results(model, stdin=as_mbox(PAIR))[1]
    assert 0 <= row.pop("probability") < 0.5
    assert row.pop("confidence") == -row.pop("score") > 0
    assert row.pop("id") == results(model, stdin=PAIR[1])[0]["id"]
    assert row == {
        "source": "-:2",
        "path": "-",
        "index": 2,
        "message_id": "<m900@example.org>",
        "subject": "note",
        "from": "ada@example.org",
        "verdict": "ham",
        "cause": "model",
        "warnings": [],
    }


def test_workers_keep_the_order_and_the_scores(model):
    many = as_mbox(sample(("ham", "spam")[n % 3 == 0], n) for n in range(700))
    rows = results(model, "--jobs", "3", stdin=many)
    assert [row["index"] for row in rows] == list(range(1, 701))
    assert rows == results(model, "--jobs", "1", stdin=many)


def test_an_mbox_of_one_verdict_reads_back(model):
    kept = run("classify", model, "--only", "spam", "--format", "mbox", stdin=as_mbox(PAIR)).stdout
    assert b"X-Spam-Flag: YES" in kept
    assert results(model, stdin=kept) == results(model, stdin=as_mbox(PAIR))[:1]


def test_the_table_fits_and_carries_no_escape(model, tmp_path):
    folder = write_folder(tmp_path / os.fsdecode(b"\x1b[1m\xff" + b"long" * 30), [HOSTILE])
    table = run("classify", model, folder, env=os.environ | {"COLUMNS": "80"}).stdout.decode()
    for line in table.splitlines():
        before_source = line.partition("$'")[0]
        assert sum(1 + (unicodedata.east_asian_width(char) == "W") for char in before_source) <= 70
        assert line.isprintable()
    assert "/0.eml" in table and "SUM(A1)" in table
    assert b"?" in run("classify", model, folder, env={"PYTHONIOENCODING": "ascii"}).stdout


@pytest.mark.parametrize("name", ["plain", "with space", os.fsdecode(b"it's \x1b\xff")])
def test_the_source_in_the_table_can_be_pasted_into_learn(own_model, tmp_path, name):
    (tmp_path / "in").write_bytes(as_mbox(PAIR))
    with tarfile.open(tmp_path / f"{name}.tar", "w") as archive:
        archive.add(tmp_path / "in", "deep/inbox")
    heading, row, _ = run("classify", own_model, tmp_path / f"{name}.tar").stdout.splitlines()
    assert b"ada@example.org" in row
    script = b'"$0" learn --model "$1" ham ' + row[heading.index(b"source") :]
    subprocess.run(["bash", "-c", script, SPAMSVM, own_model], check=True, capture_output=True)
    assert results(own_model, stdin=PAIR[0])[0]["verdict"] == "ham"


def test_csv_carries_no_formula(model):
    output = run("classify", model, "--format", "csv", stdin=HOSTILE).stdout.decode()
    (row,) = csv.DictReader(io.StringIO(output))
    assert row["subject"].startswith("'=SUM(A1)") and row["subject"].isprintable()
    assert float(row["score"]) == results(model, stdin=HOSTILE)[0]["score"]


def test_an_unreadable_file_is_named_and_the_rest_goes_on(model, tmp_path):
    folder = write_folder(tmp_path, PAIR)
    (folder / "0.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    done = run("classify", model, "--format", "json", folder, status=1)
    assert done.stdout.count(b"\n") == 2 and b"0.gz" in done.stderr


def test_a_closed_pipe_ends_it_quietly(model, tmp_path):
    (tmp_path / "in").write_bytes(as_mbox(PAIR * 3000))
    script = '"$0" classify --model "$1" "$2" | head -n 1'
    done = subprocess.run(
        ["sh", "-c", script, SPAMSVM, model, tmp_path / "in"], capture_output=True
    )
    assert done.stdout.startswith(b"verdict") and done.stderr == b""


def test_workers_read_a_mixed_folder_as_one_process_does(model, tmp_path):
    folder = write_folder(tmp_path / "mail", [sample("ham", n) for n in range(300)])
    (folder / "100.gz").write_bytes(gzip.compress(PAIR[0]))
    (folder / "150.gz").write_bytes(gzip.compress(as_mbox(PAIR * 1200)))
    (folder / "200.gz").write_bytes(gzip.compress(PAIR[0])[:-30])
    (folder / "250.png").write_bytes(b"\x89PNG\0")
    alone, spread = (run("classify", model, "--jobs", jobs, folder, status=1) for jobs in "12")
    assert (alone.stdout, alone.stderr) == (spread.stdout, spread.stderr)
    sources = [line.rpartition("/")[2] for line in spread.stdout.decode().splitlines()[1:]]
    assert len(sources) == 2701 and sources[100:103] == ["100.eml", "100.gz", "101.eml"]
    assert sources[152] == "150.gz:1" and sources[2551:2553] == ["150.gz:2400", "151.eml"]
    assert spread.stderr.count(b"200.gz") == 1 and b"not mail" in spread.stderr
