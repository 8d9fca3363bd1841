import importlib.util
import json
from pathlib import Path
from typing import Any

import click

from spamsvm.cli import options
from spamsvm.cli.inputs import tallied
from spamsvm.cli.terminal import progress_bars, say, say_skipped, screen_width, source_and_subject
from spamsvm.errors import SpamSVMError


@click.command(cls=options.LabelledCommand)
@options.model_option
@options.labelled_paths_options
@click.option("--folds", type=click.IntRange(2, 100), default=5, metavar="N", help="Default: 5.")
@click.option("--replay", is_flag=True, help="Judge each message by the mail that arrived before.")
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
@options.settings_options
@options.jobs_option
def evaluate(
    model: str,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    folds: int,
    replay: bool,
    form: str,
    mistakes: int,
    report: Path | None,
    jobs: int,
    **given: Any,
) -> None:
    """Measure how well the filter would do. Changes no model.

    It cross-validates on the given mail, or with no paths on the stored samples. It uses the
    model's settings, and any that are given here.

    \b
    Example:
      spamsvm evaluate --ham ~/Mail/inbox --spam ~/Mail/junk --report report.html
    """
    if report:
        _check_report(report)
    from spamsvm.evaluation import corpus, metrics, trials  # numpy and scipy

    settings = corpus.settings_of(model, options.given(given))
    with tallied() as tally:
        with progress_bars() as progress:
            reading = (settings.tokenizer, jobs, progress)
            if ham or spam:
                mail = corpus.from_paths(ham, spam, tally, *reading)
            else:
                mail = corpus.from_store(model, *reading)
            trial = trials.Trials(mail, settings, folds, jobs, progress)
            outcomes = trial.replay() if replay else trial.cross_validate()
            method = "replay in order of arrival" if replay else f"{folds}-fold cross-validation"
            figures = {"method": method} | metrics.summary(outcomes, mail, mistakes)
            if report:
                from spamsvm.evaluation.report import page

                report.write_text(
                    page(figures, outcomes, trial.learning_curve()), "utf-8", "replace"
                )
        say_skipped(tally.skipped, err=True)
        if form == "json":
            click.echo(json.dumps(figures))
        else:
            _show(figures, metrics.RATES)


def _check_report(report: Path) -> None:
    """Before the long work, not after it."""
    if not importlib.util.find_spec("matplotlib"):
        raise SpamSVMError("--report needs matplotlib; install it, or the extra spamsvm[report]")
    if not report.parent.is_dir():
        raise SpamSVMError(f"{report.parent}: no such folder; check the path of the report")


def _show(figures: dict[str, Any], rates: dict[str, str]) -> None:
    say(f"{figures['ham']:,} ham and {figures['spam']:,} spam, by {figures['method']}.")
    click.echo(f"\n{'':12}{'count':>7}{'rate':>10}   95% interval")
    for key, name in rates.items():
        rate = figures[key]
        interval = f"{rate['low']:.3%} to {rate['high']:.3%}"
        click.echo(f"{name:12}{rate.get('count', ''):>7}{rate['rate']:10.3%}   {interval}")
    if figures["mistakes"]:
        width = screen_width() - 22
        click.echo("\nWorst mistakes")
        click.echo(f"label verdict  score  {source_and_subject('source', 'subject', width)}")
        for mistake in figures["mistakes"]:
            where = source_and_subject(mistake["source"], mistake["subject"], width)
            click.echo(
                f"{mistake['label']:5} {mistake['verdict']:7} {mistake['score']:+6.2f}  {where}"
            )
