"""OAuth 2 on the user's own client id: signing in once, and a new access token for each login."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from authlib.common.errors import AuthlibBaseError
from authlib.common.security import generate_token
from authlib.integrations.requests_client import OAuth2Session

from spamsvm.imap.errors import AccountError, UnreachableError, WrongSecretError
from spamsvm.imap.setup import https, redirect
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.setup.dialogue import Dialogue
from spamsvm.imap.setup.providers import Issuer, provider_at, provider_of_domain
from spamsvm.imap.setup.secrets import keep_secret, read_secret
from spamsvm.imap.state.locks import token_lock

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_BLOCKED_BY_POLICY, _UNKNOWN_REDIRECT = r"AADSTS5300(35|36|3)\b", r"AADSTS500113?\b"
_REVOKED = ("invalid_grant", "invalid_client", "unauthorized_client", "interaction_required")


class Grant(NamedTuple):
    """What is kept as the account's secret."""

    refresh_token: str
    client_secret: str = ""

    def __repr__(self) -> str:
        return "Grant(...)"

    @property
    def secret(self) -> str:
        return json.dumps(self._asdict())


def issuer_of(account: Account) -> Issuer:
    """Returns the provider's, or else the one that describes itself at the setting `issuer`."""
    provider = provider_at(account.host, account.port)
    known = provider and provider.issuer
    if not account.issuer:
        if not known:
            raise AccountError(f"it is not known who gives tokens for {account.host}; set issuer")
        return known._replace(scope=account.scope or known.scope)
    url = account.issuer.rstrip("/") + "/.well-known/openid-configuration"
    with _session(account) as session:
        facts = session.request("GET", url, withhold_token=True).json()
        return Issuer(
            facts["token_endpoint"],
            account.scope or (known.scope if known else "openid email offline_access"),
            facts.get("authorization_endpoint", ""),
            facts.get("device_authorization_endpoint", ""),
        )


def sign_in(
    account: Account, issuer: Issuer, client_secret: str, dialogue: Dialogue, flow: str = ""
) -> tuple[str, Grant]:
    """Takes the flow "browser" or "device", or chooses one. Returns a token and the grant."""
    flow = flow or default_flow(account, issuer)
    if not (issuer.device_url if flow == "device" else issuer.authorization_url):
        raise AccountError(f"this provider has no {flow} flow; leave out --flow")
    with _session(account, client_secret, issuer.scope) as session:
        try:
            by_flow = _by_device if flow == "device" else _by_redirect
            token = by_flow(session, account, issuer, dialogue)
        except AuthlibBaseError as error:
            raise AccountError(failure_in_words(error, flow, issuer)) from None
        if not token.get("refresh_token"):
            raise AccountError("the sign-in would not last; the scope may need offline_access")
        return token["access_token"], Grant(token["refresh_token"], client_secret)


def default_flow(account: Account, issuer: Issuer) -> str:
    """A code can be typed on any device, but Microsoft blocks that for most work accounts."""
    is_at_work = issuer.is_microsoft and not provider_of_domain(
        account.user.lower().rpartition("@")[2]
    )
    return "device" if issuer.device_url and not is_at_work else "browser"


def failure_in_words(error: AuthlibBaseError, flow: str, issuer: Issuer) -> str:
    cause, remedy = _cause(error), "check the client ID, and try again"
    if flow == "device" and re.search(_BLOCKED_BY_POLICY, cause):
        remedy = "your organisation does not allow signing in by a code, so add --flow browser"
    elif flow == "device" and issuer.is_microsoft and error.error != "invalid_client":
        remedy = "work accounts often block signing in by a code, so try --flow browser"
    elif re.search(_UNKNOWN_REDIRECT, cause):
        remedy = "under the app's Authentication, add the desktop redirect http://localhost"
    return f"signing in failed ({cause}); {remedy}"


def access_token(account: Account) -> str:
    """Many issuers take a refresh token only once, so its successor is kept at once."""
    issuer = issuer_of(account)
    again = f"sign in again with {account.command_to_add}"
    with token_lock(account):
        try:
            grant = Grant(**json.loads(read_secret(account)))
        except (ValueError, TypeError):
            raise WrongSecretError(f"what is kept for the account is no token; {again}") from None
        with _session(account, grant.client_secret) as session:
            try:
                token = session.refresh_token(issuer.token_url, grant.refresh_token)
            except AuthlibBaseError as error:
                if error.error not in _REVOKED:
                    raise
                cause = f"the sign-in was revoked or has expired ({error.error})"
                raise WrongSecretError(f"{cause}; {again}") from None
            if token["refresh_token"] != grant.refresh_token:
                keep_secret(account, grant._replace(refresh_token=token["refresh_token"]).secret)
            return str(token["access_token"])


def _by_device(session: OAuth2Session, account: Account, issuer: Issuer, dialogue: Dialogue) -> Any:
    """RFC 8628."""
    asking = {"client_id": account.client_id, "scope": issuer.scope}
    asking |= {"client_secret": session.client_secret} if session.client_secret else {}
    offer = session.request("POST", issuer.device_url, data=asking, withhold_token=True).json()
    if "error" in offer:
        raise AuthlibBaseError(offer["error"], offer.get("error_description"))
    dialogue.show_link(
        f"Open this page on any device, type the code {offer['user_code']}, and sign in as "
        f"{account.user}:",
        offer["verification_uri"],
    )
    interval, deadline = int(offer.get("interval", 5)), time.time() + int(offer["expires_in"])
    while time.time() < deadline:
        time.sleep(interval)
        try:
            return session.fetch_token(
                issuer.token_url, grant_type=_DEVICE_GRANT, device_code=offer["device_code"]
            )
        except AuthlibBaseError as error:
            if error.error not in ("authorization_pending", "slow_down"):
                raise
            interval += 5 * (error.error == "slow_down")
    raise AuthlibBaseError("expired_token", "the code was not typed in time")


def _by_redirect(
    session: OAuth2Session, account: Account, issuer: Issuer, dialogue: Dialogue
) -> Any:
    """RFC 8252, with PKCE."""
    # Without these Google gives no refresh token. At Microsoft they would need an administrator.
    lasting = {} if issuer.is_microsoft else {"access_type": "offline", "prompt": "consent"}
    verifier = generate_token(64)
    with redirect.Catcher("localhost" if issuer.is_microsoft else "127.0.0.1") as catcher:
        session.redirect_uri = catcher.url
        link, state = session.create_authorization_url(
            issuer.authorization_url,
            code_verifier=verifier,
            login_hint=account.user,
            **lasting,
        )
        dialogue.show_link(
            f"Open this page, and sign in as {account.user}. If the browser is on another "
            "computer, it ends on a page that does not load: paste that page's address here.",
            link,
        )
        answer = catcher.answer(state, dialogue)
    if "code" not in answer:
        raise AuthlibBaseError(answer.get("error"), answer.get("error_description"))
    return session.fetch_token(
        issuer.token_url,
        grant_type="authorization_code",
        code=answer["code"],
        code_verifier=verifier,
    )


@contextmanager
def _session(account: Account, client_secret: str = "", scope: str = "") -> Iterator[OAuth2Session]:
    session = OAuth2Session(
        account.client_id,
        client_secret or None,
        token_endpoint_auth_method="client_secret_post" if client_secret else "none",
        scope=scope or None,
        code_challenge_method="S256",
        default_timeout=3 * https.SECONDS,
    )
    try:
        with session:
            https.restrict(session, account.ca_file if account.issuer else "")
            yield session
    except (OSError, AuthlibBaseError, ValueError, LookupError, TypeError) as error:
        # The error's own text might quote an answer, and so a token.
        cause = error.error if isinstance(error, AuthlibBaseError) else type(error).__name__
        raise UnreachableError(
            f"cannot get a token for {account.user} ({cause}); check the network"
            + " and the issuer" * bool(account.issuer)
        ) from None


def _cause(error: AuthlibBaseError) -> str:
    return ": ".join(filter(None, (error.error, error.description)))[:300]
