from pathlib import Path

import click

from spamsvm.actions import export as exporting
from spamsvm.cli.options import model_option
from spamsvm.cli.terminal import progress_bars, say


@click.command()
@model_option
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def export(model: str, target: Path) -> None:
    """Write the samples to DIR/ham and DIR/spam, which `train` reads.

    Text is whole, but only the start of each attachment was stored.

    \b
    Example:
      spamsvm export ~/samples
    """
    with progress_bars() as progress:
        ham, spam = exporting.export(model, target, progress)
    say(f"Wrote {ham:,} ham and {spam:,} spam to {target}.")
