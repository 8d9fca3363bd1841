"""Opens a verified, encrypted connection, and logs in."""

import imaplib
import re
import ssl
from contextlib import ExitStack, suppress

from imapclient import IMAPClient, SocketTimeout

from spamsvm.imap.errors import AccountError, UnreachableError
from spamsvm.imap.setup.accounts import Account

_TIMEOUT = SocketTimeout(connect=20, read=90)
_ATOM = re.compile(r"[\w@.+=/#-]+", re.ASCII)
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]|too many .*connections", re.I)

# The UIDs of a folder come on one line, and imaplib's own limit is reached at 150,000 of them.
vars(imaplib)["_MAXLINE"] = 64 << 20


def logged_in(account: Account, password: str) -> IMAPClient:
    """Returns a client that is logged in, on a server that can move mail safely."""
    context = _trust(account)
    with ExitStack() as on_failure:
        try:
            client = IMAPClient(
                account.host,
                account.port,
                ssl=not account.starttls,
                ssl_context=context,
                timeout=_TIMEOUT,
            )
            on_failure.callback(hang_up, client)
            if account.starttls:
                _start_tls(client, context)
            _log_in(client, account, password)
            _require_safe_moves(client)
        except (OSError, IMAPClient.Error) as error:
            raise _failure(account, error, password) from None
        on_failure.pop_all()
    client.folder_encode = False  # a name goes back to the server just as it came
    client.normalise_times = False
    return client


def hang_up(client: IMAPClient) -> None:
    with suppress(OSError):
        client.shutdown()


def _trust(account: Account) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=account.ca_file or None)
    except OSError as error:
        cause = "it is no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise AccountError(f"cannot use the ca_file {account.ca_file}: {cause}") from None


def _start_tls(client: IMAPClient, context: ssl.SSLContext) -> None:
    if not client.has_capability("STARTTLS"):
        raise AccountError(
            "the server does not offer STARTTLS, and a password is never sent unencrypted; "
            "try port 993 without starttls"
        )
    client.starttls(context)


def _log_in(client: IMAPClient, account: Account, password: str) -> None:
    fits_login = _ATOM.fullmatch(account.user) and password.isascii() and password.isprintable()
    try:
        if account.oauth2:
            client.oauth2_login(account.user, password)
        elif client.has_capability("AUTH=PLAIN") or not fits_login:
            client.plain_login(account.user, password)  # unlike LOGIN, it carries any character
        else:
            client.login(account.user, password)
    except IMAPClient.Error as error:
        is_cut = any(isinstance(it, IMAPClient.AbortError) for it in (error, error.__context__))
        if is_cut or _PASSING.search(str(error)):
            raise
        secret = "token" if account.oauth2 else "password"
        raise AccountError(
            f"the server refused the user name or the {secret} ({_without(password, error)}); "
            "check both, and whether your provider wants an app password or OAuth 2"
        ) from None


def _require_safe_moves(client: IMAPClient) -> None:
    if not (client.has_capability("MOVE") or client.has_capability("UIDPLUS")):
        raise AccountError(
            "the server has neither MOVE nor UIDPLUS, so moving one message could erase others; "
            "spamsvm cannot be used safely with it"
        )


def _failure(account: Account, error: Exception, password: str) -> Exception:
    if isinstance(error, ssl.SSLCertVerificationError):
        # The login page of a hotel's network looks like this too, and goes away.
        return UnreachableError(
            f"the certificate of {account.host} cannot be trusted ({error.verify_message}); "
            "check the host's name, or name your own authority's certificate in ca_file"
        )
    is_plain = isinstance(error, ssl.SSLError) and "WRONG_VERSION" in str(error)
    advice = "this port may need starttls = true" if is_plain else "check the host and the network"
    return UnreachableError(
        f"cannot connect to {account.host}, port {account.port} ({_without(password, error)}); "
        + advice
    )


def _without(password: str, error: Exception) -> str:
    """A server may repeat what it was sent."""
    return str(error).replace(password, "***").replace(ascii(password)[1:-1], "***")[:300]
