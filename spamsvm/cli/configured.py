"""Lets a table of config.toml stand in for a command's options. The command line wins."""

import os
from collections.abc import Callable, Collection
from typing import Any

import click

from spamsvm.cli.options import Function
from spamsvm.cli.terminal import warn
from spamsvm.errors import SettingsError, SpamSVMError


def configured_by(table: str, never: Collection[str] = ()) -> Callable[[Function], Function]:
    """Adds --config, whose value is the file's path. `never` names options that only act once."""

    def read(context: click.Context, _option: click.Parameter, given: str | None) -> str:
        from spamsvm.imap.setup.accounts import config_path, read_config

        path = config_path(given)
        try:
            settings = read_config(path).get(table, {}) if given or os.path.exists(path) else {}
        except SpamSVMError as error:
            if given:
                raise
            warn(f"{error}; going on without it")  # it may only be meant for the IMAP accounts
            return path
        if not isinstance(settings, dict):
            raise SettingsError(f"{path}: write {table} as a heading, [{table}]")
        known = {
            option.opts[0].removeprefix("--").replace("-", "_"): option
            for option in context.command.params
            if isinstance(option, click.Option) and option.name not in ("config", *never)
        }
        defaults = {}
        for key, value in settings.items():
            if not (option := known.get(key.replace("-", "_"))):
                raise SettingsError(f"{path}: [{table}] has no {key}; it takes {', '.join(known)}")
            try:
                defaults[str(option.name)] = _as_typed(option, value)
                option.process_value(context, defaults[str(option.name)])
            except click.BadParameter as error:
                raise SettingsError(f"{path}: [{table}] {key}: {error.message}") from None
        context.default_map = defaults
        return path

    return click.option(
        "--config",
        metavar="FILE",
        type=click.Path(readable=False),
        is_eager=True,
        callback=read,
        help=f"Has these options under [{table}]. Default: config.toml in your configuration "
        "directory.",
    )


def _as_typed(option: click.Option, value: Any) -> Any:
    """Returns the value as the command line would give it, so that it is checked the same way."""
    if isinstance(value, dict) or (isinstance(value, list) and not option.multiple):
        raise click.BadParameter("give one value")
    if isinstance(value, bool) and not option.is_flag:
        raise click.BadParameter("give a value, not true or false")
    if option.multiple:
        return [str(each) for each in (value if isinstance(value, list) else [value])]
    return value if isinstance(value, bool) else str(value)
