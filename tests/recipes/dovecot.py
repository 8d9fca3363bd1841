"""A real Dovecot on loopback, with the recipe for its version."""

import imaplib
import os
import re
import smtplib
import subprocess
from contextlib import contextmanager

from recipes.systems import (
    KIM,
    RECIPES,
    free_port,
    inbox_of,
    install,
    is_open,
    require,
    require_mounts,
)
from server.harness import wait_until
from support import require_program

# Dovecot has no way to send mail here: it neither relays nor bounces.
COMMON = """\
base_dir = {root}/run/dovecot
state_dir = {root}/run/dovecot-state
log_path = {root}/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
sendmail_path = /bin/false
postmaster_address = postmaster@example.org
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Zzyzx {{
    special_use = \\Trash
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp}
  }}
}}
!include {root}/etc/dovecot/conf.d/*.conf
"""
BY_VERSION = {
    "2.3": """\
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid=nobody gid=mail home={root}/home/%n
}}
""",
    "2.4": """\
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
mail_driver = maildir
mail_path = ~/Maildir
passdb static {{
  password = secret
}}
userdb static {{
  fields {{
    uid = nobody
    gid = mail
    home = {root}/home/%{{user | username}}
  }}
}}
""",
}
# A Debian 13 tree with dovecot-imapd, dovecot-lmtpd, dovecot-sieve and spamc: see .ci/mail-systems.
DEBIAN_13 = os.environ.get("DEBIAN_13_ROOT", "/opt/debian-13")
IN_TREE = """
for path in /dev /proc /tmp /etc/passwd /etc/group; do mount --rbind $path "$0$path" || exit; done
exec chroot "$0" "$@"
"""


class Dovecot:
    def __init__(self, root):
        self.root, self.inbox = root, inbox_of(root, KIM)
        self.junk = self.inbox / ".Junk"
        self.imap_port, self.lmtp_port = free_port(), free_port()

    def deliver(self, raw):
        with smtplib.LMTP("127.0.0.1", self.lmtp_port, "example.org") as client:
            client.sendmail("sam@example.org", KIM, raw.replace(b"\n", b"\r\n"))

    def move_all(self, source, target):
        with imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=60) as client:
            client.login(KIM, "secret")
            client.create(target)
            client.select(source)
            assert client.uid("MOVE", "1:*", target)[0] == "OK"

    def wait_for_lessons(self):
        wait_until(lambda: not any((self.root / "var/spool/spamsvm").iterdir()))


@contextmanager
def running_dovecot(root, version="2.3"):
    prefix = _command_prefix(version)
    dovecot, path = Dovecot(root), root / "dovecot.conf"
    ports = {"imap": dovecot.imap_port, "lmtp": dovecot.lmtp_port}
    path.write_text((BY_VERSION[version] + COMMON).format(root=root, **ports))
    install(f"dovecot/95-spamsvm-{version}.conf", root, "etc/dovecot/conf.d")
    for recipe in (RECIPES / "dovecot").iterdir():
        if recipe.suffix != ".conf":
            install(f"dovecot/{recipe.name}", root, "etc/dovecot/spamsvm")
    subprocess.run([*prefix, "sievec", "-c", path, root / "etc/dovecot/spamsvm"], check=True)
    with subprocess.Popen([*prefix, "/usr/sbin/dovecot", "-F", "-c", path]) as process:
        try:
            wait_until(lambda: process.poll() is not None or all(map(is_open, ports.values())))
            yield dovecot
        finally:
            process.terminate()
            print(*re.findall(r".*(?:Error|Fatal).*\n", (root / "dovecot.log").read_text()), end="")


def _command_prefix(version):
    if version == "2.4" and os.path.isdir(DEBIAN_13):
        require_mounts()
        return ["unshare", "--mount", "sh", "-c", IN_TREE, DEBIAN_13]
    require_program("spamc")
    installed = subprocess.check_output([require_program("dovecot"), "--version"], text=True)
    require(installed.startswith(version), f"needs Dovecot {version}; see .ci/mail-systems")
    return []
