"""`filter` and `check` as click knows them, for help, completion and the manual.

`main` hands their real work to `delivery` before click is imported.
"""

import click

from spamsvm.cli.delivery import FILTER_OPTIONS
from spamsvm.cli.options import model_option, user_option


@click.command()
@model_option
@user_option("Use this user's own filter.")
@click.option(
    "--on-error",
    type=click.Choice(FILTER_OPTIONS["--on-error"]),
    help="Exit 0 after a failure (the default), or exit 75 so that the mail is tried again.",
)
@click.option(
    "--headers",
    type=click.Choice(FILTER_OPTIONS["--headers"]),
    help="With own, write only X-SpamSVM and leave another filter's verdict alone.",
)
@click.option("--history", is_flag=True, help="Record the verdict, for `spamsvm history`.")
@click.option("--sort", is_flag=True, help="Add X-SpamSVM-Folder to ham whose folder is sure.")
def filter(**_: str) -> None:
    """Copy one message from stdin to stdout, with verdict headers.

    Nothing else in the message changes. After any failure it is passed on with
    "X-SpamSVM: error; reason=...".

    \b
    Example:
      spamsvm filter < message.eml > stamped.eml
    """


@click.command()
@model_option
@user_option("Use this user's own filter.")
def check(**_: str) -> None:
    """Judge one message from stdin, and answer by exit status.

    The status is 0 for spam, 1 for ham, 2 for unsure and 3 for any error.

    \b
    Example:
      spamsvm check < message.eml && echo spam
    """
