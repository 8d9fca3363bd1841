"""Times `spamsvm imap` against a Dovecot on loopback, with made-up mail. Needs root.

python benchmarks/imap.py [--share 0.1]
"""

import argparse
import os
import pwd
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import measure

# ruff: noqa: E402
# The tests' servers are a package with this script's name, so its own folder has to give way.
sys.path[0] = str(Path(__file__).resolve().parent.parent / "tests")

from imap.owner import Owner
from imap.proxy import Proxy
from imap.servers import OWNER, dovecot, wait_until
from support import counts, message, prose

FIRST = {
    "": ("ham", 6000),
    ".Work": ("ham", 1000),
    ".Family": ("ham", 1000),
    ".Junk": ("spam", 2000),
}
LARGE = {"": ("ham", 98_000), ".Junk": ("spam", 2000)}
WORDS, ARRIVALS, PASSES = 500, 10, 5
# As on any server with large Maildirs. Otherwise each command lists every file again.
SETTINGS = "maildir_very_dirty_syncs = yes"


def made_up(label: str, number: int, paragraphs: dict[str, list[str]]) -> bytes:
    """A paragraph of its own, and nine from a stock, which is much quicker to make."""
    stock = paragraphs[label]
    rest = (stock[hash((number, index)) % len(stock)] for index in range(9))
    return message(prose(label, number, WORDS // 10) + "".join(rest), seed=number)


def fill(owner: Owner, folders: dict[str, tuple[str, int]], share: float) -> int:
    """Writes the Maildir itself, and lets the server index it, as it would have on delivery."""
    paragraphs = {it: [prose(it, -n, WORDS // 10) for n in range(2000)] for it in ("ham", "spam")}
    number, user = 0, pwd.getpwnam(OWNER)
    for folder, (label, count) in folders.items():
        name = folder.lstrip(".") or "INBOX"
        owner.add(name, [])
        owner.client.select_folder(name)
        for _ in range(round(count * share)):
            raw = made_up(label, number := number + 1, paragraphs)
            sizes = f"S={len(raw)},W={len(raw) + len(raw.splitlines())}"
            path = owner.maildir / folder / "cur" / f"{10**9 + number}.made.up,{sizes}:2,S"
            path.write_bytes(raw)
            os.chown(path, user.pw_uid, user.pw_gid)
        owner.client.select_folder(name)
    return number


def first_pass(owner: Owner, title: str) -> None:
    cost = measure(owner.line("sync"))
    print(f"{title}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB; learned {counts(owner.model)}")


def idle_pass(owner: Owner, title: str) -> None:
    seconds = [measure(owner.line("sync")).seconds for _ in range(PASSES)]
    with Proxy(owner.server) as proxy:
        owner.configure(port=proxy.port)
        owner.sync()
    owner.configure()
    fetches = proxy.commands.count(b"FETCH")
    print(f"{title}: {spread(seconds)}; FETCH commands: {fetches}")


def arrivals(owner: Owner, title: str) -> None:
    def junked() -> int:
        return owner.client.folder_status("Junk", ["MESSAGES"])[b"MESSAGES"]

    seconds = []
    owner.log_in_again()
    with owner.watching():
        for number in range(10**6, 10**6 + ARRIVALS):
            time.sleep(1.5)
            before, start = junked(), time.perf_counter()
            owner.add("INBOX", [message(prose("spam", number, WORDS), seed=number)])
            wait_until(lambda before=before: junked() > before)
            seconds.append(time.perf_counter() - start)
    print(f"{title}: {spread(seconds)}")


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--share", type=float, default=1, help="of the mail, for a quick trial")
    share = parser.parse_args().share
    with dovecot(SETTINGS) as server, tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        small, large = (Owner(server, Path(scratch, name)) for name in ("small", "large"))
        count = fill(small, FIRST, share)
        first_pass(small, f"First pass over {count:,}")
        arrivals(small, f"From arrival to Junk, among {count:,}")
        count = fill(large, LARGE, share)
        first_pass(large, f"First pass over {count:,}")
        idle_pass(large, f"Nothing new in {count:,}")
        arrivals(large, f"From arrival to Junk, among {count:,}")


if __name__ == "__main__":
    main()
