"""The failures that a user can act on. Each message is one line: the cause, then the remedy."""


class SpamSVMError(Exception):
    """The base of every error that spamsvm raises on purpose."""

    def __reduce__(self) -> tuple[object, ...]:
        """Lets it cross from a worker process, whatever arguments its class takes."""
        return _rebuilt, (type(self), *self.args)


class MailError(SpamSVMError):
    """A path, mailbox or archive cannot be read."""


class ModelError(SpamSVMError):
    """The model directory is missing, damaged, from a newer release, or cannot be written."""


class NotTrainedError(ModelError):
    """There is no model yet."""


class MissingClassError(NotTrainedError):
    """The samples lack ham, spam or both."""

    def __init__(self, ham: int, spam: int) -> None:
        wanted = "ham" if spam else "spam" if ham else "ham and spam"
        super().__init__(
            f"the samples hold {ham} ham and {spam} spam, and a model needs both; "
            f"add {wanted} with 'spamsvm train' or 'spamsvm learn'"
        )


class NewerReleaseError(ModelError):
    """Unlike a damaged file, one from a later release must not be rebuilt over."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is from a newer release of spamsvm; upgrade spamsvm")


class DamagedSamplesError(ModelError):
    """The file of samples, as a whole, cannot be read."""

    def __init__(self, path: str, finding: str) -> None:
        super().__init__(
            f"{path} is damaged ({finding}); put a backup in its place with 'spamsvm restore', "
            "or start over with 'spamsvm train --fresh'"
        )


class ForeignFileError(ModelError):
    """A file is some other program's."""


class SettingsError(SpamSVMError, ValueError):
    """The settings are out of range, or no SVM with them fits the samples."""


def _rebuilt(kind: type[SpamSVMError], *arguments: object) -> SpamSVMError:
    return kind.__new__(kind, *arguments)


class Unavailable(SpamSVMError):
    """The server cannot do it now. The cause may pass, and the client can try again."""


class Bug(SpamSVMError):
    """Its text is only the type of what was raised, since the rest could quote the message."""


def fault_of(error: Exception) -> SpamSVMError:
    return error if isinstance(error, SpamSVMError) else Bug(type(error).__name__)
