"""The speed of `spamsvm serve` beside Debian's spamd, and how it bears floods of costly mail.

    python benchmarks/server.py CORPUS

CORPUS holds the folders ham and spam. spamsvm is trained on every other message, and both servers
are asked to PROCESS the rest, over a Unix socket. spamd runs with its network tests off.
Then each flood is sent to a new server, while one more client keeps asking about a small message.
"""

import argparse
import asyncio
import base64
import itertools
import multiprocessing
import os
import random
import resource
import selectors
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pdf_page import pdf_of

from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.mail.mailboxes.paths import read_paths

SPAMSVM = str(Path(sys.executable).with_name("spamsvm"))
ROUNDS = 5
KB, MB = 1 << 10, 1 << 20
FLOOD_SECONDS = 3  # after which its clients hang up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--requests", type=int, default=50_000)
    parser.add_argument("--spamd-requests", type=int, default=250, help="0 leaves spamd out")
    parser.add_argument("--floods", metavar="TEXT", help="only the floods with this in their name")
    options = parser.parse_args()
    spamd = shutil.which("spamd", path=os.environ["PATH"] + ":/usr/sbin")
    if options.spamd_requests and not spamd:
        parser.error("spamd is not installed; install it, or give --spamd-requests 0")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # spamd gives up root
        requests = [request("PROCESS", raw) for _, raw in train_on_half(options.corpus, folder)]
        if options.floods is not None:
            measure_floods(folder, options.floods)
            return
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
        measure_floods(folder, "")


def request(verb: str, raw: bytes, *headers: str) -> bytes:
    lines = [f"{verb} SPAMC/1.5", f"Content-length: {len(raw)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + raw


def ask(path: str, data: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as stream:
        client.connect(path)
        client.sendall(data)
        return stream.read()


def train_on_half(corpus: Path, folder: Path) -> list[tuple[str, bytes]]:
    """Returns the other half, shuffled, with its labels."""
    command, held_out = [SPAMSVM, "train", "--model", f"{folder}/model"], []
    for label in ("ham", "spam"):
        mail = [found.raw for found in read_paths([str(corpus / label)], Tally())]
        (folder / label).write_bytes(b"".join(map(mbox.entry, mail[::2])))
        command += [f"--{label}", str(folder / label)]
        held_out += [(label, raw) for raw in mail[1::2]]
    subprocess.run(command, check=True, capture_output=True)
    random.Random(0).shuffle(held_out)
    return held_out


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
    """The resident memory of a process and all its descendants."""
    process, total = Path(f"/proc/{pid}"), 0.0
    with suppress(OSError):  # it has just ended
        total += int((process / "statm").read_text().split()[1]) * resource.getpagesize() / MB
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                # Until it runs its own program, a new child shows the server's memory.
                if Path(f"/proc/{child}/comm").read_text() != "spamsvm\n":
                    total += megabytes(int(child))
    return total


@contextmanager
def memory_samples(pid: int) -> Iterator[list[float]]:
    samples, done = [megabytes(pid)], threading.Event()

    def sample() -> None:
        while not done.wait(0.02):
            samples.append(megabytes(pid))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


class Flood(NamedTuple):
    name: str
    clients: int
    make: Callable[[], bytes]  # what each client sends, again and again
    is_milter: bool = False


def mail(body: bytes, fields: bytes = b"Content-Type: text/html; charset=windows-1252") -> bytes:
    return b"From: sam@example.org\nSubject: hello\n%s\n\n%s" % (fields, body)


def costly(size: int) -> bytes:
    """Each byte is the sign for a half, which grows to three characters when it is normalised."""
    return mail(b"\xbd" * size)


def many_parts(size: int) -> bytes:
    part = b"--b\nContent-Type: text/html\n\n<a href=//a.example.org>a\n"
    return mail(part * (size // len(part)), b"Content-Type: multipart/mixed; boundary=b")


def pdf() -> bytes:
    file = pdf_of(b"BT /F1 9 Tf " + b"(word) Tj 1 1 Td " * 100_000 + b"ET")
    fields = b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64"
    return mail(base64.encodebytes(file), fields)


def packets(*steps: bytes) -> bytes:
    negotiation = b"O" + b"".join(number.to_bytes(4) for number in (6, 0x1FF, 0x1FFFFF))
    return b"".join(len(step).to_bytes(4) + step for step in (negotiation, *steps))


def by_milter(raw: bytes) -> bytes:
    head, _, body = raw.partition(b"\n\n")
    fields = [b"L%s\0%s\0" % tuple(line.split(b": ", 1)) for line in head.split(b"\n")]
    pieces = [b"B" + body[at : at + 65535] for at in range(0, len(body), 65535)]
    envelope = b"M<sam@example.org>\0", b"R<kim@example.org>\0"
    return packets(*envelope, *fields, b"N", *pieces, b"E", b"Q")


def bomb() -> bytes:
    return request("PROCESS", zlib.compress(costly(60 * MB)), "Compress: zlib")


def lesson(raw: bytes) -> bytes:
    return request("TELL", raw, "User: kim", "Message-class: spam", "Set: local")


FLOODS = [
    Flood("CHECK, 1 MB", 100, lambda: request("CHECK", costly(MB))),
    Flood("CHECK, 60 MB", 6, lambda: request("CHECK", costly(60 * MB))),
    Flood("PROCESS, 60 MB", 6, lambda: request("PROCESS", costly(60 * MB))),
    Flood("TELL, 60 MB", 6, lambda: lesson(costly(60 * MB))),
    Flood("REPORT, 2 KB of MIME parts", 1000, lambda: request("REPORT", many_parts(2 * KB))),
    Flood("REPORT, 15 KB", 1000, lambda: request("REPORT", costly(15 * KB))),
    Flood("PROCESS, 250 KB", 500, lambda: request("PROCESS", costly(250 * KB))),
    Flood("CHECK, a slow PDF", 200, lambda: request("CHECK", pdf())),
    Flood("PROCESS, 60 MB in 60 KB of zlib", 200, bomb),
    Flood("Idle after half a request", 2000, lambda: request("CHECK", costly(200 * KB))[: 99 * KB]),
    Flood("Milter, 1 MB", 100, lambda: by_milter(costly(MB)), True),
    Flood("Milter, 60 MB", 6, lambda: by_milter(costly(60 * MB)), True),
    Flood("Milter, 15 KB", 1000, lambda: by_milter(costly(15 * KB)), True),
    Flood("Milter, a slow PDF", 200, lambda: by_milter(pdf()), True),
    Flood("Milter, tiny packets", 200, lambda: packets(*[b"Bab"] * 100_000, b"E", b"Q"), True),
    Flood("Milter, long recipients", 2000, lambda: packets(*[b"R" + b"a" * 400] * 1000), True),
    Flood("Milter, idle in a packet", 2000, lambda: packets(b"B" * 128 * KB)[:-1], True),
]


def measure_floods(folder: Path, wanted: str) -> None:
    print("\n| Flood | Clients | Slowest small request, s | Peak MB |\n| --- | --- | --- | --- |")
    path, milter = str(folder / "spamd"), str(folder / "milter")
    command = [SPAMSVM, "serve", "--model", f"{folder}/model", "--per-user", "--history"]
    command += ["--allow-tell", "--socket", path, "--milter-socket", milter]
    small = mail(b"Shall we meet for lunch on Friday, and go over the plans?\n" * 80)
    for flood in (flood for flood in FLOODS if wanted in flood.name):
        sender = multiprocessing.Process(
            target=send_flood, args=(flood, milter if flood.is_milter else path)
        )
        with server(command, milter) as pid:
            sender.start()
            with memory_samples(pid) as memory:
                slowest = 0.0
                while sender.is_alive():
                    start = time.perf_counter()
                    if b"Spam: " not in (reply := ask(path, request("CHECK", small))):
                        sys.exit(f"no verdict during {flood.name}: {reply!r}")
                    slowest = max(slowest, time.perf_counter() - start)
                    time.sleep(0.02)
        if sender.exitcode:
            sys.exit(f"could not send {flood.name}")
        print(
            f"| {flood.name} | {flood.clients:,} | {slowest:.2f} | {max(memory):.0f} |", flush=True
        )


def send_flood(flood: Flood, path: str) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    data = memoryview(flood.make())

    async def keep_sending() -> None:
        loop = asyncio.get_running_loop()
        while True:
            with socket.socket(socket.AF_UNIX) as client, suppress(ConnectionError):
                client.connect(path)
                client.setblocking(False)
                await loop.sock_sendall(client, data)
                while await loop.sock_recv(client, MB):
                    pass
            await asyncio.sleep(0)

    async def all_clients() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FLOOD_SECONDS), asyncio.TaskGroup() as clients:
                for _ in range(flood.clients):
                    clients.create_task(keep_sending())

    asyncio.run(all_clients())


if __name__ == "__main__":
    main()
