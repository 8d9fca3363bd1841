"""`spamsvm imap add`: the interview, held in a terminal."""

import os
import select
import sys
from collections.abc import Sequence
from typing import Any

import click

from spamsvm.cli.terminal import fitted, say, warn
from spamsvm.imap.setup.interview import Interview
from spamsvm.text import printable


def add_account(name: str | None, given: dict[str, Any], path: str, dry_run: bool) -> None:
    interview = Interview(_Terminal(), name, given, path, dry_run)
    interview.run()
    if dry_run:
        say("The account works. Nothing was saved.")
        return
    say(f"The account works, and is saved as {interview.save().name} in {path}.")
    say(
        "Next, run 'spamsvm service install' to keep it running, or 'spamsvm imap watch' to "
        "see it work. It learns these folders, and then files new spam."
    )


class _Terminal:
    def __init__(self) -> None:
        self._pasted = b""

    @property
    def is_interactive(self) -> bool:
        return sys.stdin.isatty()

    def say(self, text: str) -> None:
        say(text)

    def warn(self, text: str) -> None:
        warn(text)

    def show_link(self, sentence: str, link: str) -> None:
        say(sentence)
        click.echo(f"  {printable(link)}")

    def show_table(self, rows: Sequence[tuple[str, str]]) -> None:
        width = min(36, max(len(name) for name, _ in rows) + 2)
        for name, text in rows:
            click.echo(f"  {fitted(name, width)}  {text}")

    def ask(self, question: str, *, default: str | None = None, is_secret: bool = False) -> str:
        return str(click.prompt(printable(question), default=default, hide_input=is_secret))

    def confirm(self, question: str, *, default: bool = False) -> bool:
        return click.confirm(printable(question), default=default)

    def pasted_line(self) -> str:
        if select.select([sys.stdin], [], [], 0)[0]:
            self._pasted += os.read(sys.stdin.fileno(), 1 << 16)
        if b"\n" not in self._pasted:
            return ""
        line, _, self._pasted = self._pasted.partition(b"\n")
        return line.decode(errors="replace").strip()
