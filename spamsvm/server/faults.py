"""Why the server could not do what it was asked. Each protocol says it in its own way."""

from spamsvm.errors import SpamSVMError


class Unavailable(SpamSVMError):
    """The cause may pass, and the client can try again."""


class Bug(SpamSVMError):
    """Its text is only the type of what was raised, since the rest could quote the message."""


def fault_of(error: Exception) -> SpamSVMError:
    return error if isinstance(error, SpamSVMError) else Bug(type(error).__name__)
