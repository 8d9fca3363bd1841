import re
import shlex
import subprocess

import pytest
from recipes.systems import KIM, RECIPES, make_maildir, relocated
from support import SPAMSVM, counts, require_program, run, sample

UNITS = sorted([*RECIPES.glob("*.service"), *RECIPES.glob("*.timer")])


def test_systemd_accepts_the_units(tmp_path):
    for unit in UNITS:
        text = unit.read_text().replace("/usr/local/bin/spamsvm", SPAMSVM)
        (tmp_path / unit.name).write_text(text)
        # It does not check this: a path that is missing keeps the unit from starting.
        paths = " ".join(re.findall(r"(?m)^Read\w+Paths=(.*)", text)).split()
        assert all(path.startswith("-") for path in paths)
    line = [require_program("systemd-analyze"), "verify", *(tmp_path / it.name for it in UNITS)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0 and "spamsvm" not in done.stderr, done.stderr


def run_job(name, root, **replaced):
    (line,) = re.findall(r"(?m)^ExecStart=(.*)", relocated(f"spamsvm-{name}.service", root))
    words = [replaced.get(word, word).replace("%H", "example.org") for word in shlex.split(line)]
    subprocess.run([SPAMSVM, *words[1:]], check=True, capture_output=True)


@pytest.fixture
def site(root):
    return root / "var/lib/spamsvm"


def test_the_nightly_training_learns_read_mail_and_junk(root, site):
    make_maildir(maildir := root / "vmail/example.org/kim/Maildir")
    (maildir / "cur/1.host:2,RS").write_bytes(sample("ham", 500))
    (maildir / "new/2.host").write_bytes(sample("spam", 500).replace(b"ada@", b"x@"))
    (maildir / ".Junk/cur/3.host:2,S").write_bytes(sample("spam", 501))
    run_job("train", root, **{"${MAIL_STORE}": str(root / "vmail")})
    assert counts(site) == (121, 121)


def test_the_backup_can_be_restored(root, tmp_path):
    (root / "var/backups/spamsvm").mkdir(parents=True)
    for _ in range(2):
        run_job("backup", root)
    run("restore", tmp_path / "new", root / "var/backups/spamsvm/spamsvm.backup")
    assert counts(tmp_path / "new") == (120, 120)


def test_each_user_gets_a_digest(root, site):
    run("filter", site, "--history", "--user", KIM, stdin=sample("spam", 500))
    run_job("digest", root, **{"/usr/sbin/sendmail -t -i": f"cat > {root}/sent"})
    assert f"From: spamsvm@example.org\nTo: {KIM}\n" in (root / "sent").read_text()
