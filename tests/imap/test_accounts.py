import os
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
from imap.owner import printing
from imap.servers import PASSWORD, wait_until
from support import sample

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.imap.errors import AccountError
from spamsvm.imap.setup.accounts import Account, read_accounts
from spamsvm.imap.sync import state
from spamsvm.imap.sync.watching import delays
from spamsvm.imap.wire.folders import ServerFolder, layout_of
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message

HERE = Path(__file__).parent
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
        b"Trash/Old",
        b"Other/bo",
        b"x\r\n1 CLOSE",
        b"&!-",
    ]
    listed = [ServerFolder.of([flags.get(name, b"")], b"/", name) for name in names]
    layout = layout_of(listed, {"": True, "Other/": False}, Account("home"))
    assert {folder.wire: folder.role for folder in layout.folders.values()} == {
        "INBOX": "inbox",
        "[Gmail]/Alle": "aside",
        "[Gmail]/Pfui": "junk",
        "[Gmail]/Starred": "aside",
        "Spam": "aside",
        "Trash/Old": "trash",
        "&!-": "own",
    }
    assert layout.junk.name == "[Gmail]/Pfui" and "rename it" in layout.problems[0]


def test_the_delay_grows_up_to_five_minutes():
    assert list(islice(delays(), 11)) == [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]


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
    assert "refused the user name or the password" in kim.run("watch", status=1)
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


def test_add_asks_tests_and_keeps_the_password_in_the_keyring(new_owner, tmp_path):
    kim = new_owner().fill()
    kim.config.write_text("# mine\n")
    vault = {"PYTHON_KEYRING_BACKEND": "file_keyring.FileKeyring", "VAULT": str(tmp_path / "vault")}
    options = {"env": os.environ | vault | {"PYTHONPATH": str(HERE)}, "start_new_session": True}
    asking = ["add", "--ca-file", kim.server.certificate]
    answers = f"127.0.0.1:{kim.server.port}\n{kim.user}\n\n"
    kim.run(*asking, stdin=answers + "wrong\n", status=1, **options)
    kim.run(*asking, "--dry-run", stdin=f"{answers}{PASSWORD}\n", **options)
    assert kim.config.read_text() == "# mine\n" and not (tmp_path / "vault").exists()
    assert "new spam goes here" in kim.run(*asking, stdin=f"{answers}{PASSWORD}\n", **options)
    assert kim.config.read_text().startswith("# mine\n")
    assert "Learned 40 ham and 40 spam" in kim.run("sync", **options)
    written = [path for path in kim.config.parent.rglob("*") if path.is_file()]
    assert not any("pä55".encode() in path.read_bytes() for path in written)
    (kept,) = kim.model.glob("imap/*.sqlite")
    assert kept.stat().st_mode & 0o77 == 0 and b"example.org" not in kept.read_bytes()


@pytest.fixture
def stored(tmp_path):
    """The state as the first release wrote it. Every later one must open it."""
    path = Path(state.state_path(str(tmp_path), "home"))
    assert path.name == "home-4ea14058.sqlite"
    path.parent.mkdir()
    path.write_bytes((HERE / "stored/1.sqlite").read_bytes())
    return path


def test_a_stored_state_opens(stored, tmp_path):
    with state.opened(str(tmp_path), Account("home")) as known:
        assert {it.role for it in known.folders().values()} == {"inbox", "junk", "sent", "trash"}
        (moving,) = known.due("INBOX", state.Task.COPIED)
        assert known.known_at(moving).filed_to == moving.target == "Junk"
        assert known.has_sent([b"m300@example.org"]) and not known.has_sent([b"m1@example.org"])
        assert known.is_rescued(identity(Message(sample("spam", 100))))


def test_a_newer_or_damaged_state_is_named(stored, tmp_path):
    with closing(sqlite3.connect(stored)) as connection:
        connection.execute(f"PRAGMA user_version = {state.FORMAT_VERSION + 1}")
    with pytest.raises(NewerReleaseError), state.opened(str(tmp_path), Account("home")):
        pass
    stored.write_bytes(b"nonsense" * 999)
    with pytest.raises(ModelError, match="damaged"), state.opened(str(tmp_path), Account("home")):
        pass
