"""Prints docs/command-line.md from the commands' own help. A test holds the two together.

python scripts/generate_reference.py > docs/command-line.md
"""

import inspect
from collections.abc import Iterator

import click

from spamsvm.cli import SECTIONS
from spamsvm.cli.group import spamsvm

INTRODUCTION = """\
# The command line

This page is generated from `spamsvm COMMAND --help`. [Verdicts and output](commands.md) says what
the commands print. They take `--model DIR`, the directory in which the filter is kept. The default
is `$SPAMSVM_MODEL`, or else `~/.local/share/spamsvm`."""


def blocks_on(name: str, parent: click.Context, *above: str) -> Iterator[str]:
    command = parent.command.get_command(parent, name)
    context, words = click.Context(command, parent, name), " ".join([*above, name])
    yield f"### {words}"
    yield f"`spamsvm {' '.join([words, *command.collect_usage_pieces(context)])}`"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        text = paragraph.removeprefix("\b\n")
        yield paragraph if text == paragraph else f"```\n{text}\n```"
    records = (it.get_help_record(context) for it in command.params if it.name != "model")
    rows = [[cell.replace("|", "\\|") for cell in record] for record in records if record]
    if rows:
        lines = (f"| `{option}` | {' '.join(text.split())} |" for option, text in rows)
        yield "\n".join(["| Option | Meaning |", "| --- | --- |", *lines])
    if isinstance(command, click.Group):
        for each in command.list_commands(context):
            yield from blocks_on(each, context, *above, name)


def page() -> Iterator[str]:
    yield INTRODUCTION
    for title, names in SECTIONS.items():
        yield f"## {title}"
        for name in names:
            yield from blocks_on(name, click.Context(spamsvm))


if __name__ == "__main__":
    print("\n\n".join(page()))
