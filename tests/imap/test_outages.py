"""Odd answers stop nothing for good, and whoever is not being served is told."""

import json
from functools import partial

import pytest
from imap.owner import SEEN
from imap.servers import wait_until
from support import run, sample

from spamsvm.imap.wire.refusals import words_of


def age_outage(owner, hours):
    (path,) = owner.model.glob("imap/*.outage")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": hours * 3600}))


def subjects(owner):
    owner.client.select_folder("INBOX")
    found = owner.client.fetch(owner.client.search(["SUBJECT", "spam filter"]), ["ENVELOPE"])
    return [it[b"ENVELOPE"].subject.decode().partition("filter ")[2] for it in found.values()]


def test_an_outage_is_told_once_and_so_is_its_end(kim, new_owner, tmp_path):
    other = new_owner().fill()
    other.model = kim.model
    other.configure("work")
    telling = f'echo "$SPAMSVM_SUBJECT" >> {tmp_path}/told'
    kim.configure(password_command="exit 1", alert_command=telling)
    kim.sync(status=1)
    other.sync()
    assert subjects(other) == [] and not (tmp_path / "told").exists()
    age_outage(kim, 3)
    for _ in range(2):
        kim.sync(status=1)
        other.sync()
    kim.configure(alert_command=telling)
    for _ in range(2):
        kim.sync()
        other.sync()
    news = ["has stopped working for home", "works again for home"]
    assert subjects(other) == news and subjects(kim) == news[1:]
    assert (tmp_path / "told").read_text() == "".join(f"Your spam filter {it}\n" for it in news)
    assert len(kim.labels()) == 80


def test_spam_that_has_nowhere_to_go_is_an_outage(kim):
    kim.client.select_folder("INBOX")
    kim.client.rename_folder("Junk", "Zzyzx")
    kim.sync(status=1)
    age_outage(kim, 3)
    kim.sync(status=1)
    assert subjects(kim) == ["has stopped working for home"]
    kim.client.rename_folder("Zzyzx", "Junk")
    kim.sync()
    assert subjects(kim)[1:] == ["works again for home"]


def test_what_a_renamed_account_left_behind_is_named_and_can_be_removed(kim):
    kim.configure(password_command="exit 1")
    kim.sync(status=1)
    kim.configure("private")
    kim.sync()
    doctor = partial(run, "doctor", kim.model, "--config", kim.config)
    assert "imap remove home" in " ".join(doctor(status=1).stdout.decode().split())
    assert "revoke" not in kim.run("remove", "home")
    doctor()


def test_not_connected_is_passing_until_it_lasts(kim, proxy):
    proxy.refuse(rb"^LIST", b"BAD User is authenticated but not connected.")
    assert "it passes" in kim.sync(status=1)
    assert "IMAP is switched off" in kim.run("add", "home", status=1)
    age_outage(kim, 1)
    assert "IMAP is switched off" in kim.sync(status=1)
    assert "IMAP is switched off" in kim.status()["problem"]


@pytest.mark.parametrize("command", [rb"^LIST", rb"^STATUS", rb"^UID SEARCH", rb"^NAMESPACE"])
def test_an_empty_answer_is_not_taken_for_an_empty_account(kim, proxy, command):
    kim.deliver("spam", 200)
    proxy.refuse(command, b"OK completed")
    assert "answer was empty" in kim.sync(status=1)
    proxy.mend()
    kim.sync()
    assert kim.later("Junk") == [200] and len(kim.labels()) >= 80


@pytest.mark.parametrize("name", ["Lists[old", 'a "b\\ (c)', "2026", "NIL"])
def test_any_legal_name_and_an_extended_namespace(kim, proxy, name):
    kim.client.create_folder(name)
    kim.client.append(name, sample("ham", 300).replace(b"\n", b"\r\n"), SEEN)
    extended = b'* NAMESPACE (("" "." "X-PARAM" ("A" "B"))) NIL NIL\r\n'
    proxy.rewrite = lambda line: extended if line.startswith(b"* NAMESPACE") else line
    kim.sync()
    assert kim.labels()[300] == "ham"


def test_quiet_folders_cost_one_command(kim, proxy):
    for number in range(20):
        kim.add(f"Label{number}", [])
    kim.sync()
    proxy.mend()
    kim.add("Label7", [sample("ham", 300)], SEEN)
    kim.sync()
    assert kim.labels()[300] == "ham" and b"Label8" not in proxy.commands


def test_watch_outlasts_a_fault_of_its_own_and_status_shows_it(kim, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfrom spamsvm.imap.sync import passes\nwhole_pass = passes.whole_pass\n"
        "def faulty(*arguments, **options):\n"
        f"    assert os.path.exists('{tmp_path}/mended'), 'a secret'\n"
        "    whole_pass(*arguments, **options)\npasses.whole_pass = faulty\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with kim.watching(accounts=0):
        wait_until(lambda: "AssertionError" in (kim.status()["problem"] or ""))
        assert "a secret" not in kim.status()["problem"]
        (tmp_path / "mended").touch()
        wait_until(lambda: kim.status()["problem"] is None)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("b'[ALERT] No way'", "[ALERT] No way"),
        ('LIST command error: BAD [b"It\'s bad"]', "LIST command error: BAD It's bad"),
        ("unexpected response: b'x y\\r\\n'", "unexpected response: x y"),
        ("Bob's and Rob's", "Bob's and Rob's"),
    ],
)
def test_the_servers_words_are_shown_as_text(given, shown):
    assert words_of(Exception(given)) == shown
