"""What commands show. Mail's text passes through `printable` on its way to a terminal."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from spamsvm.progress import Progress
from spamsvm.text import printable

_ELLIPSIS = "..."


def screen_width() -> int:
    import shutil  # this and textwrap are slow to import, and JSON output needs neither

    return max(60, shutil.get_terminal_size().columns) - 1


def fitted(text: str, width: int, *, keep_end: bool = False) -> str:
    """Printable, and padded or cut to `width` cells."""
    text = printable(text[-4 * width :] if keep_end else text[: 4 * width])
    if _cells(text) > width:
        text = text[-width:] if keep_end else text[:width]
        while _cells(text) > width - len(_ELLIPSIS):
            text = text[1:] if keep_end else text[:-1]
        text = _ELLIPSIS + text if keep_end else text + _ELLIPSIS
    return text + " " * (width - _cells(text))


def source_and_subject(source: str, subject: str, width: int) -> str:
    half = width // 2
    return f"{fitted(source, half, keep_end=True)}  {fitted(subject, width - half - 2)}".rstrip()


def say(text: str, *, err: bool = False) -> None:
    """A sentence or two, wrapped to the screen."""
    import textwrap

    click.echo(textwrap.fill(printable(text), screen_width(), break_long_words=False), err=err)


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


class _Bars(Progress):
    def __init__(self, visible: bool) -> None:
        self._visible = visible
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
