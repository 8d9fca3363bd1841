"""One host learns, and two score from copies that are replaced all the while."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

from recipes.systems import RECIPES, sent_by
from server.harness import Server, request, status_of, wait_until
from support import SPAMSVM, require_program, results, run, sample

ALLOWED = sent_by(b"friend@example.com", sample("spam", 500))
BLOCKED = sent_by(b"pest@example.com", sample("ham", 500))
JUNKED = sent_by(b"list@example.com", sample("ham", 501))
CASES = [  # the user, the message, and whether it is spam
    ("jo", ALLOWED, False),
    ("kim", BLOCKED, True),
    ("jo", BLOCKED, False),
    ("kim", JUNKED, True),
    ("jo", JUNKED, False),
]


def copy(source, host):
    return subprocess.run([RECIPES / "spamsvm-copy", source, host], capture_output=True).returncode


def verdict(server, user, raw):
    reply = server.ask(request("CHECK", raw, f"User: {user}"))
    return b"Spam: True" in reply if status_of(reply) == 0 else None


def test_copies_give_the_writers_verdicts_while_they_are_replaced(own_model, tmp_path):
    require_program("rsync")
    for line in (["allow", "friend@example.com"], ["block", "--user", "kim", "pest@example.com"]):
        subprocess.run([SPAMSVM, "senders", *line, "--model", own_model], check=True)
    run("learn", own_model, "--user", "kim", "spam", stdin=JUNKED)
    hosts, servers, is_over = [tmp_path / "a", tmp_path / "b"], [], Event()

    def keep_asking():
        while not is_over.wait(0.01):
            for server in servers:
                assert [verdict(server, *case[:2]) for case in CASES] == [it[2] for it in CASES]

    with ExitStack() as stack:
        for host in hosts:
            host.mkdir()
            assert copy(own_model, host) == 0 and not list(host.rglob("*.sqlite"))
            arguments = ["serve", "--model", host / "current", "--port", 0, "--per-user"]
            servers.append(Server(tmp_path / f"{host.name}.log", arguments))
            stack.callback(servers[-1].stop)
        asking = stack.enter_context(ThreadPoolExecutor()).submit(keep_asking)
        stack.callback(is_over.set)
        for number in range(600, 603):
            raw = sent_by(b"new%d@example.com" % number, sample("spam", number))
            run("learn", own_model, "ham", stdin=raw)
            run("train", own_model)  # which replaces the users' files too
            assert [copy(own_model, host) for host in hosts] == [0, 0]
            assert results(own_model, "--user", "kim", stdin=JUNKED)[0]["verdict"] == "spam"
            wait_until(lambda raw=raw: not any(it.calls_spam(raw) for it in servers))
        (tmp_path / "half").mkdir()
        (tmp_path / "half/senders.bin").write_bytes(b"")
        assert copy(tmp_path / "half", hosts[0]) and copy(tmp_path / "gone", hosts[0])
        is_over.set()
        asking.result()
        assert len(list(hosts[0].glob("copy.*"))) == 1

        # Copied over in place, a file is for a moment cut short. That gives no verdict at worst.
        for path in (hosts[0] / "current").rglob("*.bin"):
            whole = path.read_bytes()
            path.write_bytes(whole[: len(whole) // 2])
            if path.parent.name != "users":
                wait_until(lambda path=path: f"{path.name} is damaged" in servers[0].log)
            assert all(verdict(servers[0], *case[:2]) in (case[2], None) for case in CASES)
            path.write_bytes(whole)
