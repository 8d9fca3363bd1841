"""spamsvm doctor"""

import os
import sys
from collections.abc import Iterator

import click

from spamsvm.cli import listing, options
from spamsvm.cli.imap import config_option
from spamsvm.cli.terminal import say
from spamsvm.errors import SettingsError, SpamSVMError


@click.command()
@options.model_option
@config_option
@options.format_option("json", "csv")
def doctor(model: str, config: str | None, form: str) -> None:
    """Check that the filter is working, and say what to do if not.

    It checks that mail is being judged, the model's files, the disk, the accounts and the
    services. It connects to nothing, and exits with 1 if a check fails.

    \b
    Example:
      spamsvm doctor
    """
    from spamsvm.checks import Check, all_checks
    from spamsvm.imap.setup.accounts import config_path

    path = config_path(config)
    checks = all_checks(model, path, thorough=True, slips=_slips(path, is_named=bool(config)))
    if form == "table":
        for each in checks:
            text = f"{each.check}: {each.finding} {each.remedy}".strip()
            say(text, bullet="ok      " if each.ok else "FAILED  ")
    else:
        listing.show(form, Check._fields, map(Check._asdict, checks), "", str, "")
    sys.exit(0 if all(each.ok for each in checks) else 1)


def _slips(path: str, *, is_named: bool) -> Iterator[SpamSVMError]:
    """Has each command read its table, as it would when it starts."""
    from spamsvm.cli.serve import serve
    from spamsvm.cli.web import web

    if is_named and not os.path.exists(path):
        yield SettingsError(f"there is no {path}; check the path")
    for command in (serve, web) if os.path.exists(path) else ():
        (option,) = (it for it in command.params if it.name == "config")
        try:
            option.process_value(click.Context(command), path)
        except SpamSVMError as error:
            yield error
