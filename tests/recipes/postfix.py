"""A real Postfix on loopback, with one of the recipes."""

import shutil
import smtplib
import subprocess
from contextlib import contextmanager

from recipes.systems import KIM, free_port, inbox_of, is_open, mail_in, relocated, require_mounts
from server.harness import wait_until
from support import require_program

MAIN = """\
compatibility_level = 3.6
queue_directory = {root}/queue
data_directory = {root}/data
maillog_file = {root}/postfix.log
maillog_file_prefixes = {root}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
smtpd_peername_lookup = no
in_flow_delay = 0
smtpd_relay_restrictions = reject_unauth_destination
default_transport = error
relay_transport = error
soft_bounce = yes
notify_classes =
local_header_rewrite_clients =
virtual_mailbox_domains = example.org
virtual_mailbox_base = {root}/home
virtual_mailbox_maps = inline:{{ kim@example.org=kim/Maildir/, jo@example.org=jo/Maildir/ }}
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
"""

# There is no smtp client among these, so nothing can leave the machine.
SERVICES = """\
pickup   unix       n - n 60  1 pickup
cleanup  unix       n - n -   0 cleanup
qmgr     unix       n - n 300 1 qmgr
rewrite  unix       - - n -   - trivial-rewrite
bounce   unix       - - n -   0 bounce
defer    unix       - - n -   0 bounce
trace    unix       - - n -   0 bounce
flush    unix       n - n -   0 flush
proxymap unix       - - n -   - proxymap
anvil    unix       - - n -   1 anvil
error    unix       - - n -   - error
retry    unix       - - n -   - error
virtual  unix       - n n -   - virtual
lmtp     unix       - - n -   - lmtp
scache   unix       - - n -   1 scache
postlog  unix-dgram n - n -   1 postlogd
"""


class Postfix:
    def __init__(self, root):
        self.root, self.inbox = root, inbox_of(root, KIM)
        self.port, self.submission_port = free_port(), free_port()

    @property
    def log(self):
        return (self.root / "postfix.log").read_text()

    def control(self, *command):
        # sendmail takes its configuration from /etc/postfix alone, so ours is mounted there, for
        # this command and its children only.
        script = 'mount --bind "$0" /etc/postfix && exec "$@"'
        private = [require_program("unshare"), "--mount", "sh", "-c", script, self.root / "postfix"]
        subprocess.run(
            [*private, require_program(command[0]), *command[1:]], check=True, timeout=60
        )

    def send(self, raw, sender="sam@example.org", to=(KIM,), port=None):
        with smtplib.SMTP("127.0.0.1", port or self.port, "example.org") as client:
            client.sendmail(sender, to, raw.replace(b"\n", b"\r\n"))

    def deliver(self, raw, sender="sam@example.org", to=(KIM,), port=None):
        """Returns the first recipient's copy, once everyone has theirs."""
        before = {user: set(self._mail_of(user)) for user in to}
        self.send(raw, sender, to, port)
        wait_until(lambda: all(set(self._mail_of(user)) - before[user] for user in to))
        (copy,) = set(self._mail_of(to[0])) - before[to[0]]
        return copy

    def _mail_of(self, user):
        inbox = inbox_of(self.root, user)
        return mail_in(inbox) + mail_in(inbox / ".Junk")


@contextmanager
def running_postfix(root, recipe, settings=""):
    require_program("postfix")
    require_mounts()
    postfix = Postfix(root)
    folder = shutil.copytree("/etc/postfix", root / "postfix")
    main = MAIN.format(root=root) + relocated(f"{recipe}/main.cf", root) + settings
    (folder / "main.cf").write_text(main)
    services = SERVICES + f"127.0.0.1:{postfix.submission_port} inet n - y - - smtpd\n"
    services += relocated(f"{recipe}/master.cf", root)
    (folder / "master.cf").write_text(services.replace("\nsmtp ", f"\n127.0.0.1:{postfix.port} "))
    (root / "queue").mkdir()
    postfix.control("postfix", "start")
    try:
        wait_until(lambda: is_open(postfix.port))
        yield postfix
    finally:
        postfix.control("postfix", "abort")
        print(postfix.log)
