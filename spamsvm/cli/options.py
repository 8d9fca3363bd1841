"""Options that several commands share."""

import re
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import click

from spamsvm.errors import SettingsError
from spamsvm.features.extraction import TOKENIZERS
from spamsvm.model.directory import resolved
from spamsvm.model.personal import user_name
from spamsvm.model.settings import KERNELS
from spamsvm.workers import default_jobs

Function = TypeVar("Function", bound=Callable[..., Any])

_PATH_FLAGS = ("--inbox", "--ham", "--spam", "--folders", "--sent")
_PERIOD = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m|min|minute|h|hour|d|day|w|week)s?", re.IGNORECASE)
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}

model_option = click.option(
    "--model",
    metavar="DIR",
    type=click.Path(readable=False),
    callback=lambda _context, _option, directory: resolved(directory),
    help="Where the filter is kept. Default: $SPAMSVM_MODEL, or else your data directory.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    metavar="N",
    default=default_jobs,
    help="Cores to use. Default: all, up to 8.",
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and change nothing."
)
yes_option = click.option(
    "--yes", is_flag=True, help="Go ahead with a sweeping change, such as relabelling most spam."
)


def paths_argument(metavar: str = "[PATH]...") -> Callable[[Function], Function]:
    path = click.Path(allow_dash=True, readable=False)
    return click.argument("paths", metavar=metavar, nargs=-1, type=path)


def format_option(*formats: str) -> Callable[[Function], Function]:
    choice = click.Choice(["table", *formats])
    return click.option("--format", "form", type=choice, default="table", help="Default: table.")


def user_option(text: str, *, required: bool = False) -> Callable[[Function], Function]:
    """Its value is the name as it is stored, or "" for the site."""

    def stored_form(_context: click.Context, _option: click.Parameter, name: str | None) -> str:
        try:
            return "" if name is None else user_name(name)
        except SettingsError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(
        "--user", metavar="NAME", required=required, callback=stored_form, help=text
    )


def since_option(text: str, default: str | None = None) -> Callable[[Function], Function]:
    """Its value is a Unix time, which is 0 if the option is not given."""

    def moment(context: click.Context, option: click.Parameter, given: str | None) -> float:
        if period := _PERIOD.fullmatch((given or "").strip()):
            return time.time() - float(period[1]) * _SECONDS[period[2][0].lower()]
        try:
            return unix_time(click.DateTime().convert(given, option, context)) if given else 0
        except click.BadParameter:
            raise click.BadParameter("give a period such as 12h, 7d or 2w, or YYYY-MM-DD") from None

    return click.option(
        "--since",
        metavar="WHEN",
        callback=moment,
        default=default,
        show_default=bool(default),
        help=f"{text} 12h, 7d, 2w or YYYY-MM-DD.",
    )


def unix_time(moment: datetime) -> float:
    """The system can convert only the years that mail can be from."""
    return min(max(moment, datetime(1970, 1, 3)), datetime(9000, 1, 1)).timestamp()


class _SvmOption(click.Option):
    """One that the help lists apart, since few people need it."""


def svm_option(*names: str, **details: Any) -> Callable[[Function], Function]:
    return click.option(*names, cls=_SvmOption, **details)


class LabelledCommand(click.Command):
    """Lets the options that name mail take several paths each, as a shell pattern gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        flag = None
        for word in args:
            if word.startswith("-") and word != "-":
                name = word.partition("=")[0]
                flag = name if name in _PATH_FLAGS else None
            elif flag and spelled_out[-1] != flag:
                spelled_out.append(flag)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, is_svm in (("Options", False), ("The SVM's settings, rarely needed", True)):
            listed = [
                each for each in self.get_params(ctx) if isinstance(each, _SvmOption) == is_svm
            ]
            with formatter.section(title):
                formatter.write_dl(list(filter(None, (p.get_help_record(ctx) for p in listed))))


def mail_option(flag: str, text: str) -> Callable[[Function], Function]:
    path = click.Path(allow_dash=True, readable=False)
    return click.option(flag, metavar="PATH...", type=path, multiple=True, help=text)


def labelled_paths_options(command: Function) -> Function:
    return _with(
        command,
        mail_option(
            "--inbox",
            "An inbox, where spam may lie too. Only mail that you read, answered, flagged or "
            "filed counts as good.",
        ),
        mail_option("--spam", "Spam."),
        mail_option("--ham", "Good mail, all of it."),
        mail_option("--folders", "Your own mail folders, to sort new mail into. They hold ham."),
        click.option(
            "--exclude",
            metavar="PATTERN",
            multiple=True,
            help="Set aside the folders with this name, such as 'Lists/*'.",
        ),
    )


def settings_options(command: Function) -> Function:
    def number(flag: str, text: str) -> Callable[[Function], Function]:
        return click.option(flag, type=float, metavar="X", help=text)

    return _with(
        command,
        number("--ham-loss", "The share of good mail that may be called spam. Default: 0.001."),
        number("--spam-cutoff", "Spam is a score from X up. Default: learned."),
        number("--ham-cutoff", "Ham is a score from -X down; give either sign. Default: learned."),
        number("--sort-certainty", "How likely a folder must be to count as sure. Default: 0.9."),
        click.option(
            "--authserv-id",
            metavar="NAME",
            help="Trust only this server's checks of the sender. Default: learned from your ham.",
        ),
        svm_option("--kernel", type=click.Choice(KERNELS), help="Default: linear, best on mail."),
        svm_option(
            "-C", "C", type=float, help="The penalty on slack; inf is the hard margin. Default: 3."
        ),
        svm_option("--nu", type=float, help="Fit the nu-SVM, in place of one with C."),
        svm_option("--gamma", type=float, help="The kernel's scale. Default: 0.5, or 1 for poly."),
        svm_option("--degree", type=int, help="Of the poly kernel. Default: 2."),
        svm_option(
            "--coef0", type=float, help="The kernel's constant. Default: 1 for poly, else 0."
        ),
        svm_option(
            "--tokenizer",
            type=click.Choice(TOKENIZERS),
            help="whitespace is the textbook's. Default: views.",
        ),
    )


def _with(command: Function, *decorators: Callable[[Any], Any]) -> Function:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command
