"""What can go wrong with an account, by what is to be done about it."""

from spamsvm.errors import SpamSVMError


class AccountError(SpamSVMError):
    """Only the user can mend it, so it is not tried again."""


class WrongSecretError(AccountError):
    """The password is wrong, or the token was revoked."""


class UnreachableError(SpamSVMError):
    """The connection failed or broke. Trying again later may help."""


class UntrustedError(UnreachableError):
    """The certificate is unknown. The login page of a hotel's network looks like this too."""


class UnclearLoginError(UnreachableError):
    """A login was refused for no known reason. Tries are kept rare, lest they lock the account."""


class BusyError(UnreachableError):
    """The server asks to be left alone for a while."""

    def __init__(self, words: str, seconds: float) -> None:
        super().__init__(f"the server asks for a pause ({words}); no mail is lost, and it passes")
        self.seconds = seconds


class RefusedError(SpamSVMError):
    """The server refused one command, and the rest of the work can go on."""
