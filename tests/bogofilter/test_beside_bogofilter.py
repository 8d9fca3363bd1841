"""Call for call against the real bogofilter, trained on the same mail."""

import re
import shutil
import subprocess

import pytest
from mail.generators import lay_out, mboxrd
from support import require_program, sample

SPAM, HAM = sample("spam", 0), sample("ham", 0)
FILES = {
    "spam": SPAM,
    "ham": HAM,
    "twins": mboxrd([SPAM, SPAM]),
    "box": mboxrd([HAM, SPAM]),
    "dir/cur/1.a": SPAM,
    "dir/new/.k": b"",
    "dir/tmp/.k": b"",
}
CALLS = [
    *("", "-e", "-v", "-t", "-T", "-TT", "-p", "-p -e", "-ep -l -C", "-u -e -p", "--unicode=yes"),
    *("--passthrough --ham-true", "-T -I ham", "-T -I twins", "-p -I spam -O out", "-I absent"),
    *("-M -I box", "-T -M -I box", "-v -M -I box", "-p -M -I box", "-T -M", "-T -M -B box"),
    *("-B spam ham", "-T -B ham spam", "-TT -B spam", "-v -B ham", "-t -B ham", "-T -B dir"),
    *("-s -I spam", "-n -B ham", "-Ns -I spam", "-Sn -I ham", "-S -I spam", "-N -I ham"),
    *("--register-spam --unicode=yes -I spam", "--register-ham -I ham", "-sn", "-sS", "spam"),
]


@pytest.fixture(scope="module")
def word_list(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bogofilter")
    for flag, label in (("-s", "spam"), ("-n", "ham")):
        mail = mboxrd(sample(label, number) for number in range(60))
        subprocess.run([require_program("bogofilter"), "-d", folder, flag], input=mail, check=True)
    return folder


@pytest.fixture
def both(call, word_list, tmp_path):
    lay_out(tmp_path, FILES)
    command = [require_program("bogofilter"), "-d", shutil.copytree(word_list, tmp_path / "words")]

    def outcomes(arguments, stdin):
        ours = outline(call(*arguments, stdin=stdin), tmp_path / "out")
        real = subprocess.run(
            [*command, *arguments], input=stdin, cwd=tmp_path, capture_output=True
        )
        return ours, outline(real, tmp_path / "out")

    return outcomes


def outline(done, output_file):
    """Leaves out what may differ: the digits of the spamicity, and the header's place."""
    text = done.stdout + (output_file.read_bytes() if output_file.exists() else b"")
    output_file.unlink(missing_ok=True)
    text = re.sub(rb"version=\S+", b"version=", text)
    text = re.sub(rb"\b[01]\.(\d{6}|\d{16})\b", lambda number: b"0." + b"0" * len(number[1]), text)
    if "-T" in done.args:
        text = re.sub(rb"(?m)\b([SHU]) [\d.e-]+$", rb"\1 number", text)
    lines = text.splitlines()
    stamps = [line for line in lines if line.startswith(b"X-Bogosity")]
    return (
        done.returncode,
        stamps,
        [line for line in lines if line not in stamps],
        bool(done.stderr),
    )


@pytest.mark.parametrize("arguments", CALLS)
def test_the_same_call_has_the_same_outcome(both, arguments):
    reads_stdin = not {"-I", "-B"} & set(arguments.split())
    for stdin in (SPAM, HAM) if reads_stdin else (b"",):
        ours, real = both(arguments.split(), stdin)
        assert ours == real


@pytest.mark.parametrize("arguments", ["-T -b", "-b", "-v -b", "-Ns -b"])
def test_paths_on_standard_input(both, arguments):
    ours, real = both(arguments.split(), b"spam\nham\n")
    assert ours == real


def test_its_word_list_is_left_alone(call, word_list, tmp_path):
    folder = shutil.copytree(word_list, tmp_path / "words")
    for flag, raw in (("-s", SPAM), ("-n", HAM)):
        assert call("-d", folder, flag, stdin=raw).returncode == 0
    assert call("-d", folder, stdin=SPAM).returncode == 0
    assert (folder / "wordlist.db").read_bytes() == (word_list / "wordlist.db").read_bytes()
