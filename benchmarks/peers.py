"""Replays corpora as accuracy.py does, through the Bayes classifiers of SpamAssassin and rspamd.

Their rules and network tests are off, and they answer from the first message that they have
learned, not from the 200th. Spam is what they give a probability of 0.99, as for bogofilter.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from accuracy import Batch, Judged, paths_of, show
from measuring import in_order

# With no `lua` section it loads no module and no rule, and so it never asks the DNS.
RSPAMD = """
options {{
    dns {{ nameserver = ["127.0.0.1:{port}"]; }}
    disable_monitoring = true; disable_hyperscan = true;
    url_tld = "/usr/share/rspamd/effective_tld_names.dat";
    hs_cache_dir = "{folder}"; control_socket = "{folder}/control"; stats_file = "{folder}/stats";
}}
logging {{ type = "file"; filename = "{folder}/log"; level = "error"; }}
actions {{ reject = 1000; }}
group "statistics" {{ symbols {{ BAYES_SPAM {{ weight = 1; }} BAYES_HAM {{ weight = -1; }} }} }}
worker "controller" {{ bind_socket = "127.0.0.1:{port}"; secure_ip = "127.0.0.1"; count = 1; }}
classifier "bayes" {{
    tokenizer {{ name = "osb"; }}
    backend = "sqlite3"; min_tokens = 11; min_learns = 1;
    cache {{ path = "{folder}/learned.sqlite"; }}
    statfile {{ symbol = "BAYES_HAM"; spam = false; path = "{folder}/ham.sqlite"; }}
    statfile {{ symbol = "BAYES_SPAM"; spam = true; path = "{folder}/spam.sqlite"; }}
}}
"""


def by_spamassassin(batches: list[Batch], folder: str) -> Iterator[Judged]:
    """Each batch has its own process, since one that has judged a message no longer learns."""
    command = ["perl", Path(__file__).with_name("spamassassin_bayes.pl"), folder]
    for taught, unseen in pairwise(batches):
        tasks = (*taught, *(("judge", it) for it in paths_of(unseen)))
        lines = "".join(f"{verb} {path}\n" for verb, path in tasks)
        for line in subprocess.check_output(command, input=lines, text=True).split():
            yield Judged(float(line), float(line) >= 0.99)


def by_rspamd(batches: list[Batch], folder: str) -> Iterator[Judged]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path(folder, "conf").write_text(RSPAMD.format(folder=folder, port=port))
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(verb: str, raw: bytes | None = None) -> bytes:
        return client.open(f"http://127.0.0.1:{port}/{verb}", raw).read()

    command = ["rspamd", "--no-fork", "--insecure", f"--var=DBDIR={folder}", "-c", f"{folder}/conf"]
    with subprocess.Popen(command) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    ask("ping")
                    break
                time.sleep(0.2)
            for taught, unseen in pairwise(batches):
                for label, path in taught:
                    with suppress(urllib.error.HTTPError):  # it has too few words
                        ask(f"learn{label}", path.read_bytes())
                for path in paths_of(unseen):
                    yield _bayes_in(
                        json.loads(ask("checkv2", path.read_bytes())).get("symbols", {})
                    )
        finally:
            server.terminate()


def _bayes_in(symbols: dict) -> Judged:
    """A symbol's score rises with the probability, which its option gives only rounded."""
    spam = symbols.get("BAYES_SPAM")
    score = sum(symbols[name]["score"] for name in ("BAYES_SPAM", "BAYES_HAM") if name in symbols)
    return Judged(score, spam is not None and float(spam["options"][0].rstrip("%")) >= 99)


def main() -> None:
    filters = {"SpamAssassin": by_spamassassin, "rspamd": by_rspamd}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders, each with an index")
    parser.add_argument("--only", choices=filters, action="append")
    options = parser.parse_args()
    for corpus in options.corpora:
        print(corpus.name)
        mail = in_order(corpus)
        step = 100 if len(mail) >= 1000 else 25
        batches = [mail[start : start + step] for start in range(0, len(mail), step)]
        for name in options.only or filters:
            with tempfile.TemporaryDirectory() as folder:
                show(name, mail, list(filters[name](batches, folder)))


if __name__ == "__main__":
    main()
