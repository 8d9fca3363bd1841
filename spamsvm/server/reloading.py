"""The newest sound filter of a directory."""

import threading

from spamsvm.decision.filter import Filter, LatestFilter
from spamsvm.errors import MissingClassError, ModelError, NotTrainedError
from spamsvm.server.log import log


class ServedFilter:
    """Files are looked at only in `refresh`, and a damaged one leaves the filter in use."""

    def __init__(self, directory: str, *, may_be_untrained: bool, sorting: bool = False) -> None:
        self.directory = directory
        self._latest = LatestFilter(directory, sorting=sorting)
        self._refreshing = threading.Lock()
        self._complaint = ""
        self._filter: Filter | str  # or why there is none
        try:
            self._filter = self._latest.get()
        except NotTrainedError as error:
            if not may_be_untrained:
                raise
            self._filter = str(error)

    def get(self) -> Filter:
        served = self._filter
        if isinstance(served, str):
            raise NotTrainedError(served)
        return served

    def refresh(self) -> bool:
        """Takes up the files if they have changed. Returns False if they cannot be used."""
        with self._refreshing:
            try:
                if (newest := self._latest.get()) is not self._filter:
                    self._filter = newest
                    log("took up a new model")
            except MissingClassError as error:
                self._filter = str(error)
            except ModelError as error:
                if isinstance(self._filter, Filter) and str(error) != self._complaint:
                    log(f"keeping the model in use: {error}")
                self._complaint = str(error)
                return False
            self._complaint = ""
            return True
