"""`evaluate`, from the mail to its figures."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spamsvm.errors import MailError
from spamsvm.evaluation import corpus, metrics
from spamsvm.evaluation import folders as sorting
from spamsvm.evaluation.trials import Outcome, Trials
from spamsvm.learning.evidence.batch import with_profile_guessed
from spamsvm.learning.evidence.labelled_mail import Places, batches_from
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.model import readiness
from spamsvm.progress import Progress


class Evaluation(NamedTuple):
    figures: dict[str, Any]  # what `spamsvm evaluate --format json` prints
    outcomes: Sequence[Outcome]
    trials: Trials | None  # for a report's learning curve; None if there is only mail to sort


def evaluate(
    directory: str,
    places: Places,
    exclude: Sequence[str],
    given: Mapping[str, Any],
    tally: Tally,
    *,
    folds: int,
    replay: bool,
    mistakes: int,
    jobs: int,
    progress: Progress,
) -> Evaluation:
    """Measures on the places, or with none on the stored samples. It changes nothing."""
    settings = corpus.settings_of(directory, given)
    batches = batches_from(directory, places, tally, progress, exclude)
    if batches:  # the folders are read twice, which spares holding their mail
        trees = batches_from(directory, Places(folders=places.folders), Tally(), progress, exclude)
        filed = sorting.given_mail(trees, settings, jobs, progress)
    else:
        filed = sorting.stored_mail(directory, jobs, progress)
    figures: dict[str, Any] = {
        "settings": {"kernel": settings.kernel} | settings.in_effect(),
        "sorting": sorting.figures(filed, settings, progress),
    }
    if batches:
        batches, guess = with_profile_guessed(batches)
        settings = settings._replace(profile=guess)
        mail = corpus.from_batches(batches, tally, settings, jobs, progress)
    else:
        mail = corpus.from_store(directory, settings, jobs, progress)
    if len({mail.entries[row].label for row in mail.rows}) < 2:
        if not figures["sorting"]:
            raise MailError("an evaluation needs both ham and spam; give --ham and --spam")
        return Evaluation(figures, (), None)
    if is_mixed := not mail.profile().reads_route:
        progress.warn(readiness.DIFFERENT_MAILBOXES)
    trials = Trials(mail, settings, folds, jobs, progress)
    outcomes = trials.replay() if replay else trials.cross_validate()
    figures |= {
        "method": "replay in order of arrival" if replay else f"{folds}-fold cross-validation",
        **metrics.summary(outcomes, mail, mistakes),
        "different_mailboxes": is_mixed,
    }
    return Evaluation(figures, outcomes, trials)
