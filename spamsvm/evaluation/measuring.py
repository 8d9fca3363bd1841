"""`evaluate`, from the mail to its figures."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spamsvm.actions.labelled_mail import Batch
from spamsvm.evaluation import corpus, metrics
from spamsvm.evaluation.trials import Outcome, Trials
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.model import readiness
from spamsvm.progress import Progress


class Evaluation(NamedTuple):
    figures: dict[str, Any]  # what `spamsvm evaluate --format json` prints
    outcomes: Sequence[Outcome]
    trials: Trials  # for a report to draw a learning curve from


def evaluate(
    directory: str,
    batches: Sequence[Batch],
    given: Mapping[str, Any],
    tally: Tally,
    *,
    folds: int,
    replay: bool,
    mistakes: int,
    jobs: int,
    progress: Progress,
) -> Evaluation:
    """Measures on the batches, or with none on the stored samples. It changes nothing."""
    settings = corpus.settings_of(directory, given)
    if batches:
        mail = corpus.from_batches(batches, tally, settings, jobs, progress)
    else:
        mail = corpus.from_store(directory, settings, jobs, progress)
    if is_mixed := mail.is_from_different_mailboxes():
        progress.warn(readiness.DIFFERENT_MAILBOXES)
    trials = Trials(mail, settings, folds, jobs, progress)
    outcomes = trials.replay() if replay else trials.cross_validate()
    figures = {
        "method": "replay in order of arrival" if replay else f"{folds}-fold cross-validation",
        **metrics.summary(outcomes, mail, mistakes),
        "settings": {"kernel": settings.kernel} | settings.in_effect(),
        "different_mailboxes": is_mixed,
    }
    return Evaluation(figures, outcomes, trials)
