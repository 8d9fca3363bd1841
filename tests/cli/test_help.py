import subprocess
import sys

import pytest
from support import SPAMSVM, require_program

import spamsvm
from spamsvm.cli import COMMANDS
from spamsvm.cli.imap import imap
from spamsvm.cli.senders import senders
from spamsvm.cli.service import service

GROUPS = imap, senders, service
ALL_COMMANDS = [*COMMANDS, *(f"{it.name} {name}" for it in GROUPS for name in it.commands)]


def output(*arguments, **options):
    return subprocess.run([SPAMSVM, *arguments], capture_output=True, check=True, **options).stdout


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_help_has_an_example_and_fits(command):
    text = output(*command.split(), "--help").decode()
    assert f"spamsvm {command}" in text.partition("Example")[2]
    assert max(map(len, text.splitlines())) <= 80


def test_version():
    assert output("--version") == f"spamsvm {spamsvm.__version__}\n".encode()


def test_completion_knows_the_options_of_filter():
    asking = {"_SPAMSVM_COMPLETE": "bash_complete", "COMP_WORDS": "spamsvm filter --on"}
    assert output(env=asking | {"COMP_CWORD": "2"}) == b"plain,--on-error\n"


def test_the_manual_page_renders_with_every_command():
    man = [require_program("man"), "--warnings", "-l", "-"]
    done = subprocess.run(man, input=output("manual"), capture_output=True, check=True)
    assert done.stderr == b""
    assert all(f"spamsvm {command}".encode() in done.stdout for command in ALL_COMMANDS)
    assert b"--judge-inbox" in done.stdout


def test_help_imports_nothing_for_imap():
    line = [sys.executable, "-X", "importtime", "-m", "spamsvm", "--help"]
    log = subprocess.run(line, capture_output=True, check=True).stderr
    assert b"click" in log and b"imapclient" not in log and b"keyring" not in log
    assert b"flask" not in log and b"jinja2" not in log
