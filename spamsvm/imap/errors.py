"""What can go wrong with an account, by what is to be done about it."""

from spamsvm.errors import SpamSVMError


class AccountError(SpamSVMError):
    """Only the user can mend it, so it is not tried again."""


class UnreachableError(SpamSVMError):
    """The connection failed or broke. Trying again later may help."""


class RefusedError(SpamSVMError):
    """The server refused one command, and the rest of the work can go on."""
