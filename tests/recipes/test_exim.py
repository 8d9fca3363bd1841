import os
import shutil
import subprocess

import pytest
from recipes.systems import JO, KIM, USER, install, mail_in, require
from support import run, sample

SPAM, HAM = sample("spam", 500), sample("ham", 500)
EXIM = "/opt/exim-unpacked/usr/sbin/exim4"

# The only transport writes to a folder, so nothing can leave the machine.
CONFIGURATION = f"""\
.include ROOT/exim/main.conf
exim_user = {USER}
exim_group = {USER}
deliver_drop_privilege = true
keep_environment =
primary_hostname = mx.example.org
spool_directory = ROOT/mail/spool
log_file_path = ROOT/mail/%slog
acl_smtp_rcpt = accept
acl_smtp_data = check_data

begin acl
check_data:
.include ROOT/exim/data-acl.conf
accept

begin routers
everyone:
  driver = accept
  transport = folder

begin transports
folder:
  driver = appendfile
  directory = ROOT/mail/Maildir
  maildir_format
"""


@pytest.fixture
def deliver(root):
    require(os.path.exists(EXIM), "Exim is not unpacked; .ci/mail-systems does that")
    for name in ("main.conf", "data-acl.conf"):
        install(f"exim/{name}", root, "exim")
    (root / "exim.conf").write_text(CONFIGURATION.replace("ROOT", str(root)))
    (root / "mail").mkdir()
    shutil.chown(root / "mail", USER, USER)

    def over_smtp(raw, to=(KIM,)):
        envelope = b"HELO example.org\nMAIL FROM:<sam@example.org>\n"
        envelope += "".join(f"RCPT TO:<{address}>\n" for address in to).encode()
        session = (envelope + b"DATA\n" + raw + b".\nQUIT\n").replace(b"\n", b"\r\n")
        command = [EXIM, "-C", root / "exim.conf", "-bs", "-odi"]
        done = subprocess.run(command, input=session, capture_output=True, check=True, timeout=60)
        assert b"250 OK id=" in done.stdout, done
        header, _, body = mail_in(root / "mail/Maildir")[-1].partition(b"\n\n")
        assert body == raw.partition(b"\n\n")[2]
        return dict(line.split(b": ") for line in header.splitlines() if line.startswith(b"X-Spam"))

    return over_smtp


def test_spam_is_flagged_whatever_verdict_it_claims(server, deliver):
    spam, ham = deliver(b"X-Spam-Flag: NO\n" + SPAM), deliver(b"X-Spam-Flag: YES\n" + HAM)
    assert spam[b"X-Spam-Flag"] == b"YES" and b"X-Spam-Flag" not in ham
    assert float(spam[b"X-Spam-Score"]) >= 5 > float(ham[b"X-Spam-Score"])
    assert server.log.count(" REPORT ") == 2


def test_mail_is_accepted_unjudged_when_the_server_is_down(deliver):
    assert deliver(SPAM) == {}


def test_one_plain_recipient_is_judged_by_their_own_filter(root, server, deliver):
    run("learn", root / "var/lib/spamsvm", "--user", KIM, "ham", stdin=SPAM)
    assert b"X-Spam-Flag" not in deliver(SPAM)
    for to in ([JO], [KIM, JO], ['"a:b/defer_ok"@example.org']):
        assert b"X-Spam-Flag" in deliver(SPAM, to)
