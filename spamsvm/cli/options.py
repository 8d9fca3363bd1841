"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from spamsvm.features.extraction import TOKENIZERS
from spamsvm.model.directory import resolved
from spamsvm.model.settings import KERNELS
from spamsvm.workers import default_jobs

Function = TypeVar("Function", bound=Callable[..., Any])

_LABEL_FLAGS = ("--ham", "--spam")

model_option = click.option(
    "--model",
    metavar="DIR",
    type=click.Path(readable=False),
    callback=lambda _context, _option, folder: resolved(folder),
    help="The model directory. Default: $SPAMSVM_MODEL, or else your data folder.",
)
paths_argument = click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(allow_dash=True, readable=False)
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    metavar="N",
    default=default_jobs,
    help="Cores to use. Default: all, up to 8.",
)


def format_option(*formats: str) -> Callable[[Function], Function]:
    choice = click.Choice(["table", *formats])
    return click.option("--format", "form", type=choice, default="table", help="Default: table.")


class LabelledCommand(click.Command):
    """Lets --ham and --spam take several paths each, as a shell pattern gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-") and word != "-":
                name = word.partition("=")[0]
                flag = name if name in _LABEL_FLAGS else None
            elif flag and spelled_out[-1] != flag:
                spelled_out.append(flag)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def labelled_paths_options(command: Function) -> Function:
    path = click.Path(allow_dash=True, readable=False)
    for flag, what in (("--spam", "Spam."), ("--ham", "Good mail.")):
        command = click.option(flag, metavar="PATH...", type=path, multiple=True, help=what)(
            command
        )
    return command


_SETTINGS: list[tuple[tuple[str, ...], Any, str]] = [
    (("--kernel",), click.Choice(KERNELS), "Default: linear, which is best on mail."),
    (("-C", "C"), float, "The penalty on slack; inf is the hard margin. Default: 3."),
    (("--nu",), float, "Fit the nu-SVM, in place of one with C."),
    (("--gamma",), float, "The kernel's scale. Default: 0.5, or 1 for poly."),
    (("--degree",), int, "Of the poly kernel. Default: 2."),
    (("--coef0",), float, "The kernel's constant. Default: 1 for poly, 0 for sigmoid."),
    (("--tokenizer",), click.Choice(TOKENIZERS), "whitespace is the textbook's. Default: views."),
    (("--ham-loss",), float, "The share of ham that may be called spam. Default: 0.001."),
    (("--spam-cutoff",), float, "The confidence that a spam verdict needs. Default: learned."),
    (("--ham-cutoff",), float, "The confidence that a ham verdict needs. Default: learned."),
]


def settings_options(command: Function) -> Function:
    for names, kind, text in reversed(_SETTINGS):
        command = click.option(*names, type=kind, help=text)(command)
    return command


def given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
