"""The click group: finds the commands, and turns failures into one line each."""

import importlib
import io
import os
import sys
from typing import Any

import click

from spamsvm import __version__
from spamsvm.cli import COMMANDS, SECTIONS
from spamsvm.errors import SpamSVMError
from spamsvm.text import printable


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"spamsvm.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\nCommands:\n")
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            formatter.write(f"\n {title}\n")
            for command in commands:
                summary = command.get_short_help_str(formatter.width - 12)
                formatter.write(f"  {command.name:9} {summary}\n")

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # mail has more letters than some terminals
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except SpamSVMError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            place = error.filename or "the output"
            # Python would try the unwritten rest again on its way out, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise click.ClickException(
                printable(f"cannot write {place}: {error.strerror}")
            ) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; free some, or use less mail") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="spamsvm %(version)s")
def spamsvm() -> None:
    """A spam filter built on support vector machines.

    It learns from your own mail. Ham is the mail that you want. A PATH is a message, a mailbox,
    an archive or a folder of them.

    \b
    Example:
      spamsvm train --inbox ~/Mail/inbox --spam ~/Mail/junk
      spamsvm classify new.mbox
    """
