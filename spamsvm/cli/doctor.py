"""spamsvm doctor"""

import sys

import click

from spamsvm.cli import listing, options
from spamsvm.cli.imap import config_option
from spamsvm.cli.terminal import say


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

    checks = all_checks(model, config_path(config), thorough=True)
    if form == "table":
        for each in checks:
            text = f"{each.check}: {each.finding} {each.remedy}".strip()
            say(text, bullet="ok      " if each.ok else "FAILED  ")
    else:
        listing.show(form, Check._fields, map(Check._asdict, checks), "", str, "")
    sys.exit(0 if all(each.ok for each in checks) else 1)
