from pathlib import Path

import pytest
from imap.owner import printing
from imap.servers import PASSWORD, wait_until

from spamsvm.imap.errors import AccountError, BusyError, UnclearLoginError, WrongSecretError
from spamsvm.imap.setup.accounts import Account, read_accounts
from spamsvm.imap.sync.watching import delay_after
from spamsvm.imap.wire.folders import ServerFolder, layout_of

CLEAN = '[imap.home]\nhost = "imap.example.org"\nuser = "kim"\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        (CLEAN.replace('"imap', '" imap') + 'port = "993"').encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "c").write_bytes(saved)
    assert read_accounts(str(tmp_path / "c")) == [Account("home", "imap.example.org", "kim")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace('"kim"', "“kim”"), "straight quotes"),
        (CLEAN.replace("imap.home", "imap"), "heading"),
        (CLEAN.replace("home", "example.org"), "needs quotes"),
        (CLEAN.replace('.org"', '.org:993"'), "name alone"),
        (CLEAN + 'password = "hunter2"', "never kept"),
        (CLEAN + "startls = true", "did you mean starttls"),
        (CLEAN + 'starttls = "false"', "true or false"),
        (CLEAN + "port = 70000", "from 1 to"),
        (CLEAN + "oauth2 = true", "password_command"),
        (CLEAN + 'client_id = "x"\nissuer = "http://127.0.0.1"', "https://"),
        (CLEAN + 'fingerprint = "AB:CD"', "64 hex digits"),
        (CLEAN + 'digest = "hourly"', "weekly"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    (tmp_path / "c").write_text(text, "utf-8")
    with pytest.raises(AccountError, match=cause) as failure:
        read_accounts(str(tmp_path / "c"))
    assert "hunter2" not in str(failure.value)


def test_roles_and_hostile_names():
    flags = {b"[Gmail]": b"\\Noselect", b"[Gmail]/Alle": b"\\All", b"[Gmail]/Pfui": b"\\Junk"}
    names = [
        *flags,
        b"[Gmail]/Starred",
        b"Spam",
        b"Work/Spam",
        b"Calendar/Birthdays",
        b"Trash/Old",
        b"Other/bo",
        b"x\r\n1 CLOSE",
        b"&!-",
    ]
    listed = [ServerFolder.of([flags.get(name, b"")], b"/", name) for name in names]
    layout = layout_of(listed, {"": True, "Other/": False}, Account("home"))
    assert {folder.wire: folder.role for folder in layout.folders.values()} == {
        "INBOX": "inbox",
        "[Gmail]/Alle": "archive",
        "[Gmail]/Pfui": "junk",
        "[Gmail]/Starred": "aside",
        "Spam": "suspect",
        "Work/Spam": "suspect",
        "Calendar/Birthdays": "aside",
        "Trash/Old": "trash",
        "&!-": "own",
    }
    assert layout.junk.name == "[Gmail]/Pfui" and "rename it" in layout.problems[0]


@pytest.mark.parametrize(
    ("error", "delays"),
    [
        (KeyError(), [1, 2, 300]),
        (BusyError("wait", 900), [900, 900, 900]),
        (UnclearLoginError(), [10, 60, 3600]),
        (WrongSecretError(), [3600, 3600, 21_600]),
    ],
)
def test_the_delay_grows_and_is_longest_where_an_account_could_be_locked(error, delays):
    assert [delay_after(error, failures) for failures in (0, 1, 50)] == delays


@pytest.mark.parametrize("server", ["dovecot", "cyrus"])
def test_starttls_verifies_the_certificate(new_owner, server):
    kim = new_owner(server)
    kim.add("Junk", [])
    kim.configure(port=kim.server.plain_port, starttls=True)
    assert "Nothing is judged" in kim.sync()
    kim.configure(port=kim.server.plain_port, starttls=True, ca_file=None)
    assert "certificate" in kim.sync(status=1)


def test_a_failed_login_names_its_cause_and_no_secret(new_owner):
    kim = new_owner()
    for settings, cause in (
        ({"ca_file": None}, "certificate"),
        ({"host": "localhost"}, "certificate"),
        ({"ca_file": "nowhere.pem"}, "nowhere.pem"),
        ({"port": kim.server.plain_port}, "starttls = true"),
        ({"password_command": printing(PASSWORD) + " >&2; exit 3"}, "status 3"),
        ({"password_command": None}, "keyring"),
    ):
        kim.configure(**settings)
        assert cause in kim.sync(status=1)
    kim.configure(password_command=f"echo >> {kim.model}.tries; " + printing("pä55x"))
    complaint = kim.first_complaint()
    assert "refused the user name or the password" in complaint and "again in 60 min" in complaint
    assert "b'" not in complaint
    assert Path(f"{kim.model}.tries").read_text() == "\n"


def test_xoauth2(new_owner):
    kim = new_owner()
    kim.add("Junk", [])
    kim.configure(oauth2=True)
    kim.sync()
    log = kim.server.root / "log"
    wait_until(lambda: f"user=<{kim.user}>, method=XOAUTH2" in log.read_text())
    kim.configure(oauth2=True, password_command="echo expired")
    assert "token" in kim.sync(status=1)


def test_a_password_that_is_not_utf8_is_just_wrong(new_owner):
    kim = new_owner()
    kim.configure(password_command="printf 'p\\344\\377'")
    assert "refused the user name or the password" in kim.sync(status=1)
    kim.configure(password_command="printf 'p\\344\\377'", oauth2=True)
    assert "refused the token" in kim.sync(status=1)
