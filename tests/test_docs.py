"""Runs the examples of the manual."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from imap.owner import Owner, printing
from imap.servers import dovecot
from recipes.systems import make_maildir, require, start_as_systemd_would
from server.harness import wait_until
from support import ROOT, SPAMSVM, listed, require_program

import spamsvm

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A new user's, with the starter mail where the guides expect theirs."""
    shutil.copytree(ROOT / "corpora/ham", tmp_path / "Mail/inbox")
    shutil.copytree(ROOT / "corpora/spam", tmp_path / "Mail/junk")
    shutil.copy(ROOT / "corpora/sample.mbox", tmp_path / "new.mbox")
    (tmp_path / "corpora").symlink_to(ROOT / "corpora")
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/spamsvm").symlink_to(SPAMSVM)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(SPAMSVM).parent}:{os.environ['PATH']}")
    monkeypatch.delenv("SPAMSVM_MODEL")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    return tmp_path


def follow(guide, **replaced):
    """Runs each `$` line of a guide, and holds its output to what is shown, but for the figures."""
    text = "".join(blocks(f"docs/guides/{guide}.md", "console"))
    steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text)
    assert steps
    for command, shown in steps:
        for written, meant in replaced.items():
            command = command.replace(written, str(meant))
        yield command
        done = subprocess.run(command, shell=True, capture_output=True, text=True, input="")
        shown, printed = (
            " ".join(re.sub(r"[-+]?\d+(\.\d+)?", "0", it).split()) for it in (shown, done.stdout)
        )
        pattern = ".*".join(re.escape(piece.strip()) for piece in shown.split("..."))
        assert done.returncode == 0 and re.fullmatch(pattern, printed), (command, done)


def test_the_guide_for_procmail(home):
    procmail = require_program("procmail")
    list(follow("procmail"))
    (home / "rc").write_text(blocks("docs/guides/procmail.md", "procmail")[0])
    for label in ("ham", "spam"):
        raw = min((ROOT / "corpora" / label).iterdir()).read_bytes()
        settings = [f"HOME={home}", f"DEFAULT={home}/Mail/inbox/"]
        subprocess.run([procmail, "-m", *settings, home / "rc"], input=raw, check=True)
    (junk,), (inbox,) = ((home / "Mail" / name / "new").iterdir() for name in ("junk", "inbox"))
    assert b"X-SpamSVM: spam" in junk.read_bytes() and b"X-SpamSVM: ham" in inbox.read_bytes()


def test_the_guide_for_an_account(home):
    """The server is named, since no test may look for one."""
    with dovecot() as server:
        kim = Owner(server, home / "kim").fill()
        kim.client.shutdown()
        options = ["--host", f"127.0.0.1:{server.port}", "--user", kim.user]
        options += ["--ca-file", str(server.certificate)]
        options += ["--password-command", printing(server.password)]
        list(follow("account", **{"imap add": f"imap add {shlex.join(options)}"}))


def test_the_guide_for_a_site(home):
    require_program("spamc")
    require(os.geteuid() == 0, "needs root, as the unit does")
    make_maildir(maildir := home / "var/vmail/example.org/kim/Maildir")
    for label, folder in (("ham", "cur"), ("spam", ".Junk/cur")):
        for path in (ROOT / "corpora" / label).iterdir():
            shutil.copy(path, maildir / folder / f"{path.stem}.host:2,S")
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:  # a socket's path is short
        paths = {it: root + it for it in ("/var/lib/spamsvm", "/run/spamsvm")}
        for command in follow("site", **paths, **{"/var/vmail": home / "var/vmail"}):
            if command.startswith("spamc"):
                stack.callback(start_as_systemd_would(Path(root)).stop)
            elif "history" in command:
                wait_until(lambda: listed("history", f"{root}/var/lib/spamsvm"))


def test_the_guide_for_python(home):
    failed, attempted = doctest.testfile(str(ROOT / "docs/guides/python.md"), module_relative=False)
    assert failed == 0 < attempted


def test_the_pipeline_in_the_reference(home):
    (example,) = blocks("docs/commands.md", "python")
    assert subprocess.run([sys.executable, "-c", example], capture_output=True, check=True).stdout


def test_the_reference_is_what_the_help_says():
    line = [sys.executable, ROOT / "scripts/generate_reference.py"]
    generated = subprocess.check_output(line, text=True)
    assert generated == (ROOT / "docs/command-line.md").read_text(), f"run {line[1]} again"


@pytest.mark.parametrize("name", ["SpamFilter", "MailVectorizer"])
def test_docstring_examples(name):
    public = getattr(spamsvm, name)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert failed == 0 < attempted


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
