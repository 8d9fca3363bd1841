import subprocess

import pytest
from support import SPAMSVM


@pytest.fixture
def command(own_model):
    return [f"{SPAMSVM}-bogofilter", "-d", own_model]


@pytest.fixture
def call(command, tmp_path):
    def run(*arguments, stdin=b""):
        line = [*command, *arguments]
        done = subprocess.run(line, input=stdin, cwd=tmp_path, capture_output=True, timeout=60)
        assert b"Traceback" not in done.stderr
        return done

    return run
