import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from recipes.systems import furnish, make_maildir, require, start_as_systemd_would
from support import SPAMSVM


class Home:
    """A user's home, with spamsvm installed and trained, and an empty Maildir."""

    def __init__(self, path, model):
        self.path = path
        self.inbox, self.junk = path / "Maildir", path / "Maildir/.Junk"
        self.model = shutil.copytree(model, path / "model")
        self.environment = {"HOME": str(path), "SPAMSVM_MODEL": str(self.model), "PATH": os.defpath}
        make_maildir(self.inbox)
        (path / ".local/bin").mkdir(parents=True)
        for name in ("spamsvm", "spamsvm-bogofilter"):
            (path / ".local/bin" / name).symlink_to(Path(SPAMSVM).with_name(name))

    def run(self, command, stdin=b""):
        return subprocess.run(
            command, input=stdin, env=self.environment, capture_output=True, check=True, timeout=60
        )


@pytest.fixture
def home(tmp_path, model):
    return Home(tmp_path, model)


@pytest.fixture
def root(model):
    """A stand-in for /, which the mail system's own users can enter."""
    require(os.geteuid() == 0, "a mail server must be started by root")
    previous = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        yield furnish(Path(name), model)
    os.umask(previous)


@pytest.fixture
def server(root):
    server = start_as_systemd_would(root)
    yield server
    server.stop()
