"""The newest sound model of a directory."""

import threading

from spamsvm.errors import MissingClassError, ModelError, NotTrainedError
from spamsvm.model.model import Model
from spamsvm.server.log import log


class LatestModel:
    def __init__(self, directory: str, *, may_be_untrained: bool) -> None:
        self.directory = directory
        self._refreshing = threading.Lock()
        self._complaint = ""
        self._model: Model | str  # or why there is none
        try:
            self._model = Model(directory)
        except NotTrainedError as error:
            if not may_be_untrained:
                raise
            self._model = str(error)

    def get(self) -> Model:
        model = self._model
        if isinstance(model, str):
            raise NotTrainedError(model)
        return model

    def refresh(self) -> bool:
        """Takes up the model file if it has changed. Returns False if it cannot be used."""
        with self._refreshing:
            if isinstance(self._model, Model) and self._model.is_current():
                return True
            try:
                self._model = Model(self.directory)
                log("took up a new model")
            except MissingClassError as error:
                self._model = str(error)
            except ModelError as error:
                if isinstance(self._model, Model) and str(error) != self._complaint:
                    log(f"keeping the model in use: {error}")
                self._complaint = str(error)
                return False
            self._complaint = ""
            return True
