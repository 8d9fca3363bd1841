"""What the receiving server found when it checked a message's sender, and which server that is."""

from collections.abc import Collection
from functools import lru_cache

from spamsvm.features import _native
from spamsvm.features.fields import ALL_FIELDS
from spamsvm.mail.mime.charsets import to_bytes
from spamsvm.mail.mime.header import Header

_RESULTS = b"authentication-results"


def checking_server(header: Header) -> str | None:
    """Returns the site of the server that wrote the topmost Authentication-Results, if any.

    It is "" for Microsoft's servers, which give no id.
    """
    if _RESULTS not in header:
        return None
    return _native.checking_site(header.raw(_RESULTS)).decode(errors="replace")


def proof_of(trust: _native.Trust, header: Header, domain: str) -> str | None:
    """Returns what the trusted server found, if it checked that the message is from this domain.

    Until it is known which server that is, only a failure is believed.
    """
    return _native.proof_in(header, to_bytes(domain), trust) if _RESULTS in header else None


def claimed_passes(header: Header) -> list[str]:
    """Returns the likes of "dkim=pass" that the topmost server wrote, be it trusted or not."""
    checks = _native.checks_in(header, ALL_FIELDS, trust_in(None, None))
    return sorted({check for check in checks if check.endswith("=pass")})


def trust_in(authserv_id: str | None, servers: Collection[str] | None) -> _native.Trust:
    return _trust(authserv_id, None if servers is None else tuple(servers))


@lru_cache(16)
def _trust(authserv_id: str | None, servers: tuple[str, ...] | None) -> _native.Trust:
    if authserv_id or servers is None:
        return _native.Trust(to_bytes(authserv_id or ""), None)
    return _native.Trust(b"", list(map(to_bytes, servers)))
