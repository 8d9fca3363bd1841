"""spamsvm train"""

from collections.abc import Sequence
from typing import Any

import click

from spamsvm.actions import train as training
from spamsvm.actions.samples import COLUMNS
from spamsvm.cli import options
from spamsvm.cli.inputs import tallied
from spamsvm.cli.samples import sample_heading, sample_line
from spamsvm.cli.senders import say_rule_changes
from spamsvm.cli.terminal import progress_bars, say, say_skipped, warn
from spamsvm.learning.evidence.ingest import FORGOTTEN
from spamsvm.learning.evidence.labelled_mail import Places, batches_from
from spamsvm.learning.tuning import Trial

_MOST_LISTED = 10


@click.command(cls=options.LabelledCommand)
@options.labelled_paths_options
@options.mail_option(
    "--sent", "Mail that you sent, if it is not below the inbox. Its recipients are never junked."
)
@options.model_option
@options.dry_run_option
@options.yes_option
@click.option("--fresh", is_flag=True, help="Start over, keeping a backup of the samples.")
@options.jobs_option
@options.settings_options
@click.option("--reset-settings", is_flag=True, help="Return to the default settings.")
@options.svm_option("--tune", is_flag=True, help="Choose C, and gamma or the degree, by trial.")
def train(
    model: str,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    inbox: tuple[str, ...],
    folders: tuple[str, ...],
    sent: tuple[str, ...],
    exclude: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    tune: bool,
    reset_settings: bool,
    fresh: bool,
    jobs: int,
    **settings: Any,
) -> None:
    """Learn from your mail folders.

    Mail that is already stored is not added twice, and a message that has moved to the other
    folder changes its label, so it can run every night. Junk, Trash, Drafts and Unsure folders
    below a PATH are set aside. With no paths, it only fits again. Settings are remembered.

    \b
    Example:
      spamsvm train --inbox ~/Maildir --spam ~/Maildir/.Junk
      spamsvm train --ham ~/Mail/archive ~/Mail/work --spam ~/Mail/junk
      spamsvm train --folders ~/Maildir
    """
    with tallied() as tally:
        with progress_bars() as progress:
            done = training.train(
                model,
                batches_from(
                    model, Places(ham, spam, inbox, folders, sent), tally, progress, exclude
                ),
                settings,
                reset_settings=reset_settings,
                fresh=fresh,
                tune=tune,
                dry_run=dry_run,
                confirmed=yes,
                jobs=jobs,
                progress=progress,
            )
        done.skipped += tally.skipped
        _show_trials(done.trials)
        _show_doubted(done)
        _show_changes(done, dry_run)
        training.require_something_to_use(done)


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


def _show_doubted(done: training.Training) -> None:
    if not done.most_doubted:
        return
    say(
        f"Samples that look mislabelled, and are left out: {done.doubted:,}. Move them to the "
        "right folder, or say what each is with 'spamsvm learn ham ID' or 'learn spam ID'."
    )
    click.echo(sample_heading())
    for sample in done.most_doubted:
        click.echo(sample_line(dict(zip(COLUMNS, sample, strict=True))))
    if done.doubted > len(done.most_doubted):
        click.echo("'spamsvm samples --doubted' lists them all.")
    click.echo()


def _show_changes(done: training.Training, dry_run: bool) -> None:
    for conflict in done.conflicts[:_MOST_LISTED]:
        warn(conflict.advice())
    for folder, count in done.held.items():
        warn(training.holding(folder, count))
    added, relabelled, left, hold = (
        ("Would add", "relabel", "leave", "would hold")
        if dry_run
        else ("Added", "relabelled", "left", "hold")
    )
    say(
        f"{added} {done.added['ham']:,} ham and {done.added['spam']:,} spam, "
        f"{relabelled} {done.relabelled:,}, and {left} {done.unchanged:,} unchanged."
    )
    if done.withdrawn:
        say(
            f"{'Would unlearn' if dry_run else 'Unlearned'} {done.withdrawn:,} from strangers "
            "that you only opened and then deleted, since that does not make them good mail."
        )
    say_skipped(done.skipped)
    if done.skipped[FORGOTTEN]:
        say("To learn a forgotten message again, give it to 'spamsvm learn'.")
    if not dry_run:
        say_rule_changes(done.rules)
    say(f"The samples {hold} {done.ham:,} ham and {done.spam:,} spam.")
    if done.folders:
        needed = " Sorting needs two or more." * (done.folders == 1)
        say(f"Folders to sort into: {done.folders:,}; newly filed: {done.filed:,}.{needed}")
    if done.outlook:
        say(done.outlook)
    elif done.folders > 1 and not done.spam:
        say("To filter spam as well, add some with --spam.")
    if dry_run and done.seems_swapped:
        warn(training.swapping(done, "would change"))
