"""Beside Debian's rspamd, behind Postfix. It loads no module or map that would use the network."""

import re
import shutil
import subprocess
from contextlib import contextmanager

from recipes.systems import USER, free_port, install, is_open, port_for, start_as_systemd_would
from server.harness import wait_until
from support import message, prose, require_program, sample

from recipes.postfix import running_postfix

SETTINGS = """
options {{
    pidfile = "{root}/rspamd/pid";
    control_socket = "{root}/rspamd/control";
    filters = "regexp";
    disable_monitoring = true;
    disable_hyperscan = true;
    url_tld = "{root}/rspamd/suffixes";
    hs_cache_dir = "{root}/rspamd";
    dns {{ nameserver = ["127.0.0.1:{nowhere}"]; }}
}}
logging {{ type = "file"; filename = "{root}/rspamd/log"; }}
lang_detection {{ languages = "{root}/rspamd"; }}
actions {{ reject = 15; add_header = 6; }}
worker "rspamd_proxy" {{
    bind_socket = "127.0.0.1:{port}";
    milter = yes;
    count = 1;
    upstream "local" {{ default = yes; self_scan = yes; }}
}}
modules {{
    path = "/usr/share/rspamd/plugins/external_services.lua";
    path = "/usr/share/rspamd/plugins/milter_headers.lua";
}}
milter_headers {{ use = ["x-spamd-result", "x-spam-status"]; skip_local = false; }}
regexp {{ ITS_OWN {{ re = "Subject=/lottery/H"; score = 8; }} }}
external_services {{
    .include(try=true) "{root}/rspamd/external_services.conf"
}}
group "external_services" {{
    .include(try=true) "{root}/rspamd/external_services_group.conf"
}}
"""
SPAM, HAM = sample("spam", 500), sample("ham", 500)
ITS_SPAM = message(prose("ham", 501), seed=501, subject="lottery")


@contextmanager
def running_rspamd(root):
    folder, port = root / "rspamd", port_for(root, "11332")
    folder.mkdir(exist_ok=True)
    shutil.chown(folder, "nobody")
    (folder / "suffixes").write_text("org\n")  # the whole list takes long to compile
    (folder / "conf").write_text(SETTINGS.format(root=root, port=port, nowhere=free_port()))
    line = [require_program("rspamd"), "-f", "-u", "nobody", "-g", USER, "-c", folder / "conf"]
    places = (f"--var={name}={folder}" for name in ("DBDIR", "RUNDIR", "LOCAL_CONFDIR"))
    with subprocess.Popen([*line, *places]) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_open(int(port)))
            yield
        finally:
            process.terminate()
            print((folder / "log").read_text())


def test_rspamd_asks_and_adds_the_verdict_to_its_score(root, server):
    for name in ("external_services.conf", "external_services_group.conf"):
        install(f"rspamd/{name}", root, "rspamd")
    only_rspamd = f"\nspamsvm_milter = inet:127.0.0.1:{port_for(root, '11332')}\n"
    forged = b"X-Spam-Status: No, score=0.1 required=5.0 tests=NONE autolearn=no\n"
    with running_rspamd(root), running_postfix(root, "postfix", only_rspamd) as postfix:
        spam, ham = postfix.deliver(forged + SPAM), postfix.deliver(HAM)
        server.stop()
        unasked = postfix.deliver(sample("spam", 502))
    assert b"SPAMSVM_SPAM(7.00)" in spam
    assert b"X-Spam: Yes" in spam and b"X-Spam: Yes" not in ham + unasked
    assert b"SPAMSVM_FAIL" in unasked


def test_as_two_milters_each_keeps_its_verdict(root):
    server = start_as_systemd_would(root, "--headers", "own")
    try:
        with running_rspamd(root), running_postfix(root, "postfix-rspamd") as postfix:
            ours, its = postfix.deliver(b"X-SpamSVM: ham\n" + SPAM), postfix.deliver(ITS_SPAM)
    finally:
        server.stop()
    assert re.findall(rb"X-SpamSVM: (\w+)", ours) == [b"spam"] and b"X-Spam-Status: No" in ours
    assert b"X-SpamSVM: ham" in its and b"X-Spam: Yes" in its and b"X-Spam-Status: Yes" in its
