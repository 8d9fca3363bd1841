"""The failures that a user can act on. Each message is one line: the cause, then the remedy."""


class SpamSVMError(Exception):
    """The base of every error that spamsvm raises on purpose."""


class MailError(SpamSVMError):
    """A path, mailbox or archive cannot be read."""


class ModelError(SpamSVMError):
    """The model folder is missing, damaged, from a newer release, or cannot be written."""


class NotTrainedError(ModelError):
    """There is no model yet: the samples do not hold both ham and spam."""


class SettingsError(SpamSVMError, ValueError):
    """The settings are out of range, or no SVM with them fits the samples."""
