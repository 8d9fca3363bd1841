"""Runs the examples of the manual."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SPAMSVM, require_program

import spamsvm

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A new user's, with the starter mail where the README expects theirs."""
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


def run_the_readmes_commands():
    (script,) = (it for it in blocks("README.md", "sh") if "spamsvm train" in it)
    return subprocess.run(["sh", "-ec", script], capture_output=True, check=True).stdout


def test_the_readmes_commands(home):
    output = run_the_readmes_commands()
    assert all(text in output for text in (b"Added", b"Learned as spam", b"Why", b"ham lost"))
    assert (home / ".local/share/spamsvm/model.bin").exists()


def test_the_readmes_procmail_recipe(home):
    procmail = require_program("procmail")
    run_the_readmes_commands()
    (home / "rc").write_text(blocks("README.md", "procmail")[0])
    for label in ("ham", "spam"):
        raw = min((ROOT / "corpora" / label).iterdir()).read_bytes()
        settings = [f"HOME={home}", f"DEFAULT={home}/Mail/inbox/"]
        subprocess.run([procmail, "-m", *settings, home / "rc"], input=raw, check=True)
    (junk,), (inbox,) = ((home / "Mail" / name / "new").iterdir() for name in ("junk", "inbox"))
    assert b"X-SpamSVM: spam" in junk.read_bytes() and b"X-SpamSVM: ham" in inbox.read_bytes()


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_python_examples(home, page):
    (example,) = blocks(page, "python")
    assert subprocess.run([sys.executable, "-c", example], capture_output=True, check=True).stdout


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
