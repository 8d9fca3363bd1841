"""Made-up mail, and calls to the installed commands."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spamsvm
from spamsvm.features.extraction import vector

ROOT = Path(__file__).resolve().parent.parent
SPAMSVM = str(Path(sys.executable).with_name("spamsvm"))

PLAIN = "Content-Type: text/plain; charset=utf-8\n"
HTML = "Content-Type: text/html; charset=utf-8\n"

_SYLLABLES = {
    "ham": "ba de fi lo mu na re",
    "spam": "zy kr xo qu wa vi ju",
    "any": "th an ti so el",
}


def require_program(name):
    """Its path. A test skips without it, but never in CI."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if not path and os.environ.get("CI"):
        pytest.fail(f"{name} is not installed")
    if not path:
        pytest.skip(f"needs {name}")
    return path


def prose(label, seed, words=60):
    """Nonsense in which each class has words of its own, and no two texts are near-duplicates."""
    rng = random.Random(f"{label} {seed}")
    pools = [_SYLLABLES[label].split(), _SYLLABLES["any"].split()]
    chosen = ["".join(rng.choices(rng.choice(pools), k=rng.randint(2, 3))) for _ in range(words)]
    return "".join(" ".join(chosen[at : at + 10]) + "\n" for at in range(0, words, 10))


def message(body, headers=PLAIN, *, seed=0, subject="note", sender="ada@example.org"):
    head = f"From: {sender}\nTo: bo@example.org\nSubject: {subject}\n"
    head += f"Message-ID: <m{seed}@example.org>\n{headers}\n"
    return head.encode() + (body if isinstance(body, bytes) else body.encode())


def sample(label, seed):
    return message(prose(label, seed), seed=seed)


def as_mbox(messages):
    return b"".join(b"From a@example.org Mon Mar  2 10:00:00 2026\n%s\n" % raw for raw in messages)


def write_folder(folder, messages):
    folder.mkdir(parents=True, exist_ok=True)
    for number, raw in enumerate(messages):
        (folder / f"{number}.eml").write_bytes(raw)
    return folder


def write_mail(folder, count, make=sample):
    """The arguments for `train` on `count` new messages of each class."""
    ham, spam = (
        write_folder(folder / label, [make(label, n) for n in range(count)])
        for label in ("ham", "spam")
    )
    return ["--ham", ham, "--spam", spam]


def run(command, model, *arguments, stdin=b"", status=0, **options):
    """Runs `spamsvm`. With a `status` of None, any is accepted."""
    line = [SPAMSVM, *command.split(), "--model", *map(os.fspath, [model, *arguments])]
    done = subprocess.run(line, input=stdin, capture_output=True, timeout=120, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    assert status in (None, done.returncode), done.stderr.decode()
    return done


def results(model, *paths, stdin=b""):
    output = run("classify", model, "--format", "json", *paths, stdin=stdin).stdout
    return [json.loads(line) for line in output.splitlines()]


def listed(command, model, *arguments):
    return list(
        map(json.loads, run(command, model, "--format=json", *arguments).stdout.splitlines())
    )


def lay_out(root, files):
    """Writes each of `files` at its path below `root`."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def counts(model):
    """Of the ham and the spam among the samples."""
    info = spamsvm.SpamFilter(model).info()
    return info["ham"], info["spam"]


def named_features(message, tokenizer, **options):
    """A message's vector, and the readable name of each of its ids."""
    names = {}
    ids = vector(message, tokenizer, names=names, **options)
    return ids, {feature: name.decode(errors="replace") for feature, name in names.items()}
