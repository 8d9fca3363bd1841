"""Messages a second, latency and memory of `spamsvm serve` and Debian's spamd, in one run.

    python benchmarks/server.py CORPUS

CORPUS holds the folders ham and spam. spamsvm is trained on every other message, and both servers
are asked to PROCESS the rest, over a Unix socket. spamd runs with its network tests off.
"""

import argparse
import itertools
import os
import random
import selectors
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.mail.mailboxes.paths import read_paths

SPAMSVM = str(Path(sys.executable).with_name("spamsvm"))
ROUNDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--spamd-requests", type=int, default=500, help="0 leaves spamd out")
    options = parser.parse_args()
    spamd = shutil.which("spamd", path=os.environ["PATH"] + ":/usr/sbin")
    if options.spamd_requests and not spamd:
        parser.error("spamd is not installed; install it, or give --spamd-requests 0")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # spamd gives up root
        requests = train_on_half(options.corpus, folder)
        print(f"{len(requests)} messages, {options.clients} clients, {os.cpu_count()} cores\n")
        print(
            "| Server | Requests | Messages a second | Median ms | 99% ms | MB after each fifth |"
        )
        print("| --- | --- | --- | --- | --- | --- |")
        path = str(folder / "spamsvm.socket")
        with server(
            [SPAMSVM, "serve", "--model", f"{folder}/model", "--socket", path], path
        ) as pid:
            measure("spamsvm", pid, path, requests, options.requests, options.clients)
        if spamd and options.spamd_requests:
            path = str(folder / "spamd.socket")
            with server(spamd_command(spamd, path), path) as pid:
                measure("spamd", pid, path, requests, options.spamd_requests, options.clients)


def train_on_half(corpus: Path, folder: Path) -> list[bytes]:
    """Returns the other half, shuffled, as requests."""
    command, held_out = [SPAMSVM, "train", "--model", f"{folder}/model"], []
    for label in ("ham", "spam"):
        mail = [found.raw for found in read_paths([str(corpus / label)], Tally())]
        (folder / label).write_bytes(b"".join(map(mbox.entry, mail[::2])))
        command += [f"--{label}", str(folder / label)]
        held_out += mail[1::2]
    subprocess.run(command, check=True, capture_output=True)
    random.Random(0).shuffle(held_out)
    return [b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%s" % (len(m), m) for m in held_out]


def spamd_command(spamd: str, path: str) -> list[str]:
    """One child a core, all started beforehand, and no Bayes database to write to."""
    children = [
        f"--{kind}={os.cpu_count()}" for kind in ("min-children", "max-children", "max-spare")
    ]
    user = ["--username=nobody"] if os.geteuid() == 0 else []
    settings = ["--local", "--nouser-config", "--cf=use_bayes 0", "--syslog=stderr"]
    return [spamd, f"--socketpath={path}", *settings, *children, *user]


@contextmanager
def server(command: list[str], path: str) -> Iterator[int]:
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while not os.path.exists(path):
                if process.poll() is not None:
                    log.seek(0)
                    sys.exit(log.read().decode())
                time.sleep(0.1)
            yield process.pid
        finally:
            process.terminate()


def measure(
    name: str, pid: int, path: str, requests: list[bytes], count: int, clients: int
) -> None:
    load(path, iter(requests[-2 * clients :]), clients)  # warms up
    endless = itertools.cycle(requests)
    latencies: list[float] = []
    memory, seconds = [], 0.0
    for _ in range(ROUNDS):
        start = time.perf_counter()
        latencies += load(path, itertools.islice(endless, count // ROUNDS), clients)
        seconds += time.perf_counter() - start
        memory.append(f"{megabytes(pid):.0f}")
    percentiles = statistics.quantiles(latencies, n=100, method="inclusive")
    print(
        f"| {name} | {len(latencies):,} | {len(latencies) / seconds:,.0f} "
        f"| {percentiles[49] * 1000:,.1f} | {percentiles[98] * 1000:,.1f} | {', '.join(memory)} |"
    )


def load(path: str, requests: Iterator[bytes], clients: int) -> list[float]:
    """The seconds that each request took, with `clients` of them under way at all times."""
    latencies = []
    with selectors.DefaultSelector() as selector:
        while True:
            for request in itertools.islice(requests, clients - len(selector.get_map())):
                start, client = time.perf_counter(), socket.socket(socket.AF_UNIX)
                client.connect(path)
                client.sendall(request)
                client.shutdown(socket.SHUT_WR)
                selector.register(client, selectors.EVENT_READ, (client, start, bytearray()))
            if not selector.get_map():
                return latencies
            for key, _ in selector.select():
                client, start, reply = key.data
                if chunk := client.recv(1 << 17):
                    reply += chunk
                    continue
                latencies.append(time.perf_counter() - start)
                selector.unregister(client)
                client.close()
                if b"X-Spam-Status: " not in reply or b"X-SpamSVM: error" in reply:
                    sys.exit(f"no verdict: {bytes(reply[:80])!r}")


def megabytes(pid: int) -> float:
    """The memory of a process and its children, with shared pages counted once."""
    process = Path(f"/proc/{pid}")
    own = (process / "smaps_rollup").read_text().split("Pss:")[1].split()[0]
    children = (process / f"task/{pid}/children").read_text().split()
    return int(own) / 1024 + sum(megabytes(int(child)) for child in children)


if __name__ == "__main__":
    main()
