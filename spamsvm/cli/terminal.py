"""What commands show. Mail's text passes through `printable` on its way to a terminal."""

import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from spamsvm.progress import Progress
from spamsvm.text import printable

_ELLIPSIS = "..."
_WIDEST_SENDER = 36
_SECONDS_TO_ANSWER = 30


def screen_width() -> int:
    import shutil  # this and textwrap are slow to import, and JSON output needs neither

    return max(60, shutil.get_terminal_size().columns) - 1


def fitted(text: str, width: int, *, keep_end: bool = False) -> str:
    """Returns the text printable, and padded or cut to `width` cells."""
    text = printable(text[-4 * width :] if keep_end else text[: 4 * width])
    if _cells(text) > width:
        text = text[-width:] if keep_end else text[:width]
        while _cells(text) > width - len(_ELLIPSIS):
            text = text[1:] if keep_end else text[:-1]
        text = _ELLIPSIS + text if keep_end else text + _ELLIPSIS
    return text + " " * (width - _cells(text))


def sender_and_subject(sender: str, subject: str, width: int) -> str:
    """Of the sender it shows the address, since the name beside it is the easier to fake."""
    address = sender.rpartition("<")[2].partition(">")[0] or sender
    room = min(_WIDEST_SENDER, width * 9 // 20)
    return f"{fitted(address, room, keep_end=True)}  {fitted(subject, width - room - 2)}".rstrip()


def source_text(source: str) -> str:
    """Returns the source whole, as a word that a shell takes for just that."""
    import shlex

    if source.isprintable():
        return shlex.quote(source)
    escaped = (
        chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in os.fsencode(source)
    )
    return f"$'{''.join(escaped)}'"


def short_id(identity: str) -> str:
    """Returns enough of an id to be unique among millions."""
    return identity[:12]


def say(text: str, *, err: bool = False, bullet: str = "") -> None:
    """Shows a sentence or two, wrapped to the screen."""
    import textwrap

    lines = textwrap.fill(
        printable(text),
        screen_width(),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
    click.echo(lines, err=err)


def warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def say_skipped(skipped: Counter[str], *, err: bool = False) -> None:
    if skipped:
        listed = ", ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common())
        say(f"Skipped: {listed}.", err=err)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _answer() -> str | None:
    """Returns the line typed on the terminal, or None if none comes in time."""
    import select

    terminal = 0 if os.isatty(0) else 2  # mail may be coming on stdin
    with suppress(OSError):
        if select.select([terminal], [], [], _SECONDS_TO_ANSWER)[0]:
            return os.read(terminal, 200).decode(errors="replace").strip().lower()
    click.echo(err=True)
    return None


class _Bars(Progress):
    def __init__(self, visible: bool) -> None:
        self._visible = visible
        self._awaited = ""
        self._bar: Any = None

    def start(self, stage: str, total: int | None = None) -> None:
        self.close()
        if self._visible:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would be forked with the workers
            self._bar = tqdm(desc=stage, total=total, unit="", leave=False)

    def advance(self, steps: int = 1) -> None:
        if self._bar is not None:
            self._bar.update(steps)

    def wait(self, cause: str) -> None:
        if self._visible and cause != self._awaited:
            self._awaited = cause
            say(f"Waiting for {cause}. Ctrl-C gives up.", err=True)

    def allows(self, question: str) -> bool:
        if not self._visible:
            return False
        self.close()
        say(question[0].upper() + question[1:], err=True)
        click.echo("Go ahead? [y/N] ", nl=False, err=True)
        return _answer() in ("y", "yes")

    def warn(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        warn(text)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bars(wanted: bool = True) -> Iterator[Progress]:
    """Shows progress on a terminal, and nothing when piped."""
    bars = _Bars(wanted and sys.stderr.isatty())
    try:
        yield bars
    finally:
        bars.close()
