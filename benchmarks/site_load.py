"""A whole site on one server: many users' filters, many lessons at once, and a move in Dovecot.

    python benchmarks/site_load.py CORPUS

CORPUS holds the folders ham and spam. The site is trained on every other message. Every user's
corrections are drawn from the rest and contradict its labels, which is the costliest case. The move
needs root, Dovecot and the test extra, and uses made-up mail.
"""

import argparse
import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import spamsvm
from server import SPAMSVM, ask, load, memory_samples, request, server, train_on_half

from spamsvm.mail.mailboxes.found import Found
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.model.directory import LOCK
from spamsvm.model.personal import file_of
from spamsvm.store import intake
from spamsvm.store.observations import Observation, PlacedBy, resolve
from spamsvm.store.samples import Record
from spamsvm.store.transaction import writing

CORRECTIONS, AT_ONCE, REQUESTS = 50, 500, 10_000
SECONDS_BETWEEN_LESSONS = 3
OPPOSITE = {"ham": Role.JUNK, "spam": Role.INBOX}

Mail = list[tuple[str, bytes]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--users", type=int, default=1000)
    options = parser.parse_args()
    users = [f"user{number}@example.org" for number in range(options.users)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mail = train_on_half(options.corpus, folder)
        print("| What | Measured |\n| --- | --- |")
        if os.geteuid() == 0 and shutil.which("doveadm"):
            measure_move(folder / "model")
        for flags in ([], ["--per-user"]):
            measure_lessons(folder, mail, flags)
        measure_refit(folder / "model", mail, users)
        for flags in ([], ["--history"]):
            measure_scoring(folder, mail, users, flags)
        measure_corrections(folder, mail, users)


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def serve_command(model: Path, *flags: str) -> tuple[list[str], str]:
    path = f"{model}.socket"
    return [SPAMSVM, "serve", "--model", str(model), "--socket", path, "--allow-tell", *flags], path


def teach(path: str, user: str, label: str, raw: bytes) -> None:
    headers = f"User: {user}", f"Message-class: {label}", "Set: local"
    if b" EX_OK" not in (reply := ask(path, request("TELL", raw, *headers))):
        sys.exit(f"not learned: {reply!r}")


def measure_lessons(folder: Path, mail: Mail, flags: list[str]) -> None:
    model = shutil.copytree(folder / "model", folder / f"copy{len(flags)}")
    spam = [raw for label, raw in mail if label == "spam"][:AT_ONCE]
    command, path = serve_command(model, *flags)
    with server(command, path), ThreadPoolExecutor(AT_ONCE) as pool:
        start = time.perf_counter()
        list(pool.map(lambda raw: teach(path, "kim", "spam", raw), spam))
        seconds = time.perf_counter() - start
    row(f"{len(spam)} TELLs at once, for {'a user' if flags else 'the site'}", f"{seconds:.1f} s")


def measure_refit(model: Path, mail: Mail, users: list[str]) -> None:
    """Stores the corrections with no fit, so that one `train` fits them all, amid lessons."""
    rng = random.Random(0)
    with writing(str(model)) as transaction:
        found = [Found(raw, label) for label, raw in mail]
        prepared = intake.prepared(found, transaction.site.settings(), 1, lambda *_: False)
        distinct = list({message.id: (each.source, message) for each, message in prepared}.values())
        for user in users:
            transaction.store = transaction.site.of_user(user)
            for label, message in rng.sample(distinct, CORRECTIONS):
                seen = [Observation(OPPOSITE[label], PlacedBy.TAUGHT, time=time.time())]
                transaction.add(message, Record(seen, resolve(seen), ""))
        transaction.store = transaction.site
        transaction.leave_model_behind()
    command, path = serve_command(model, "--per-user")
    waits, lessons = [], itertools.cycle(mail)
    with server(command, path), ThreadPoolExecutor(1) as pool:
        training = pool.submit(spamsvm, "train", model)
        while not (training.done() or (model / LOCK).exists()):
            time.sleep(0.01)
        while not training.done():
            start = time.perf_counter()
            teach(path, users[len(waits) % len(users)], *next(lessons))
            waits.append(time.perf_counter() - start)
            time.sleep(SECONDS_BETWEEN_LESSONS)
        cost = training.result()
    sizes = [path.stat().st_size for path in (model / file_of(user) for user in users)]
    row(f"`train` with {len(sizes):,} users", f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
    figure = f"median {statistics.median(waits):.1f} s, slowest {max(waits):.1f} s"
    row(f"A lesson meanwhile, until it is in effect; {len(waits)} of them", figure)
    row("A user's file", f"{statistics.mean(sizes) / 1024:.0f} KB")


def measure_scoring(folder: Path, mail: Mail, users: list[str], flags: list[str]) -> None:
    pairs = itertools.islice(zip(itertools.cycle(mail), itertools.cycle(users)), REQUESTS)
    requests = (request("PROCESS", raw, f"User: {user}") for (_, raw), user in pairs)
    command, path = serve_command(folder / "model", "--per-user", *flags)
    with server(command, path) as pid, memory_samples(pid) as memory:
        start = time.perf_counter()
        load(path, requests, 8)
        rate = REQUESTS / (time.perf_counter() - start)
    figure = f"{rate:,.0f} a second, {max(memory):.0f} MB"
    if flags:
        listing = [SPAMSVM, "history", "--model", str(folder / "model"), "--format", "json"]
        figure += f", {len(subprocess.check_output(listing).splitlines()) / REQUESTS:.0%} recorded"
    row(" ".join(["PROCESS for each user in turn", *flags]), figure)


def measure_corrections(folder: Path, mail: Mail, users: list[str]) -> None:
    ham, times = [raw for label, raw in mail if label == "ham"], []
    command, path = serve_command(folder / "model", "--per-user")
    with server(command, path) as pid, memory_samples(pid) as memory:
        for user, raw in zip(users[:10], ham, strict=False):
            start = time.perf_counter()
            teach(path, user, "spam", raw)
            if b"Spam: True" not in ask(path, request("CHECK", raw, f"User: {user}")):
                sys.exit("a correction is not in effect")
            times.append(time.perf_counter() - start)
    figure = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"
    row("One more correction, until it is in effect", f"{figure}, {max(memory):.0f} MB")


def measure_move(model: Path) -> None:
    """Runs the recipe as its tests do."""
    sys.path[0] = str(Path(__file__).parents[1] / "tests")
    del sys.modules["server"]  # the tests have a package of that name
    from support import sample

    from recipes import dovecot, systems

    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        root = systems.furnish(Path(name), model)
        running = systems.start_as_systemd_would(root)
        try:
            with dovecot.running_dovecot(root) as imap:
                imap.deliver(sample("ham", 0))
                for number in range(1, AT_ONCE):
                    (imap.inbox / f"new/{number}").write_bytes(sample("ham", number))
                start = time.perf_counter()
                imap.move_all("INBOX", "Junk")
                moved = time.perf_counter() - start
                imap.wait_for_lessons()
                learned = time.perf_counter() - start
        finally:
            running.stop()
        _, count = systems.taught(root)[systems.KIM]
    figure = f"the user waits {moved:.1f} s; {count} are learned after {learned:.1f} s"
    row(f"Moving {AT_ONCE} messages to Junk in Dovecot", figure)


if __name__ == "__main__":
    main()
