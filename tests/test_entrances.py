"""Every way in gives the same verdict, cause and folder."""

import email
import json
import re
import shutil
import subprocess

from features.test_attachments import attachment, drawn, multipart, pdf
from imap.owner import Owner
from imap.servers import dovecot
from server.harness import Server, body_of, request
from server.test_milter import MailServer
from support import PLAIN, SPAMSVM, listed, message, prose, results, run, sample

from spamsvm import SpamFilter

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
TOPICS = {
    "Bills": "invoice amount due overdue receipt ",
    "Club": "choir rehearsal hall tenor score ",
}


def about(topic, number):
    return message(TOPICS[topic] * 3 + prose("ham", number, 10), seed=number)


def campaign(number):
    return message(prose("ham", 700), seed=number, sender=f"desk{number}@example.net")


def after_a_fatal_pdf(number):
    """The first file keeps the reader of PDFs busy until it is killed. The second is the pitch."""
    drawings = b"BT (a) Tj ET\n" * 5_000_000, drawn(prose("spam", number, 60))
    files = [attachment("application/pdf", "a.pdf", pdf(each)) for each in drawings]
    return multipart("mixed", (PLAIN, ""), *files).replace(b"<m0@", b"<m%d@" % number)


EXPECTED = {
    sample("spam", 500): ("spam", "model", None),
    about("Club", 501): ("ham", "model", "Club"),
    message(prose("spam", 502), seed=502, sender="friend@example.net"): ("ham", "allowed", None),
    message(prose("ham", 503), seed=503, sender="a@pest.example"): ("spam", "blocked", None),
    message(prose("spam", 504), seed=504, sender="jo@example.net"): (
        "unsure",
        "correspondent",
        None,
    ),
    message(prose("spam", 505), "In-Reply-To: <m600@example.org>\n" + PLAIN, seed=505): (
        "unsure",
        "reply",
        None,
    ),
    message(prose("ham", 506) + GTUBE + "\n", seed=506): ("spam", "test", None),
    campaign(507): ("spam", "reported", None),
    message(prose("ham", 508, 600) + prose("spam", 508, 80), seed=508, sender="a@example.com"): (
        "spam",
        "passage",
        None,
    ),
    after_a_fatal_pdf(509): ("spam", "model", None),
}


def stamp_in(fields):
    found = re.fullmatch(
        r"(\w+); score=\S+ confidence=[\d.]+(?:; cause=(\w+))?", fields["X-SpamSVM"]
    )
    return found[1], found[2] or "model", fields.get("X-SpamSVM-Folder")


def test_the_same_mail_through_every_entrance(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with dovecot() as imap_server:
        kim = Owner(imap_server, tmp_path / "kim").fill()
        with kim.client:
            kim.configure(sort=["*"])
            for start, topic in zip((200, 300), TOPICS, strict=True):
                kim.add(topic, [about(topic, start + n) for n in range(40)])
            sent = message("hello\n", seed=600, sender="me@example.org").replace(
                b"bo@example.org", b"jo@example.net"
            )
            kim.add("Sent", [sent])
            kim.sync()
            SpamFilter(kim.model).allow("friend@example.net")
            SpamFilter(kim.model).block("@pest.example")
            for number in range(700, 703):
                run("learn", kim.model, "--user", f"user{number}", "spam", stdin=campaign(number))
            model = shutil.copytree(kim.model, tmp_path / "model")
            kim.add("INBOX", EXPECTED)
            kim.sync()
            recorded = sorted(listed("history", kim.model), key=lambda row: row["message_id"])
            filed = {n: topic for topic in TOPICS for n in kim.numbers(topic)}
    by_imap = [(row["verdict"], row["cause"], filed.get(n)) for n, row in enumerate(recorded, 500)]
    assert by_imap == list(EXPECTED.values())

    milter = imap_server.root.with_name(imap_server.root.name + ".milter")
    server = Server(
        tmp_path / "log",
        ["serve", "--model", model, "--port", 0, "--milter-socket", milter, "--sort"],
    )
    try:
        for raw, expected in EXPECTED.items():
            with MailServer(milter) as postfix:
                added = {
                    name.decode(): value.decode() for name, value in postfix.offer(raw)[0].items()
                }
            stamped = (
                run("filter", model, "--sort", stdin=raw).stdout,
                body_of(server.ask(request("PROCESS", raw))),
            )
            assert {stamp_in(it) for it in (added, *map(email.message_from_bytes, stamped))} == {
                expected
            }
            explained = json.loads(run("explain", model, "--format=json", stdin=raw).stdout)
            rows = (
                results(model, stdin=raw)[0],
                explained,
                SpamFilter(model).classify(raw)[0]._asdict(),
            )
            assert {(row["verdict"], row["cause"]) for row in rows} == {expected[:2]}
            status = ("spam", "ham", "unsure").index(expected[0])
            run("check", model, stdin=raw, status=status)
            assert (
                subprocess.run([f"{SPAMSVM}-bogofilter", "-d", model], input=raw).returncode
                == status
            )
    finally:
        server.stop()
