"""Lessons that are left as files."""

import os

from server.harness import counts, wait_until
from support import run, sample

SPAM, HAM = sample("spam", 500), sample("ham", 500)


def leave(spool, name, content, age=0):
    spool.mkdir(exist_ok=True)
    (spool / name).write_bytes(content)
    os.utime(spool / name, (1000 - age, 1000 - age))
    (spool / name).rename(spool / f"{name}.lesson")


def test_the_latest_lesson_on_a_message_holds(serve, own_model, tmp_path):
    spool = tmp_path / "spool"
    leave(spool, "a", b"spam kim\n" + HAM, age=1)
    leave(spool, "b", b"ham kim\n" + HAM, age=2)
    server = serve("--lesson-spool", spool)
    wait_until(lambda: not any(spool.iterdir()))
    assert server.calls_spam(HAM) and counts(own_model) == (120, 121)


def test_what_is_no_lesson_is_set_aside_and_logged(serve, own_model, tmp_path):
    spool = tmp_path / "spool"
    for number, bad in enumerate([b"", b"spam kim\n", b"spam\n" + HAM, b"eggs kim\n" + HAM]):
        leave(spool, str(number), bad)
    leave(spool, "large", b"spam kim\n" + HAM * 100)
    (tmp_path / "private").write_bytes(b"spam jo\n" + HAM)
    (spool / "link.lesson").symlink_to(tmp_path / "private")
    os.mkfifo(spool / "pipe.lesson")
    (spool / "directory.lesson").mkdir()
    leave(spool, "good", b"spam kim\n" + HAM)
    server = serve("--lesson-spool", spool, "--per-user", "--max-size", 10_000)
    wait_until(lambda: not any(spool.glob("*.lesson")))
    assert len(list(spool.glob("*.refused"))) == server.log.count("not learned") == 8
    assert len(run("users", own_model, "--format", "json").stdout.splitlines()) == 1


def test_a_lesson_that_fails_stays(serve, own_model, tmp_path):
    (own_model / "samples.sqlite").write_bytes(b"junk" * 1000)
    leave(tmp_path / "spool", "a", b"spam kim\n" + HAM)
    server = serve("--lesson-spool", tmp_path / "spool")
    wait_until(lambda: "for another try" in server.log)
    assert server.stop() == 0 and (tmp_path / "spool/a.lesson").exists()
