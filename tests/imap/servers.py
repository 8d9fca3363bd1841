"""Dovecot and Cyrus on loopback, from temporary configurations. Neither can send mail."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from recipes.systems import free_port, is_open, require
from support import require_program

PASSWORD = 'pä55 "wo\\rd'
OWNER = "mail"  # owns the mail; every Debian system has this user
CYRUS = Path("/opt/cyrus-unpacked/usr/lib")  # .ci/mail-systems puts it there
OLD_SERVER = "imap_capability = IMAP4rev1 UIDPLUS"

_DOVECOT = """
base_dir = {root}/run
state_dir = {root}/run
log_path = {root}/log
listen = 127.0.0.1
protocols = imap
sendmail_path = /bin/false
ssl = required
ssl_key = <{root}/key.pem
ssl_cert = <{root}/certificate.pem
auth_mechanisms = plain xoauth2 oauthbearer
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:{root}/mail/%n
mail_fsync = never
mail_plugins = quota
plugin {{
  quota = maildir
}}
passdb {{
  driver = passwd-file
  args = username_format=all {root}/passwords
}}
userdb {{
  driver = passwd-file
  args = username_format=all {root}/passwords
  override_fields = uid={owner} gid={owner} home={root}/mail/%n
}}
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  inet_listener imaps {{
    port = {port}
  }}
  inet_listener imap {{
    port = {plain_port}
  }}
}}
"""
_CYRUS = """
configdirectory: {root}/run
defaultpartition: default
partition-default: {root}/mail
sievedir: {root}/run/sieve
sendmail: /bin/false
tls_server_cert: {root}/certificate.pem
tls_server_key: {root}/key.pem
sasl_pwcheck_method: alwaystrue
sasl_mech_list: PLAIN
autocreate_quota: 0
altnamespace: no
unixhierarchysep: no
imapidlepoll: 1
"""
_CYRUS_SERVICES = """
SERVICES {{
  imaps cmd="{programs}/imapd -s -C {root}/conf" listen="127.0.0.1:{port}" proto="tcp4" prefork=1
  imap cmd="{programs}/imapd -C {root}/conf" listen="127.0.0.1:{plain_port}" proto="tcp4"
}}
"""


class Server(NamedTuple):
    root: Path
    port: int
    plain_port: int  # for STARTTLS
    prefix: str  # of the user's folders
    password: str = PASSWORD

    @property
    def certificate(self):
        return self.root / "certificate.pem"


def wait_until(is_so, seconds=40):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)


def make_certificate(folder, names="IP:127.0.0.1"):
    request = "req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-keyout", folder / "key.pem", "-out", folder / "certificate.pem"]
    line = [require_program("openssl"), *request.split(), "-addext", f"subjectAltName={names}"]
    subprocess.run([*line, *files], check=True, capture_output=True)


@contextmanager
def dovecot(more_settings="", password=PASSWORD, files=()):
    """Any user name logs in with the password, which is also the token for XOAUTH2.

    The settings may name the `files`, which are pairs of a name and a text, below {root}.
    """
    program = require_program("dovecot")
    with _prepared("") as server:
        server = server._replace(password=password)
        settings = _DOVECOT.format(owner=OWNER, **server._asdict()) + more_settings + "\n"
        for name, text in (("conf", settings), *files):
            (server.root / name).parent.mkdir(parents=True, exist_ok=True)
            (server.root / name).write_text(text.replace("{root}", str(server.root)))
        (server.root / "passwords").write_text(f"all:{{PLAIN}}{password}::::::\n", "utf-8")
        with running(server.port, [program, "-F", "-c", server.root / "conf"]):
            yield server


@contextmanager
def cyrus():
    """Any name and password log in. Folders lie below INBOX, with dots between their levels."""
    programs = CYRUS / "cyrus/bin"
    require(programs.exists(), "needs Cyrus; see .ci/mail-systems")
    with _prepared("INBOX.") as server:
        root = server.root
        (root / "conf").write_text(_CYRUS.format(root=root))
        (root / "services").write_text(
            _CYRUS_SERVICES.format(programs=programs, **server._asdict())
        )
        for name in ("socket", "db", "proc", "lock"):
            (root / "run" / name).mkdir()
            shutil.chown(root / "run" / name, OWNER)
        shutil.chown(root / "run", OWNER)
        libraries = next(CYRUS.glob("*-linux-*"))
        environment = os.environ | {"LD_LIBRARY_PATH": str(libraries), "CYRUS_USER": OWNER}
        files = ["-C", root / "conf", "-M", root / "services", "-p", root / "run/pid"]
        with running(server.port, [programs / "master", *files], env=environment):
            yield server


@contextmanager
def _prepared(prefix):
    require(os.geteuid() == 0, "needs root, to start a mail server")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        server = Server(Path(name), free_port(), free_port(), prefix)
        root = server.root
        root.chmod(0o755)
        for folder in ("run", "mail"):
            (root / folder).mkdir()
        make_certificate(root)
        for path in (root / "mail", root / "key.pem"):
            shutil.chown(path, OWNER)
        yield server


@contextmanager
def running(port, line, **options):
    with subprocess.Popen(line, **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_open(port))
            assert process.poll() is None, "the server did not start"
            yield
        finally:
            process.terminate()
