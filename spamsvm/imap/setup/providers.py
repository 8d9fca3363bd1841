"""The large providers: their servers, and how one signs in there."""

from typing import NamedTuple


class Issuer(NamedTuple):
    """Where OAuth tokens come from. With a `device_url` the user types a code, on any device."""

    token_url: str
    scope: str
    authorization_url: str = ""
    device_url: str = ""
    wants_client_secret: bool = False
    is_microsoft: bool = False


class Provider(NamedTuple):
    name: str
    host: str
    domains: str  # of its addresses
    exchangers: str = ""  # the domains of its MX hosts, for those who bring their own domain
    advice: str = ""  # on the password
    issuer: Issuer | None = None
    takes_passwords: bool = True
    users: tuple[str, ...] = ("%EMAILADDRESS%",)  # tried in turn
    port: int = 993
    starttls: bool = False


_GOOGLE = Issuer(
    "https://oauth2.googleapis.com/token",
    "https://mail.google.com/",
    authorization_url="https://accounts.google.com/o/oauth2/v2/auth",
    wants_client_secret=True,
)
_MICROSOFT = Issuer(
    "https://login.microsoftonline.com/common/oauth2/v2.0/token",
    "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    authorization_url="https://login.microsoftonline.com/common/oauth2/v2.0/authorize",
    device_url="https://login.microsoftonline.com/common/oauth2/v2.0/devicecode",
    is_microsoft=True,
)
_TURN_ON = "Turn IMAP on first, in the settings of its webmail."

PROVIDERS = (
    Provider(
        "Gmail",
        "imap.gmail.com",
        "gmail.com googlemail.com",
        "google.com googlemail.com",
        "It wants an app password, not your usual one. Turn on 2-step verification, and make one "
        "at https://myaccount.google.com/apppasswords. For OAuth, give --client-id instead.",
        _GOOGLE,
    ),
    Provider(
        "Microsoft",
        "outlook.office365.com",
        "outlook.com hotmail.com live.com msn.com hotmail.co.uk hotmail.de hotmail.fr hotmail.it",
        "outlook.com mx.microsoft",
        "It takes no passwords, so spamsvm needs a client ID of your own. At "
        "https://entra.microsoft.com, under App registrations, register an app for personal and "
        "work accounts. Under Authentication, add the desktop redirect http://localhost, and "
        "allow public client flows.",
        _MICROSOFT,
        takes_passwords=False,
    ),
    Provider(
        "Yahoo",
        "imap.mail.yahoo.com",
        "yahoo.com ymail.com rocketmail.com yahoo.co.uk yahoo.de yahoo.fr yahoo.it",
        advice="It wants an app password. Make one at https://login.yahoo.com/account/security.",
    ),
    Provider(
        "AOL",
        "imap.aol.com",
        "aol.com aim.com",
        advice="It wants an app password. Make one at https://login.aol.com/account/security.",
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        "icloud.com me.com mac.com",
        "icloud.com",
        "It wants an app-specific password. Make one at https://account.apple.com, under "
        "Sign-In and Security.",
        users=("%EMAILLOCALPART%", "%EMAILADDRESS%"),
    ),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        "fastmail.com fastmail.fm",
        "messagingengine.com",
        "It wants an app password. Make one in its settings, under Privacy & Security.",
    ),
    Provider("GMX", "imap.gmx.net", "gmx.net gmx.de gmx.at gmx.ch", advice=_TURN_ON),
    Provider("WEB.DE", "imap.web.de", "web.de", advice=_TURN_ON, users=("%EMAILLOCALPART%",)),
    Provider(
        "Proton",
        "127.0.0.1",
        "proton.me protonmail.com protonmail.ch pm.me",
        "protonmail.ch",
        "It needs Proton Mail Bridge running on this computer, and the password that it shows.",
        port=1143,
        starttls=True,
    ),
)


def provider_of_domain(domain: str) -> Provider | None:
    return next((it for it in PROVIDERS if domain in it.domains.split()), None)


def provider_of_exchanger(host: str) -> Provider | None:
    def is_its(provider: Provider) -> bool:
        return any(f".{host}".endswith(f".{domain}") for domain in provider.exchangers.split())

    return next(filter(is_its, PROVIDERS), None)


def provider_at(host: str, port: int) -> Provider | None:
    host = {"imap-mail.outlook.com": "outlook.office365.com"}.get(host.lower(), host.lower())
    return next((it for it in PROVIDERS if (it.host, it.port) == (host, port)), None)
