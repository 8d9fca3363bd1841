from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path

import pytest
from imap.owner import Owner
from imap.proxy import Proxy
from imap.servers import OLD_SERVER, cyrus, dovecot
from imapclient import IMAPClient

_ROLES = "namespace inbox {\ninbox = yes\n" + "".join(
    f'mailbox "{name}" {{\nspecial_use = \\{role}\n}}\n'
    for name, role in {"Schräg": "Junk", "Korb": "Trash", "Alles": "All", "Weg": "Sent"}.items()
)
# All Mail as a true view of every folder, with Junk and Trash, as Proton's is.
_VIEW = """mail_plugins = $mail_plugins virtual
namespace inbox {
inbox = yes
}
namespace views {
prefix = Views.
separator = .
subscriptions = no
location = virtual:{root}/views:INDEX=~/views
mailbox Everything {
special_use = \\All
}
}"""
_SERVERS = {
    "view": partial(dovecot, _VIEW, files=[("views/Everything/dovecot-virtual", "*\n  all\n")]),
    "plain": partial(dovecot, password="plain-word"),
    "dovecot": partial(dovecot, _ROLES + "}"),
    "old": partial(dovecot, OLD_SERVER),  # no MOVE, IDLE, CONDSTORE, NAMESPACE or SPECIAL-USE
    "small": partial(dovecot, OLD_SERVER + "\nplugin {\nquota_rule = *:messages=84\n}"),
    "unsafe": partial(dovecot, "imap_capability = IMAP4rev1"),
    "cyrus": cyrus,
}


@pytest.fixture(autouse=True)
def _keep_away_from_the_users_files(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def vault(monkeypatch, tmp_path):
    """Gives the commands a keyring, and returns its file."""
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "file_keyring.FileKeyring")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("VAULT", str(tmp_path / "vault"))
    return tmp_path / "vault"


@pytest.fixture(scope="session")
def server_called():
    """Each server is started when it is first wanted, and each test has a user of its own."""
    with ExitStack() as running:
        yield cache(lambda name: running.enter_context(_SERVERS[name]()))


@pytest.fixture
def new_owner(server_called, tmp_path):
    owners = []

    def make(name="dovecot"):
        owners.append(Owner(server_called(name), tmp_path / f"owner{len(owners)}"))
        return owners[-1]

    yield make
    for owner in owners:
        with suppress(OSError, IMAPClient.Error):
            owner.client.shutdown()


@pytest.fixture
def kim(new_owner, request):
    """Has 40 ham and 40 spam, which the filter has learned."""
    owner = new_owner(getattr(request, "param", "dovecot")).fill()
    owner.sync()
    return owner


@pytest.fixture
def proxy(kim):
    with Proxy(kim.server) as running:
        kim.configure(port=running.port)
        yield running
