"""The figures of the page's Status: readiness, mail by day, and how cautious the filter is."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from spamsvm.actions.links import Viewer
from spamsvm.actions.train import train
from spamsvm.errors import ModelError, NotTrainedError, SettingsError
from spamsvm.learning.calibration import OTHER_LOSSES
from spamsvm.model import readiness
from spamsvm.model.model import Model
from spamsvm.store import history_queries
from spamsvm.store.samples import SITE, read_samples

DAYS = 30


class Readiness(NamedTuple):
    is_trained: bool
    is_ready: bool
    outlook: str  # or why there is no filter
    ham: int = 0
    spam: int = 0


class Day(NamedTuple):
    day: date
    counts: dict[str, int]  # by verdict, or by what was taught

    @property
    def total(self) -> int:
        return sum(self.counts.values())


class Caution(NamedTuple):
    """What one value of `ham_loss` would have done with the user's own mail."""

    ham_loss: float
    caught: int
    of_spam: int
    lost: int
    of_ham: int
    is_in_force: bool


def readiness_of(directory: str) -> Readiness:
    try:
        summary = Model(directory).summary
    except ModelError as error:
        return Readiness(False, False, "" if type(error) is NotTrainedError else str(error))
    return Readiness(
        True, readiness.is_ready(summary), readiness.outlook(summary), summary.ham, summary.spam
    )


def mail_by_day(directory: str, viewer: Viewer) -> list[Day]:
    end = _end_of_today()
    selection = viewer.mail._replace(since=end - DAYS * 86_400, until=end)
    return _days(
        history_queries.counts_by_day(directory, selection, end), ("ham", "unsure", "spam")
    )


def corrections_by_day(directory: str, viewer: Viewer) -> list[Day]:
    end, counts = _end_of_today(), Counter[tuple[int, str]]()
    with suppress(NotTrainedError), read_samples(directory) as site:
        for store in map(
            site.of_user, [SITE, *site.users()] if viewer.is_owner else [viewer.teaches]
        ):
            for sample in filter(None, map(store.find, store.corrections())):
                counts[
                    int((end - store.provenance(sample.number).learned) // 86_400), sample.label
                ] += 1
    return _days(counts, ("ham", "spam"))


def cautions(directory: str) -> list[Caution]:
    """Returns the choices, the most cautious first; or none until a fit has measured them."""
    with suppress(ModelError):
        model = Model(directory)
        (ham, spam), settings = model.summary.measured_on, model.settings
        return [
            Caution(
                loss,
                int(caught),
                spam,
                int(lost),
                ham,
                loss == settings.ham_loss and settings.spam_cutoff is None,
            )
            for loss, caught, lost in model.summary.choices
        ]
    return []


def set_caution(directory: str, ham_loss: float) -> None:
    if ham_loss not in (*OTHER_LOSSES, *(each.ham_loss for each in cautions(directory))):
        raise SettingsError("choose one of the settings that are offered")
    train(directory, [], {"ham_loss": ham_loss})


def _end_of_today() -> float:
    return datetime.combine(date.today() + timedelta(1), time()).timestamp()


def _days(counts: Counter[tuple[int, str]], names: Sequence[str]) -> list[Day]:
    return [
        Day(date.today() - timedelta(ago), {name: counts[ago, name] for name in names})
        for ago in reversed(range(DAYS))
    ]
