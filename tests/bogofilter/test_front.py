"""What the front promises beyond doing as bogofilter does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from mail.generators import ENVELOPE, lay_out, mboxrd
from server.harness import counts, without_stamp
from support import SPAMSVM, run, sample

from spamsvm.bogofilter import formats

SPAM, HAM = sample("spam", 500), sample("ham", 500)


def without_bogosity(raw):
    return re.sub(rb"(?m)^X-Bogosity: .*\n", b"", raw)


def test_unsure_exits_2(call, own_model):
    run("train", own_model, "--spam-cutoff", "100")
    done = call("-T", stdin=SPAM)
    assert (done.returncode, done.stdout[:2], call("-e", stdin=SPAM).returncode) == (2, b"U ", 0)


def test_passing_through_replaces_a_forged_verdict_and_changes_nothing_else(call):
    done = call("-p", stdin=b"X-Bogosity: Ham, tests=bogofilter\n" + SPAM)
    assert done.stdout.startswith(b"X-Bogosity: Spam, ") and done.stdout.partition(b"\n")[2] == SPAM
    box = ENVELOPE + SPAM + b"From now\n>From here\n" + ENVELOPE + b"X-Status: D\n" + HAM
    stamped = call("-p", "-M", stdin=box).stdout
    assert stamped.count(b"X-Bogosity") == 2 and without_bogosity(stamped) == box


@pytest.mark.parametrize("fault", [["-d", "absent"], ["-Z"], ["-s"], ["stray"]])
def test_a_failure_still_passes_the_message_on(call, fault):
    done = call("-ep", *fault, stdin=SPAM)
    assert done.returncode == 3 and len(done.stderr.splitlines()) == 1
    assert done.stdout.startswith(b"X-SpamSVM: error; ") and without_stamp(done.stdout) == SPAM


def test_a_broken_installation_still_passes_the_message_on(own_model):
    script = "import sys; sys.modules['spamsvm.features'] = sys.modules['click'] = None\n"
    script += "from spamsvm.bogofilter import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "-d", own_model, "-e", "-p"]
    done = subprocess.run(command, input=SPAM, capture_output=True)
    assert (done.returncode, without_stamp(done.stdout)) == (3, SPAM)


def test_output_that_cannot_be_written_is_an_error(command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*command, "-ep"], input=SPAM, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3 and b"No space left" in done.stderr


def test_the_input_is_never_overwritten(call, tmp_path):
    lay_out(tmp_path, {"m": SPAM})
    assert call("-p", "-I", "m", "-O", "./m").returncode == 3
    assert (tmp_path / "m").read_bytes() == SPAM


@pytest.mark.parametrize("flag", ["-R", "-Q", "-o", "-c", "-vv", "--spam-cutoff", "--robx"])
def test_an_unsupported_flag_is_refused_by_name(call, flag):
    done = call(flag, stdin=SPAM)
    assert (done.returncode, done.stdout) == (3, b"")
    assert f"{flag} is not supported".encode() in done.stderr


def test_claws_mail_gets_one_whole_line_for_each_path(command, tmp_path):
    lay_out(tmp_path, {"1": SPAM, "città 2": HAM, "empty": b""})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, "-T", "-b"], cwd=tmp_path, bufsize=0, **pipes) as process:
        for name, verdict in [("1", "S"), ("absent", "U"), ("città 2", "H"), ("empty", "[SHU]")]:
            process.stdin.write(f"{name}\n".encode())
            assert re.fullmatch(rf"{name} {verdict} [\d.]+\n", process.stdout.read(4096).decode())
        _, complaints = process.communicate()
    assert process.returncode == 3 and b"absent" in complaints


def test_learning_correcting_and_unlearning(call, own_model):
    ham, spam = counts(own_model)
    steps = [("-s", 0, 1), ("-N", 0, 1), ("-Sn", 1, 0), ("-S", 1, 0), ("-Ns", 0, 1), ("-S", 0, 0)]
    for flag, more_ham, more_spam in steps:
        assert call(flag, stdin=SPAM).returncode == 0
        assert counts(own_model) == (ham + more_ham, spam + more_spam), flag


def test_updating_learns_the_verdict(call, own_model):
    ham, spam = counts(own_model)
    assert call("-u", stdin=SPAM).returncode == 0
    assert counts(own_model) == (ham, spam + 1)


def test_learning_splits_an_mbox_and_leaves_junk_out_of_the_ham(call, own_model, tmp_path):
    ham, spam = counts(own_model)
    call("-s", stdin=mboxrd([SPAM, sample("spam", 501)]))
    call("-n", "-B", lay_out(tmp_path / "mail", {"cur/1.a": HAM, ".Junk/cur/2.a": SPAM}))
    assert counts(own_model) == (ham + 1, spam + 2)


def test_the_version_needs_no_model(call):
    done = call("-d", "absent", "-V")
    assert done.returncode == 0 and b"bogofilter version " in done.stdout


@pytest.mark.parametrize(
    ("flags", "spamicity", "line"),
    [("T", 1e-5, "H 0.00001\n"), ("T", 1e-9, "H 0\n"), ("t", 1e-9, "H 0.000000\n")],
)
def test_no_number_has_an_exponent(flags, spamicity, line):
    assert formats.line(flags, None, "ham", spamicity) == line


def test_a_file_name_stays_on_its_line():
    assert formats.line("T", "a\n\x1b[2J", "spam", 1) == "a??[2J S 1\n"


def test_with_only_ham_learned_it_is_unsure_and_no_crash(tmp_path):
    front = [Path(SPAMSVM).with_name("spamsvm-bogofilter"), "-d", tmp_path / "new"]
    for flags, status in (("--register-ham", 0), ("-T", 2), ("--nonspam-exits-zero", 0)):
        done = subprocess.run([*front, flags], input=sample("ham", 1), capture_output=True)
        assert (done.returncode, done.stderr) == (status, b"")
