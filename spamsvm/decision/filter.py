"""All that a decision rests on, read from a model directory with no lock and no SQLite."""

from __future__ import annotations

import os

from spamsvm.decision.address_book import AddressBook
from spamsvm.errors import ModelError
from spamsvm.model import file as model_file
from spamsvm.model.directory import CAMPAIGNS, MODEL, SCORING_FILES, SENDERS
from spamsvm.model.model import Model
from spamsvm.model.senders import book_file, parse_book, read_book

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.decision.campaigns import CampaignIndex
    from spamsvm.model.sorter import Sorter

_PARSED = ("address_book", "campaigns", "sorter")


class Filter:
    """The site's filter as it was when it was read, or from `for_user` one user's.

    With `sorting` it also names a folder for good mail. Trouble with the sorter costs a message
    only that folder, and is kept in `sorter_problem`. Given a `model`, it is that model alone.
    """

    def __init__(
        self, directory: str, *, sorting: bool = False, model: Model | None = None
    ) -> None:
        self.directory = directory
        self.user = ""
        self._watched = SCORING_FILES if sorting else (MODEL, SENDERS, CAMPAIGNS)
        self._fingerprints = self._fingerprints_now()
        self.model = model or Model(directory)
        self._book_data = None if model else self._load(SENDERS)
        self._campaign_data = None if model else self._load(CAMPAIGNS)
        self._sorting = sorting
        self._open()

    def __getstate__(self) -> dict[str, object]:
        """The site's filter crosses to another process as the bytes that were read."""
        return {name: it for name, it in vars(self).items() if name not in _PARSED}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._open()

    def for_user(self, user: str) -> Filter:
        """Returns the filter with what this user has taught and ruled, as it is at this moment."""
        if not user:
            return self
        model = self.model.for_user(user)
        book = read_book(os.path.join(self.directory, book_file(user)))
        books = self.address_book.books
        own = object.__new__(Filter)
        # Users who have taught nothing have no name here, so that they can share one decision.
        vars(own).update(vars(self), user=user if book or model.delta else "", model=model)
        own.address_book = AddressBook(
            [book._replace(is_personal=True), *books] if book else books, user
        )
        return own

    def is_current(self) -> bool:
        """Whether the site's files are still those that were read."""
        return self._fingerprints_now() == self._fingerprints

    def _open(self) -> None:
        path = os.path.join(self.directory, SENDERS)
        self.address_book = AddressBook(
            [] if self._book_data is None else [parse_book(self._book_data, path)]
        )
        self.campaigns: CampaignIndex | None = None
        if self._campaign_data is not None:
            from spamsvm.decision.campaigns import CampaignIndex  # only a site has any
            from spamsvm.model.campaigns import parse_campaigns

            path = os.path.join(self.directory, CAMPAIGNS)
            self.campaigns = CampaignIndex(parse_campaigns(self._campaign_data, path))
        self.sorter: Sorter | None = None
        self.sorter_problem: ModelError | None = None
        if self._sorting:
            from spamsvm.model.sorter import read_sorter

            try:
                self.sorter = read_sorter(self.directory)
            except ModelError as error:
                self.sorter_problem = error

    def _load(self, name: str) -> bytes | None:
        try:
            return model_file.load(os.path.join(self.directory, name))
        except FileNotFoundError:
            return None

    def _fingerprints_now(self) -> list[tuple[int, ...] | None]:
        return [model_file.fingerprint(os.path.join(self.directory, it)) for it in self._watched]


class LatestFilter:
    """For a program that runs for long: the filter of a directory, read again when it changes."""

    def __init__(self, directory: str, *, sorting: bool = False) -> None:
        self.directory = directory
        self._sorting = sorting
        self._filter: Filter | None = None

    def get(self) -> Filter:
        """Raises NotTrainedError while there is no model, and ModelError if it is damaged."""
        if not (self._filter and self._filter.is_current()):
            self._filter = Filter(self.directory, sorting=self._sorting)
        return self._filter
