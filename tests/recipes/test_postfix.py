import shutil
import smtplib
import subprocess

import pytest
from recipes.systems import free_port, holds, install, is_open, mail_in, relocated, require
from server.harness import wait_until
from support import require_program, sample

from spamsvm.model.directory import MODEL

SPAM, HAM = sample("spam", 500), sample("ham", 500) + b".\nAfter a lone dot.\n"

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
smtpd_relay_restrictions = reject_unauth_destination
default_transport = error
relay_transport = error
soft_bounce = yes
notify_classes =
local_header_rewrite_clients =
virtual_mailbox_domains = example.org
virtual_mailbox_base = {root}/home
virtual_mailbox_maps = inline:{{ kim@example.org=Maildir/ }}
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
postlog  unix-dgram n - n -   1 postlogd
"""


class Postfix:
    def __init__(self, root):
        self.root, self.inbox, self.port = root, root / "home/Maildir", free_port()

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

    def send(self, raw, sender="sam@example.org"):
        with smtplib.SMTP("127.0.0.1", self.port, "example.org") as client:
            client.sendmail(sender, "kim@example.org", raw.replace(b"\n", b"\r\n"))

    def deliver(self, raw, sender="sam@example.org"):
        count = len(mail_in(self.inbox))
        self.send(raw, sender)
        return wait_until(lambda: mail_in(self.inbox)[count:])[0]


@pytest.fixture
def postfix(root):
    for name in ("postfix", "spamc"):
        require_program(name)
    can_mount = subprocess.run([require_program("unshare"), "--mount", "true"]).returncode == 0
    require(can_mount, "Postfix is run in a mount namespace, and none can be made here")
    postfix = Postfix(root)
    folder = shutil.copytree("/etc/postfix", root / "postfix")
    (folder / "main.cf").write_text(MAIN.format(root=root))
    recipe = relocated("postfix/master.cf", root)
    recipe = recipe.replace("\nsmtp ", f"\n127.0.0.1:{postfix.port} ")
    (folder / "master.cf").write_text(SERVICES + recipe)
    install("postfix/spamsvm-postfix", root, "usr/local/bin")
    (root / "queue").mkdir()
    (root / "home").mkdir()
    shutil.chown(root / "home", "nobody")
    postfix.control("postfix", "start")
    try:
        wait_until(lambda: is_open(postfix.port))
        yield postfix
    finally:
        postfix.control("postfix", "stop")
        print(postfix.log)


def test_mail_is_stamped_once_and_keeps_its_sender(server, postfix):
    spam, ham = postfix.deliver(SPAM, '"a $(x); y"@example.org'), postfix.deliver(HAM, "")
    assert holds(postfix.inbox, SPAM, HAM)
    assert spam.count(b"X-SpamSVM: spam") == ham.count(b"X-SpamSVM: ham") == 1
    assert spam.startswith(b'Return-Path: <"a $(x); y"@example.org>\n')
    assert ham.startswith(b"Return-Path: <>\n")


def test_no_mail_is_lost_to_a_damaged_model_or_a_stopped_server(root, server, postfix):
    (root / "var/lib/spamsvm" / MODEL).write_bytes(b"junk")
    assert b"X-Spam-Flag: YES" in postfix.deliver(SPAM)
    server.stop()
    assert b"X-Spam" not in postfix.deliver(HAM)
    assert holds(postfix.inbox, SPAM, HAM)


def test_mail_waits_in_the_queue_while_the_client_is_missing(root, server, postfix):
    script = root / "usr/local/bin/spamsvm-postfix"
    script.write_text(script.read_text().replace("/usr/bin/spamc", "/absent/spamc"))
    postfix.send(HAM)
    wait_until(lambda: "status=deferred (temporary failure" in postfix.log)
    install("postfix/spamsvm-postfix", root, "usr/local/bin")
    postfix.control("postqueue", "-f")
    wait_until(lambda: holds(postfix.inbox, HAM))
