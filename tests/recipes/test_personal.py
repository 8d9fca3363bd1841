"""The recipes that a user installs at home: procmail, maildrop, cron and mutt."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
from recipes.systems import RECIPES, holds, mail_in, make_maildir, require, sent_by
from server.harness import Server, counts
from support import message, prose, require_program, run, sample, write_folder

from spamsvm.decision.headers import folder_fields, stamped_with
from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500) + b"From now on\n.\n\n"


def procmail(home, recipe):
    settings = [f"{name}={value}" for name, value in home.environment.items()]
    return lambda raw: home.run([require_program("procmail"), "-m", *settings, recipe], raw)


def maildrop(home):
    # maildrop takes HOME from the password file, and clears the environment.
    settings = "".join(f'{name}="{value}"\n' for name, value in home.environment.items())
    recipe = home.path / ".mailfilter"
    recipe.write_text(settings + (RECIPES / "mailfilter").read_text())
    recipe.chmod(0o600)
    return lambda raw: home.run([require_program("maildrop"), recipe], raw)


@pytest.fixture(params=["procmail", "maildrop"])
def deliver(request, home):
    return maildrop(home) if request.param == "maildrop" else procmail(home, RECIPES / "procmailrc")


def test_mail_is_sorted_whatever_verdict_it_claims(home, deliver):
    deliver(b"X-Spam-Flag: NO\n" + SPAM)
    deliver(b"X-Spam-Flag: YES\n" + HAM)
    assert holds(home.junk, SPAM) and holds(home.inbox, HAM)


@pytest.mark.parametrize("recipe", ["procmailrc", "procmailrc-sorting", "mailfilter"])
@pytest.mark.parametrize("envelope", [b"", b"From ada@example.org Mon Mar  2 10:00:00 2026\n"])
def test_a_verdict_that_the_body_quotes_is_not_obeyed(home, recipe, envelope):
    deliver = maildrop(home) if recipe == "mailfilter" else procmail(home, RECIPES / recipe)
    make_maildir(home.inbox / ".Work")
    quoted = (
        stamped_with(b"", folder_fields("Work")) + b"X-Spam-Flag: YES\nX-SpamSVM: spam; score=1\n"
    )
    quoting = b"Return-Path: <ada@example.org>\n" + (HAM + quoted).replace(b"\n", b"\r\n")
    for raw in (quoting, SPAM):
        deliver(envelope + raw)
    assert (len(mail_in(home.inbox)), len(mail_in(home.junk))) == (1, 1)


def test_a_sender_can_be_allowed_or_blocked(home, deliver):
    allowed, blocked = sent_by(b"A <friend@example.org>", SPAM), sent_by(b"pest@example.org", HAM)
    posing = sent_by(b'"friend@example.org" <no-friend@example.org>', SPAM)
    run("senders allow", home.model, "friend@example.org")
    run("senders block", home.model, "pest@example.org")
    for raw in (allowed, blocked, posing):
        deliver(raw)
    assert holds(home.inbox, allowed) and holds(home.junk, blocked, posing)


def test_no_mail_is_lost_to_a_damaged_model(home, deliver):
    (home.model / MODEL).write_bytes(b"junk")
    deliver(SPAM)
    assert holds(home.inbox, SPAM) and b"X-SpamSVM: error" in mail_in(home.inbox)[0]


def test_no_mail_is_lost_to_a_broken_installation(home, deliver):
    command = home.path / ".local/bin/spamsvm"
    command.unlink()
    command.write_text("#!/bin/sh\necho part; exit 127\n")
    command.chmod(0o755)
    deliver(SPAM)
    assert holds(home.inbox, SPAM)


def procmail_with(home, command, condition):
    text = (RECIPES / "procmailrc").read_text().replace("spamsvm filter", command)
    (home.path / ".procmailrc").write_text(text.replace("^^(From .*$)?X-SpamSVM: spam;", condition))
    return procmail(home, home.path / ".procmailrc")


@pytest.mark.parametrize(
    ("command", "condition"),
    [
        ("spamsvm-bogofilter -e -p", "^X-Bogosity: Spam, tests=bogofilter"),
        ("spamsvm filter", "^X-Spam-Status: Yes"),
        ("spamsvm filter", r"^X-Spam-Level: \*\*\*\*\*"),
    ],
)
def test_the_conditions_written_for_other_filters_still_sort(home, command, condition):
    deliver = procmail_with(home, command, condition)
    deliver(SPAM)
    deliver(HAM)
    assert holds(home.junk, SPAM) and holds(home.inbox, HAM)


def test_procmail_with_spamc_loses_nothing_when_the_server_is_down(home):
    server = Server(home.path / "log", ["serve", "--model", home.model, "--port", 0])
    try:
        command = (
            f"{require_program('spamc')} -d 127.0.0.1 -p {server.address[1]} --connect-retries=1"
        )
        deliver = procmail_with(home, command, "^X-Spam-Flag: YES")
        deliver(SPAM)
    finally:
        server.stop()
    deliver(SPAM)
    assert holds(home.junk, SPAM) and holds(home.inbox, SPAM)


def test_the_nightly_training_follows_the_folders_in_silence(home):
    command = (RECIPES / "crontab").read_text().splitlines()[-1].split(None, 5)[5]
    ham, spam = counts(home.model)
    (home.inbox / "cur/1.host:2,S").write_bytes(HAM)
    (home.inbox / "cur/2.host:2,S").write_bytes(SPAM)
    home.run(["/bin/sh", "-c", command])
    assert counts(home.model) == (ham + 2, spam)
    (home.inbox / "cur/2.host:2,S").rename(home.junk / "cur/2.host:2,S")
    done = home.run(["/bin/sh", "-c", command])
    assert counts(home.model) == (ham + 1, spam + 1)
    assert done.stdout + done.stderr == b""  # cron would mail it


def press_in_mutt(home, folder, keys):
    """Returns what the terminal showed."""
    settings = f"set folder={home.inbox} spoolfile={home.inbox} mbox_type=Maildir"
    answers = "set confirmappend=no delete=yes wait_key=no"
    command = [require_program("mutt"), "-n", "-F", RECIPES / "muttrc", "-f", folder]
    command += ["-e", settings, "-e", answers, "-e", f"push {keys}<quit>"]
    environment = home.environment | {
        "TERM": "vt100",
        "PATH": f"{home.path}/.local/bin:{os.defpath}",
    }
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "rb"):
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        subprocess.run(command, env=environment, check=True, timeout=60, **streams)
        return shown.read(1 << 16)


def test_the_mutt_keys_teach_and_move(home):
    ham, spam = counts(home.model)
    (home.inbox / "cur/1.host:2,S").write_bytes(HAM)
    press_in_mutt(home, home.inbox, ",s")
    assert counts(home.model) == (ham, spam + 1)
    assert (len(mail_in(home.inbox)), len(mail_in(home.junk))) == (0, 1)
    press_in_mutt(home, home.junk, ",h")
    assert counts(home.model) == (ham + 1, spam)
    assert (len(mail_in(home.inbox)), len(mail_in(home.junk))) == (1, 0)


def test_the_mutt_key_explains(home):
    (home.inbox / "cur/1.host:2,S").write_bytes(HAM)
    first_line = run("explain", home.model, stdin=HAM).stdout.splitlines()[0]
    assert first_line in press_in_mutt(home, home.inbox, ",x")


LDA = Path("/usr/lib/dovecot/dovecot-lda")
LDA_SETTINGS = """
base_dir = {root}/run
log_path = /dev/null
ssl = no
stats_writer_socket_path =
sendmail_path = /bin/false
mail_location = maildir:{root}/Maildir
mail_plugins = sieve
namespace inbox {{
  inbox = yes
  separator = /
}}
plugin {{
  sieve = {root}/sorting.sieve
}}
"""
FOLDERS = {
    "Work/Città": ".Work.Citt&AOA-",
    'a b; $(touch hacked) `x` "q" R&D|': '.a b; $(touch hacked) `x` "q" R&-D|',
    "Gone": None,
}


def test_procmail_files_ham_into_folders_of_any_name_that_exist(home):
    def letter(folder, number):
        own = " ".join(f"{word}{len(folder)}" for word in ("one", "two", "three", "four", "five"))
        return message(f"{own}\n{prose('ham', f'{folder}{number}', 10)}", seed=number)

    for folder, directory in FOLDERS.items():
        write_folder(home.path / "old" / folder, [letter(folder, n) for n in range(30)])
        if directory:
            make_maildir(home.inbox / directory)
    run("train", home.model, "--folders", home.path / "old")
    deliver = procmail(home, RECIPES / "procmailrc-sorting")
    forged = b"X-SpamSVM-Maildir: .Work.Citt&AOA-\n"
    for raw in (*(letter(folder, 99) for folder in FOLDERS), forged + SPAM):
        deliver(raw)
    for folder, directory in FOLDERS.items():
        assert holds(home.inbox / (directory or ""), letter(folder, 99))
    assert holds(home.junk, SPAM) and not list(home.path.rglob("hacked"))
    (home.path / ".local/bin/spamsvm").unlink()
    deliver(b"X-SpamSVM-Maildir: ..\n" + HAM)
    assert len(mail_in(home.inbox)) == 2


def test_sieve_files_ham_into_folders_of_any_name_that_exist(root):
    require(LDA.exists(), "needs dovecot-core")
    names = {**FOLDERS, "Junk/../Elsewhere": None}
    for directory in filter(None, [".", *names.values()]):
        make_maildir(root / "Maildir" / directory)
    (root / "conf").write_text(LDA_SETTINGS.format(root=root))
    shutil.copy(RECIPES / "sorting.sieve", root)
    subprocess.run(["chown", "-R", "nobody", root], check=True)
    for folder, directory in names.items():
        raw = stamped_with(HAM, folder_fields(folder))
        account = {"user": "nobody", "group": "nogroup", "env": {"HOME": root, "USER": "nobody"}}
        subprocess.run([LDA, "-c", root / "conf"], input=raw, check=True, **account)
        assert mail_in(root / "Maildir" / (directory or ""))[-1] == raw
