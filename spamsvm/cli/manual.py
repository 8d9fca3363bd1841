"""The manual page, made from the commands' own help."""

import inspect
from collections.abc import Iterator

import click

from spamsvm import __version__

_CLOSING = r""".SH ENVIRONMENT
.TP
.B SPAMSVM_MODEL
The model directory, where \-\-model is not given.
.SH EXIT STATUS
0 on success, 1 on a failure or an unreadable file, and 2 on misuse.
The commands filter and check have their own, given above.
.SH SHELL COMPLETION
.nf
eval "$(_SPAMSVM_COMPLETE=bash_source spamsvm)"
.fi
.PP
For another shell, write zsh_source or fish_source.
.SH SEE ALSO
procmail(1), spamc(1), bogofilter(1)"""


@click.command()
@click.pass_context
def manual(context: click.Context) -> None:
    """Print the manual page.

    \b
    Example:
      spamsvm manual | man -l -
    """
    click.echo("\n".join(_page(context.find_root())))


def _page(root: click.Context) -> Iterator[str]:
    group = root.command
    assert isinstance(group, click.Group)
    yield f'.TH SPAMSVM 1 "" "spamsvm {__version__}"'
    yield ".SH NAME\nspamsvm \\- a spam filter built on support vector machines"
    yield ".SH SYNOPSIS\n.B spamsvm\nCOMMAND [OPTIONS] [ARGS]..."
    yield ".SH DESCRIPTION"
    yield from _paragraphs(group)
    yield ".SH COMMANDS"
    yield from _commands(group, root)
    yield _CLOSING


def _commands(group: click.Group, parent: click.Context, *above: str) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name)
        yield f'.SS "{_escaped(" ".join([*above, name, *command.collect_usage_pieces(context)]))}"'
        yield from _paragraphs(command)
        for parameter in command.params:
            if record := parameter.get_help_record(context):
                yield f".TP\n\\fB{_escaped(record[0])}\\fR\n{_escaped(record[1])}"
        if isinstance(command, click.Group):
            yield from _commands(command, context, *above, name)


def _paragraphs(command: click.Command) -> Iterator[str]:
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        text = _escaped(paragraph.removeprefix("\b\n"))
        yield f".PP\n.nf\n{text}\n.fi" if paragraph.startswith("\b") else f".PP\n{text}"


def _escaped(text: str) -> str:
    lines = text.replace("\\", "\\e").replace("-", "\\-").split("\n")
    return "\n".join("\\&" * line.startswith((".", "'")) + line for line in lines)
