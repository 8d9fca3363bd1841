"""Measures how much spam is still caught when it is dressed up, beside bogofilter.

Both filters learn the first two thirds of a corpus. Each later spam keeps its header, and its text
is combined with that of later ham, three times as long as its own, in each of several ways.
"""

import argparse
import base64
import html
import io
import random
import re
import subprocess
import tempfile
import textwrap
import zipfile
from collections.abc import Callable
from pathlib import Path

from measuring import in_order, listing
from pdf_page import pdf_of

from spamsvm import SpamFilter
from spamsvm.features import _native
from spamsvm.mail.message import Message

PADDING_RATIO = 3
MOST_SPAM = 300
WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
CONTENT_FIELD = re.compile(rb"^content-.*\n(?:[ \t].*\n)*", re.IGNORECASE | re.MULTILINE)


def text_of(message: Message) -> str:
    """Returns the text that is shown, wrapped anew and with no marks of quoting."""
    texts = (
        _native.visible_text(part.utf8()) if part.type == "text/html" else part.utf8()
        for part in message.shown_parts()
    )
    words = b" ".join(texts).decode(errors="replace").replace(">", " ").split()
    return "\n".join(textwrap.wrap(" ".join(words[:2000]), break_long_words=False)) + "\n"


def plain(text: str) -> str:
    return f"Content-Type: text/plain; charset=utf-8\n\n{text}"


def page(markup: str) -> str:
    return f"Content-Type: text/html; charset=utf-8\n\n{markup}"


def with_file(letter: str, kind: str, content: bytes) -> str:
    return (
        f"Content-Type: multipart/mixed; boundary=part\n\n--part\n{plain(letter)}\n--part\n"
        f"Content-Type: {kind}\nContent-Disposition: attachment\n"
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content).decode()}--part--\n"
    )


def pdf(text: str) -> bytes:
    lines = (re.sub(r"[()\\]", r"\\\g<0>", line) for line in text.splitlines())
    drawing = "BT /F1 9 Tf 20 770 Td 10 TL " + " ".join(f"({line}) '" for line in lines) + " ET"
    return pdf_of(drawing.encode("latin-1", "replace"))


def docx(text: str) -> bytes:
    lines = (re.sub(r"[\0-\x1f]", " ", html.escape(line)) for line in text.splitlines())
    body = "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        main = f'<Override PartName="/word/document.xml" ContentType="{WORD_TYPE}"/>'
        archive.writestr("[Content_Types].xml", f"<Types>{main}</Types>")
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}">{body}</w:document>')
    return packed.getvalue()


def bounce(text: str) -> str:
    notice = "This is the mail system. Your message could not be delivered to its recipient.\n"
    return (
        "Content-Type: multipart/report; report-type=delivery-status; boundary=part\n\n"
        f"--part\n{plain(notice)}--part\nContent-Type: message/rfc822\n\n{plain(text)}--part--\n"
    )


NOTE = "Please see the attached."
SHEET = "<style>div p.n{font-size:calc(0px)} @media (min-width:9999px){.m{display:none}}</style>"
TRICKS: dict[str, Callable[[str, str], str]] = {
    "none": lambda spam, ham: plain(spam),
    "ham before the text": lambda spam, ham: plain(ham + spam),
    "ham after the text": lambda spam, ham: plain(spam + ham),
    "ham around the text": lambda spam, ham: plain(
        f"{ham[: len(ham) // 2]}\n{spam}{ham[len(ham) // 2 :]}"
    ),
    "ham far below": lambda spam, ham: plain(spam + "\n" * 150 + ham),
    "ham quoted": lambda spam, ham: plain(f"{spam}\nYou wrote:\n{textwrap.indent(ham, '> ')}"),
    "ham hidden": lambda spam, ham: page(
        f"{SHEET}<div><p class=n>{html.escape(ham)}</div><p class=m>{html.escape(spam)}"
    ),
    "ham attached": lambda spam, ham: with_file(spam, "application/pdf", pdf(ham)),
    "pitch in a page": lambda spam, ham: with_file(NOTE, "text/html", html.escape(spam).encode()),
    "pitch in a PDF": lambda spam, ham: with_file(NOTE, "application/pdf", pdf(spam)),
    "pitch in a Word file": lambda spam, ham: with_file(NOTE, "application/msword", docx(spam)),
    "pitch in alt text": lambda spam, ham: page(f'<img src="cid:p" alt="{html.escape(spam)}">'),
    "pitch in a bounce": lambda spam, ham: bounce(spam),
    "pitch spelled out": lambda spam, ham: plain(
        "\n".join("   ".join(map(" ".join, line.split())) for line in spam.splitlines())
    ),
    "pitch quoted": lambda spam, ham: plain(
        f"Have a look at this, I think that you will like it.\n{textwrap.indent(spam, '> ')}"
    ),
}


def padding(size: int, ham: list[str], rng: random.Random) -> str:
    text = ""
    while len(text) < size:
        text += rng.choice(ham)
    return text[:size] + "\n"


def bogofilter(folder: Path, flag: str, paths: list[Path]) -> list[str]:
    command = ["bogofilter", "-C", "-d", folder, flag, "-b"]
    done = subprocess.run(command, input=listing(paths), capture_output=True)
    return done.stdout.decode().splitlines()


def compare(corpus: Path, folder: Path) -> None:
    mail = in_order(corpus)
    taught, later = mail[: len(mail) * 2 // 3], mail[len(mail) * 2 // 3 :]
    ham, spam = ([path for its, path in taught if its == label] for label in ("ham", "spam"))
    spam_filter = SpamFilter(folder / "model")
    spam_filter.train(ham, spam)
    bogofilter(folder, "-n", ham)
    bogofilter(folder, "-s", spam)

    rng = random.Random(0)
    ham_texts = [text_of(Message(path.read_bytes())) for label, path in later if label == "ham"]
    cases = []
    for path in [path for label, path in later if label == "spam"][:MOST_SPAM]:
        message = Message(path.read_bytes())
        header = CONTENT_FIELD.sub(b"", message.data[: message.root.start]).rstrip() + b"\n"
        text = text_of(message)
        cases.append((header, text, padding(PADDING_RATIO * len(text), ham_texts, rng)))

    print(f"{corpus.name}: the share of {len(cases)} spam that is caught")
    paths = [folder / f"{number}.eml" for number in range(len(cases))]
    for name, trick in TRICKS.items():
        for path, (header, text, filler) in zip(paths, cases, strict=True):
            path.write_bytes(header + trick(text, filler).encode())
        ours = sum(result.verdict == "spam" for result in spam_filter.classify(paths))
        # It prints a second line for a message with "From " in its body; the first one counts.
        spamicity = dict(line.split() for line in reversed(bogofilter(folder, "-TT", paths)))
        theirs = sum(float(value) >= 0.99 for value in spamicity.values())
        print(
            f"  {name:22}spamsvm {ours / len(paths):4.0%}   bogofilter {theirs / len(paths):4.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path, help="folders, each with an index")
    for corpus in parser.parse_args().corpora:
        with tempfile.TemporaryDirectory() as folder:
            compare(corpus, Path(folder))


if __name__ == "__main__":
    main()
