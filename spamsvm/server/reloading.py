"""The newest sound model of a folder."""

import os
import shutil
import tempfile
import threading
from contextlib import suppress

from spamsvm.errors import ModelError, NotTrainedError
from spamsvm.model.directory import MODEL
from spamsvm.model.model import Model
from spamsvm.server.log import log


class LatestModel:
    def __init__(self, folder: str, *, may_be_untrained: bool) -> None:
        self.folder = folder
        self._path = os.path.join(folder, MODEL)
        self._refreshing = threading.Lock()
        self._seen = self._fingerprint()
        self._complaint = ""
        self._model: Model | str  # or why there is none
        try:
            self._model = _private_copy(folder)
        except NotTrainedError as error:
            if not may_be_untrained:
                raise
            self._model = str(error)

    def get(self) -> Model:
        model = self._model
        if isinstance(model, str):
            raise NotTrainedError(model)
        return model

    def refresh(self) -> None:
        """Takes up the model file if it has changed and is sound."""
        with self._refreshing:
            fingerprint = self._fingerprint()
            if fingerprint == self._seen:
                return
            try:
                self._model = _private_copy(self.folder)
            except _CopyError as error:
                self._complain(error)
                return  # the cause may pass, so it is tried again
            except ModelError as error:
                if isinstance(error, NotTrainedError) and fingerprint:
                    self._model = str(error)  # a sound file that says a class is missing
                else:
                    self._complain(error)
            else:
                self._complaint = ""
                log("took up a new model")
            self._seen = fingerprint

    def _complain(self, error: ModelError) -> None:
        if str(error) != self._complaint:
            log(f"keeping the model in use: {error}")
        self._complaint = str(error)

    def _fingerprint(self) -> tuple[int, ...] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _CopyError(ModelError):
    """Says nothing about the model itself."""


def _private_copy(folder: str) -> Model:
    """A model maps its file, so `cp` over the file in use would crash the server."""
    try:
        with tempfile.TemporaryDirectory(prefix="spamsvm-") as copy:
            with suppress(FileNotFoundError):
                shutil.copyfile(os.path.join(folder, MODEL), os.path.join(copy, MODEL))
            try:
                return Model(copy)
            except ModelError as error:
                raise type(error)(str(error).replace(copy, folder)) from None
    except OSError as error:
        raise _CopyError(
            f"cannot copy the model from {folder} to a temporary file ({error.strerror}); "
            "check the permissions and the free space"
        ) from None
