from collections.abc import Sequence
from typing import Any

import click

from spamsvm.actions import train as training
from spamsvm.cli import options
from spamsvm.cli.inputs import tallied
from spamsvm.cli.terminal import fitted, progress_bars, say, say_skipped, screen_width, warn
from spamsvm.errors import MissingClassError
from spamsvm.learning.full_fit import Suspect
from spamsvm.learning.tuning import Trial

_MOST_LISTED = 10


@click.command(cls=options.LabelledCommand)
@options.model_option
@options.labelled_paths_options
@options.settings_options
@click.option("--tune", is_flag=True, help="Choose C and gamma or degree by cross-validation.")
@click.option("--reset-settings", is_flag=True, help="Return to the default settings.")
@click.option("--fresh", is_flag=True, help="Start over, keeping a backup of the samples.")
@options.jobs_option
def train(
    model: str,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    tune: bool,
    reset_settings: bool,
    fresh: bool,
    jobs: int,
    **settings: Any,
) -> None:
    """Add labelled mail to the samples, and fit the model.

    Mail that is already stored is not added twice, and a message that has moved to the other
    folder changes its label. With no paths, it only fits again. Settings are remembered.

    \b
    Example:
      spamsvm train --ham ~/Mail/inbox ~/Mail/archive --spam ~/Mail/junk
    """
    with tallied() as tally:
        with progress_bars() as progress:
            done = training.train(
                model,
                training.labelled_mail(ham, spam, tally) if ham or spam else {},
                options.given(settings),
                reset_settings=reset_settings,
                fresh=fresh,
                tune=tune,
                jobs=jobs,
                progress=progress,
            )
        done.skipped += tally.skipped
        _show_trials(done.trials)
        _show_suspects(done.suspects)
        _show_changes(done)
        if not (done.ham and done.spam):
            raise MissingClassError(done.ham, done.spam)


def _show_trials(trials: Sequence[Trial]) -> None:
    if not trials:
        return
    names = "".join(f"{name:>8}" for name in trials[0].settings)
    click.echo(f"{names}  (1 - AUC)%  errors  hinge loss")
    for trial in trials:
        values = "".join(f"{value:8g}" for value in trial.settings.values())
        figures = f"{100 * trial.ranking_error:12.4f}{trial.errors:8}{trial.hinge_loss:12.4f}"
        click.echo(values + figures + "  chosen" * trial.chosen)
    click.echo()


def _show_suspects(suspects: Sequence[Suspect]) -> None:
    if not suspects:
        return
    say(f"Samples that look mislabelled: {len(suspects):,}. Move them, or use 'spamsvm learn'.")
    click.echo("  label  score  source")
    for suspect in suspects[:_MOST_LISTED]:
        source = fitted(suspect.source, screen_width() - 16, keep_end=True)
        click.echo(f"  {suspect.label:5} {suspect.score:+6.2f}  {source}".rstrip())
    if len(suspects) > _MOST_LISTED:
        click.echo("  'spamsvm evaluate --mistakes 100' lists more.")
    click.echo()


def _show_changes(done: training.Training) -> None:
    for ham_source, spam_source in done.conflicts[:_MOST_LISTED]:
        warn(f"{ham_source} is under both labels, also as {spam_source}; delete one copy")
    say(
        f"Added {done.added['ham']:,} ham and {done.added['spam']:,} spam, "
        f"relabelled {done.relabelled:,}, and left {done.unchanged:,} unchanged."
    )
    say_skipped(done.skipped)
    say(f"The samples hold {done.ham:,} ham and {done.spam:,} spam.")
