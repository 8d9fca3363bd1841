"""spamsvm evaluate"""

import importlib.util
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from spamsvm.cli import options
from spamsvm.cli.inputs import tallied
from spamsvm.cli.terminal import (
    progress_bars,
    say,
    say_skipped,
    screen_width,
    sender_and_subject,
    source_text,
)
from spamsvm.errors import SpamSVMError
from spamsvm.evaluation import tables
from spamsvm.learning.evidence.labelled_mail import Places
from spamsvm.overwriting import require_replaceable
from spamsvm.text import printable


@click.command(cls=options.LabelledCommand)
@options.labelled_paths_options
@options.model_option
@click.option("--replay", is_flag=True, help="Judge each message by the mail that arrived before.")
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    default=5,
    metavar="N",
    help="Judge the mail in N parts, each by the others. Default: 5.",
)
@options.format_option("json")
@click.option(
    "--mistakes", type=click.IntRange(0), default=10, metavar="N", help="List N. Default: 10."
)
@click.option(
    "--report",
    metavar="FILE.html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write a page with charts.",
)
@options.jobs_option
@options.settings_options
def evaluate(
    model: str,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    inbox: tuple[str, ...],
    folders: tuple[str, ...],
    exclude: tuple[str, ...],
    folds: int,
    replay: bool,
    form: str,
    mistakes: int,
    report: Path | None,
    jobs: int,
    **given: Any,
) -> None:
    """Measure how well the filter would do. Changes no model.

    Each message is judged by a filter that has not seen it. With no paths, the mail is the stored
    samples. It uses the model's settings, and any that are given here.

    \b
    Example:
      spamsvm evaluate --report report.html
      spamsvm evaluate --ham ~/Mail/archive --spam ~/Mail/junk
    """
    if report:
        _check_report(report)
    from spamsvm.evaluation import measuring  # numpy and scipy

    with tallied() as tally:
        with progress_bars() as progress:
            figures, outcomes, trials = measuring.evaluate(
                model,
                Places(ham, spam, inbox, folders),
                exclude,
                given,
                tally,
                folds=folds,
                replay=replay,
                mistakes=mistakes,
                jobs=jobs,
                progress=progress,
            )
            if report:
                from spamsvm.evaluation.report import page

                curve = trials.learning_curve() if trials else {}
                report.write_text(page(figures, outcomes, curve), "utf-8")
        say_skipped(tally.skipped, err=True)
        if form == "json":
            click.echo(json.dumps(figures))
        else:
            _show(figures)


def _check_report(report: Path) -> None:
    """Fails before the long work, not after it."""
    if not importlib.util.find_spec("matplotlib"):
        raise SpamSVMError("--report needs matplotlib; install it, or the extra spamsvm[report]")
    require_replaceable(str(report), "a report of spamsvm's", _is_report)
    if not report.parent.is_dir():
        raise SpamSVMError(f"{report.parent}: no such folder; check the path of the report")


def _is_report(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(500)
    return head.startswith(b"<!DOCTYPE html>") and b"spamsvm" in head.partition(b"<title>")[2]


def _show(figures: tables.Figures) -> None:
    say(tables.conclusion(figures))
    say(tables.method(figures))
    for table in tables.tables(figures):
        _show_table(table)
    _show_mistakes(figures.get("mistakes", ()))


def _show_table(table: tables.Table) -> None:
    click.echo(f"\n{table.title}")
    lines = [table.heading, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        click.echo("  " + printable("  ".join(cells)))


def _show_mistakes(mistakes: Sequence[Mapping[str, Any]]) -> None:
    if mistakes:
        click.echo("\nWorst mistakes. A very sure one is often a wrong label.")
    for mistake in mistakes:
        start = f"  {mistake['label']:4} called {mistake['verdict']:6} {mistake['score']:+5.2f}  "
        width = screen_width() - len(start)
        click.echo(start + sender_and_subject(mistake["from"], mistake["subject"], width))
        click.echo(f"    {source_text(mistake['source'])}")
