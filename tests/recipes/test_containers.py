"""What runs in the containers, here on loopback: no test may listen anywhere else."""

import json
import os
import re
import subprocess

from recipes.systems import KIM, holds, install, new_kind_of_spam, relocated, taught
from server.harness import Server
from support import ROOT, SPAMSVM
from web.serving import Client

from recipes.dovecot import running_dovecot
from recipes.postfix import running_postfix


def test_the_images_command_prints_a_link_to_the_set_up(tmp_path):
    text = (ROOT / "Containerfile").read_text().replace("/data", str(tmp_path))
    settings = dict(re.findall(r"(\w+)=(\S+)", re.search(r"(?m)^ENV \S+(.*)", text)[1]))
    command, health = (json.loads(it) for it in reversed(re.findall(r"CMD (\[.*\])", text)))
    line = [SPAMSVM, *(it.replace("0.0.0.0", "127.0.0.1") for it in command), "--port", "0"]
    options = {"env": os.environ | settings, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, **options) as process:
        try:
            assert "Your mail address" in Client(process.stdout.readline().strip()).page
            assert "yet to learn" in subprocess.run([SPAMSVM, *health[1:]], **options).stdout
        finally:
            process.terminate()
    assert process.returncode == 0 and (tmp_path / "model/link.key").exists()


def test_postfix_and_dovecot_over_tcp(root):
    config = install("containers/config.toml", root, "etc/spamsvm")
    install("containers/spamsvm-client.conf", root, "etc/dovecot/spamsvm")
    server = Server(
        root / "log", ["serve", "--model", root / "var/lib/spamsvm", "--config", config]
    )
    first, second = new_kind_of_spam(1), new_kind_of_spam(2)
    try:
        with running_dovecot(root) as dovecot:
            settings = relocated("containers/main.cf", root)
            settings += f"virtual_transport = lmtp:inet:127.0.0.1:{dovecot.lmtp_port}\n"
            with running_postfix(root, "postfix", settings) as postfix:
                postfix.deliver(first)
                dovecot.move_all("INBOX", "Junk")
                postfix.deliver(second)
    finally:
        server.stop()
    assert taught(root) == {KIM: (0, 1)} and holds(dovecot.junk, first, second)
    assert "MILTER spam" in server.log
