import os
import re
import resource
import subprocess

import pytest
from support import HTML, SPAMSVM, message, prose, run, sample

SPAM, HAM = sample("spam", 900), sample("ham", 900)
ENVELOPE = b"From a@example.org Mon Mar  2 10:00:00 2026\n"


def unstamped(output):
    return re.sub(rb"(?m)^X-Spam.*\n", b"", output, count=4)


@pytest.mark.parametrize(
    "raw",
    [SPAM, SPAM.replace(b"\n", b"\r\n"), ENVELOPE + SPAM + b"\nFrom here\n\0\xff", b"", b"\xff\0"],
)
def test_only_headers_are_added(model, raw):
    done = run("filter", model, stdin=raw)
    assert unstamped(done.stdout) == raw and done.stderr == b""
    assert re.search(rb"X-SpamSVM: (spam|ham|unsure); score=\S+; confidence=\S+", done.stdout)


def test_points_agree_with_the_verdict(own_model):
    assert re.search(
        rb"Flag: YES\nX-Spam-Status: Yes, score=\d+\.\d required=5\.0 .*\nX-Spam-Level: \*{5}",
        run("filter", own_model, stdin=SPAM).stdout,
    )
    score = re.search(rb"score=(\S+);", run("filter", own_model, stdin=SPAM).stdout)[1]
    run("train", own_model, "--spam-cutoff", str(float(score) + 0.001))
    output = run("filter", own_model, stdin=SPAM).stdout
    assert b"unsure;" in output and b"No, score=4.9 " in output and b"Flag" not in output


def test_forged_verdicts_go_but_another_filters_can_stay(model, tmp_path):
    forged = b"X-Spam-Flag: YES\nx-spamsvm : spam\n" + HAM
    for folder in (model, tmp_path / "absent"):
        assert b"YES" not in run("filter", folder, stdin=forged).stdout
        output = run("filter", folder, "--headers", "own", stdin=forged).stdout
        assert output.split(b"\n", 1)[1] == b"X-Spam-Flag: YES\n" + HAM


@pytest.mark.parametrize(
    "misuse", ["--nope", "-h", "a.eml", "--headers", "--on-error=no", "--model="]
)
def test_misuse_still_passes_the_message_on(model, misuse):
    done = run("filter", model, misuse, stdin=SPAM)
    assert b"X-SpamSVM: error; reason=" in done.stdout and unstamped(done.stdout) == SPAM
    assert done.stderr == b""
    deferred = run("filter", model, "--on-error", "defer", misuse, stdin=SPAM, status=75)
    assert unstamped(deferred.stdout) == SPAM
    run("check", model, misuse, stdin=SPAM, status=3)


def test_a_failed_import_still_passes_the_message_on(model, tmp_path):
    (tmp_path / "webencodings.py").write_text("raise ImportError('broken\\ninstall')")
    output = run("filter", model, stdin=SPAM, env=os.environ | {"PYTHONPATH": tmp_path}).stdout
    assert output == b"X-SpamSVM: error; reason=ImportError: broken install\n" + SPAM


def test_output_that_cannot_be_written_is_no_success(model):
    with open("/dev/full", "wb") as full:
        command = [SPAMSVM, "filter", "--model", model]
        done = subprocess.run(command, input=SPAM, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 75 and b"No space" in done.stderr


def test_check_answers_by_status(model, tmp_path):
    run("check", model, stdin=SPAM, status=0)
    run("check", model, stdin=HAM, status=1)
    assert b"no model" in run("check", tmp_path / "absent", stdin=HAM, status=3).stderr


@pytest.mark.parametrize(
    "opening", ["<div>", "<b></i>", "<!--", "<style>", "<a b='", "&", "<a href=x>", "\u200b"]
)
def test_a_flood_of_markup_is_judged_in_bounded_memory(model, opening):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (768 << 20, 768 << 20))

    raw = message(opening * 1_000_000 + prose("spam", 900), HTML)
    output = run("filter", model, stdin=raw, preexec_fn=limit).stdout
    assert output.endswith(raw) and b"; score=" in output[:100]
