"""Finds the IMAP server of an address. Only its domain is ever sent."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

import dns.exception
import dns.resolver
import requests

from spamsvm.imap.errors import AccountError
from spamsvm.imap.setup import https, providers
from spamsvm.imap.setup.accounts import HOST
from spamsvm.mail.limits import KB

ISPDB = "https://autoconfig.thunderbird.net/v1.1/"

_LONGEST_FILE = 256 * KB
_DNS_SECONDS = 5


class Finding(NamedTuple):
    host: str
    port: int
    starttls: bool
    users: tuple[str, ...]  # to be tried in turn
    source: str  # in words
    is_certain: bool = True  # an answer from DNS can be forged


class EmailAddress(NamedTuple):
    local: str
    domain: str  # as DNS spells it

    @staticmethod
    def typed(text: str) -> "EmailAddress":
        """Takes it as people paste it, also with a name or with mailto: before it."""
        bare = text.rpartition("<")[2].strip().removesuffix(">").removeprefix("mailto:")
        local, _, domain = bare.rpartition("@")
        with suppress(UnicodeError):
            domain = domain.rstrip(".").encode("idna").decode().lower()
            if re.fullmatch(r"\S+", local) and re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain):
                return EmailAddress(local, domain)
        raise AccountError(f"{text} is no mail address; give one such as kim@example.org")

    def __str__(self) -> str:
        return f"{self.local}@{self.domain}"

    def filled_in(self, pattern: str) -> str:
        values = {"ADDRESS": str(self), "LOCALPART": self.local, "DOMAIN": self.domain}
        return re.sub("%EMAIL(ADDRESS|LOCALPART|DOMAIN)%", lambda it: values[it[1]], pattern)


def find_server(address: EmailAddress) -> Finding | None:
    return next(_findings(address), None)


def _findings(address: EmailAddress) -> Iterator[Finding]:
    domain = address.domain
    if provider := providers.provider_of_domain(domain):
        yield _at_provider(provider, address, "the list of providers")
    well_known = f"https://{domain}/.well-known/autoconfig/mail/config-v1.1.xml"
    for url in (_autoconfig_url(domain), well_known, ISPDB + domain):
        yield from _from_autoconfig(url, address)
    yield from _from_service_records(address)
    yield from (it._replace(is_certain=False) for it in _from_exchanger(address))


def _at_provider(provider: providers.Provider, address: EmailAddress, source: str) -> Finding:
    users = tuple(map(address.filled_in, provider.users))
    return Finding(provider.host, provider.port, provider.starttls, users, source)


def _autoconfig_url(domain: str) -> str:
    return f"https://autoconfig.{domain}/mail/config-v1.1.xml"


def _from_autoconfig(url: str, address: EmailAddress) -> Iterator[Finding]:
    """A server without encryption is passed over, and TLS is preferred to STARTTLS."""
    servers = _document_at(url).findall("emailProvider/incomingServer[@type='imap']")
    for encryption in ("SSL", "STARTTLS"):
        for server in servers:
            host, port, kind, user = (
                address.filled_in(server.findtext(name, "").strip())
                for name in ("hostname", "port", "socketType", "username")
            )
            is_usable = HOST.fullmatch(host) and re.fullmatch(r"[1-9][0-9]{0,4}", port)
            if is_usable and kind.upper() == encryption and int(port) < 1 << 16:
                users = (user or str(address),)
                yield Finding(host, int(port), encryption == "STARTTLS", users, url.split("/")[2])


def _document_at(url: str) -> ElementTree.Element:
    """Returns an empty one if there is none."""
    failures = (OSError, ValueError, LookupError, ElementTree.ParseError)
    with suppress(*failures), requests.Session() as session:
        https.restrict(session)
        with session.get(url, timeout=https.SECONDS, stream=True) as response:
            data = b""
            for piece in response.iter_content(16 * KB):
                if len(data := data + piece) > _LONGEST_FILE:
                    break
            if response.ok and b"<!ENTITY" not in data:
                return ElementTree.fromstring(data.strip())
    return ElementTree.Element("clientConfig")


def _from_service_records(address: EmailAddress) -> Iterator[Finding]:
    for service in ("imaps", "imap"):
        records = _records(f"_{service}._tcp.{address.domain}", "SRV")
        for record in sorted(records, key=lambda it: (it.priority, -it.weight)):
            host = record.target.to_text().rstrip(".").lower()  # none, if it is just the dot
            if HOST.fullmatch(host) and record.port:
                is_own = f".{host}".endswith(f".{address.domain}")  # its certificate proves that
                users = str(address), address.local
                source = "the domain's SRV record"
                yield Finding(host, record.port, service == "imap", users, source, is_own)


def _from_exchanger(address: EmailAddress) -> Iterator[Finding]:
    """Asks whoever takes the domain's mail."""
    from publicsuffixlist import PublicSuffixList

    records = _records(address.domain, "MX")
    best = min(records, key=lambda it: it.preference, default=None)
    host = best.exchange.to_text().rstrip(".").lower() if best else ""
    source = f"{host}, which takes the domain's mail"
    if provider := providers.provider_of_exchanger(host):
        yield _at_provider(provider, address, source)
    if HOST.fullmatch(host) and (registered := PublicSuffixList().privatesuffix(host)):
        parent = host.partition(".")[2] if host != registered else host
        for domain in (it for it in dict.fromkeys((parent, registered)) if it != address.domain):
            for url in (_autoconfig_url(domain), ISPDB + domain):
                yield from (it._replace(source=source) for it in _from_autoconfig(url, address))


def _records(name: str, kind: str) -> list[Any]:
    try:
        return list(dns.resolver.resolve(name + ".", kind, lifetime=_DNS_SECONDS))
    except (dns.exception.DNSException, OSError):
        return []
