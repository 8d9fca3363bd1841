"""Opens a verified, encrypted connection, and logs in."""

import hashlib
import re
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from imapclient import IMAPClient, SocketTimeout

from spamsvm import __version__
from spamsvm.imap.errors import (
    AccountError,
    BusyError,
    UnclearLoginError,
    UnreachableError,
    UntrustedError,
    WrongSecretError,
)
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.wire.client import TolerantClient
from spamsvm.imap.wire.refusals import blames_secret, pause_asked, words_of

_TIMEOUT = SocketTimeout(connect=20, read=90)
_ATOM = re.compile(r"[\w@.+=/#-]+", re.ASCII)


def logged_in(account: Account, secret: str) -> TolerantClient:
    """Returns a client that is logged in, on a server that can move mail safely."""
    with _encrypted(account, _trust(account), secret) as (client, on_failure):
        if account.fingerprint and _fingerprint_of(client) != account.fingerprint:
            raise UntrustedError(
                f"the certificate of {account.host} is not the one that you trusted; if you "
                "know why it changed, take the account's fingerprint out of the settings and run "
                + account.command_to_add
            )
        _log_in(client, account, secret)
        _require_safe_moves(client)
        _introduce(client)
        on_failure.pop_all()
    client.folder_encode = False  # a name goes back to the server just as it came
    client.normalise_times = False
    return client


def fingerprint_at(account: Account, *, verifying: bool) -> str:
    """Returns the SHA-256 of the server's certificate. It does not log in."""
    with _encrypted(account, _trust(account) if verifying else _trusting_any()) as (client, _):
        return _fingerprint_of(client)


@contextmanager
def _encrypted(
    account: Account, context: ssl.SSLContext, secret: str = ""
) -> Iterator[tuple[TolerantClient, ExitStack]]:
    """Yields a client, and the stack that hangs up on it."""
    with ExitStack() as closing:
        try:
            client = TolerantClient(
                account.host,
                account.port,
                ssl=not account.starttls,
                ssl_context=context,
                timeout=_TIMEOUT,
            )
            closing.callback(client.hang_up)
            if account.starttls:
                _start_tls(client, context)
            client.take_over_reading()
            yield client, closing
        except (OSError, IMAPClient.Error, UnicodeError) as error:
            raise _failure(account, error, words_of(error, secret)) from None


def _trust(account: Account) -> ssl.SSLContext:
    if account.fingerprint:  # it is compared before any secret is sent
        return _trusting_any()
    try:
        return ssl.create_default_context(cafile=account.ca_file or None)
    except OSError as error:
        cause = "it is no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise AccountError(f"cannot use the ca_file {account.ca_file}: {cause}") from None


def _trusting_any() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _fingerprint_of(client: TolerantClient) -> str:
    return hashlib.sha256(client.socket().getpeercert(binary_form=True)).hexdigest()


def _start_tls(client: TolerantClient, context: ssl.SSLContext) -> None:
    if not client.has_capability("STARTTLS"):
        raise AccountError(
            "the server does not offer STARTTLS, and a password is never sent unencrypted; "
            "try port 993 without starttls"
        )
    client.starttls(context)


def _log_in(client: TolerantClient, account: Account, secret: str) -> None:
    """LOGIN comes first, since some servers offer PLAIN and then refuse it."""
    fits_login = _ATOM.fullmatch(account.user) and secret.isascii() and secret.isprintable()
    try:
        if account.oauth2 or account.client_id:
            client.log_in_with_token(account.user, secret)
        elif fits_login and not client.has_capability("LOGINDISABLED"):
            _log_in_either_way(client, account.user, secret)
        else:
            client.log_in_plainly(account.user, secret)
    except IMAPClient.Error as error:
        words = words_of(error, secret)
        if (seconds := pause_asked(words, at_login=True)) is not None:
            raise BusyError(words, seconds) from None
        if _is_cut(error):
            raise
        raise _refusal(account, words) from None


def _log_in_either_way(client: TolerantClient, user: str, password: str) -> None:
    try:
        client.login(user, password)
    except IMAPClient.Error as error:
        is_clear = blames_secret(str(error)) or pause_asked(str(error), at_login=True) is not None
        if is_clear or _is_cut(error) or not client.has_capability("AUTH=PLAIN"):
            raise
        client.log_in_plainly(user, password)


def _is_cut(error: Exception) -> bool:
    return any(isinstance(it, IMAPClient.AbortError) for it in (error, error.__context__))


def _refusal(account: Account, words: str) -> Exception:
    if account.client_id:  # its issuer has only just vouched for it
        return UnclearLoginError(
            f"the server refused the token ({words}); check that IMAP is turned on for "
            f"{account.user}, or sign in again with {account.command_to_add}"
        )
    if account.oauth2:
        return UnclearLoginError(
            f"the server refused the token ({words}); check the user name, and that the "
            "password_command prints a fresh token"
        )
    if not blames_secret(words):
        return UnclearLoginError(
            f"the server refused the login ({words}); check the user name and the password, "
            "and that IMAP is turned on for the account"
        )
    return WrongSecretError(
        f"the server refused the user name or the password ({words}); check both, and whether "
        f"your provider wants an app password or OAuth 2, and then run {account.command_to_add}"
    )


def _require_safe_moves(client: TolerantClient) -> None:
    if not (client.has_capability("MOVE") or client.has_capability("UIDPLUS")):
        raise AccountError(
            "the server has neither MOVE nor UIDPLUS, so moving one message could erase others; "
            "spamsvm cannot be used safely with it"
        )


def _introduce(client: TolerantClient) -> None:
    """Some servers open no folder for a program that has not given its name."""
    if client.has_capability("ID"):
        with suppress(IMAPClient.Error):
            client.id_({"name": "spamsvm", "version": __version__})


def _failure(account: Account, error: Exception, words: str) -> Exception:
    if isinstance(error, ssl.SSLCertVerificationError):
        return UntrustedError(
            f"the certificate of {account.host} cannot be trusted ({error.verify_message}); "
            "check the host's name, or name your own authority's certificate in ca_file"
        )
    if isinstance(error, IMAPClient.Error) and (seconds := pause_asked(words, at_login=True)):
        return BusyError(words, seconds)
    is_plain = isinstance(error, ssl.SSLError) and "WRONG_VERSION" in words
    advice = "this port may need starttls = true" if is_plain else "check the host and the network"
    return UnreachableError(
        f"cannot connect to {account.host}, port {account.port} ({words}); {advice}"
    )
