"""Sets up an account, for `imap add` and the page: its server, its secret and its folders."""

import os
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from spamsvm.errors import SpamSVMError
from spamsvm.imap.errors import (
    AccountError,
    BusyError,
    RefusedError,
    UntrustedError,
    WrongSecretError,
)
from spamsvm.imap.setup import accounts, secrets
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.setup.dialogue import Dialogue
from spamsvm.imap.setup.discovery import EmailAddress, find_server
from spamsvm.imap.setup.providers import provider_at
from spamsvm.imap.state.files import file_name
from spamsvm.imap.wire.connection import Connection
from spamsvm.imap.wire.folders import Layout
from spamsvm.imap.wire.login import fingerprint_at
from spamsvm.imap.wire.refusals import NOT_CONNECTED, is_not_connected
from spamsvm.mail.mailboxes.roles import Role
from spamsvm.model.readiness import forecast

_UNSURE = "Unsure"
_GOOD_ROLES = (Role.INBOX, Role.OWN)
_USES = {
    "sent": "not learned; those you wrote to are never junked",
    "junk": "learned as spam",
    "inbox": "watched; what you read, answer or flag is learned as good",
    "unsure": "unsure mail",
    "own": "learned as good mail",
    "archive": "what you archived is learned as in the inbox",
    "trash": "not learned",
}


class Interview:
    """Nothing is kept until `run` has found that the account works, and `save` is called."""

    def __init__(
        self, dialogue: Dialogue, name: str | None, given: dict[str, Any], path: str, dry_run: bool
    ) -> None:
        self._dialogue = dialogue
        self._secret = ""  # to be kept
        self._path, self._dry_run = path, dry_run
        self._existing = {account.name: account for account in accounts.read_accounts(path)}
        self._name = name or ""
        self._flow = given.pop("flow", "")
        self._settings = given  # that are to be written to the file
        self._other_users: list[str] = []  # to try, if the first is refused

    def run(self) -> None:
        """Asks what it needs, logs in, and shows what the filter will do with each folder."""
        if self._name in self._existing and self._settings:
            raise SpamSVMError(
                f"there is an account {self._name} already; change it in {self._path}"
            )
        if self._name not in self._existing:
            self._choose_server()
        self._choose_trust()
        self._choose_sign_in()
        to_log_in, self._secret = self._ask_for_secret()
        try:
            with self._connection(to_log_in) as connection:
                layout = self._offer_folders(connection)
                others, junk = (_count(connection, layout, it) for it in (_GOOD_ROLES, [Role.JUNK]))
        except BusyError as error:
            if is_not_connected(error):
                raise AccountError(NOT_CONNECTED) from None
            raise
        self._show(layout)
        self._dialogue.say(forecast(others, junk))

    def save(self) -> Account:
        if self._secret:
            secrets.keep_secret(self._account(), self._secret)
        if self._settings:
            accounts.save_account(self._name, self._settings, self._path)
        return self._account()

    def _account(self) -> Account:
        if known := self._existing.get(self._name):
            return known._replace(**self._settings)
        return accounts.account_from(self._name, self._settings, self._path)

    def _choose_server(self) -> None:
        settings = self._settings
        typed = next((it for it in (self._name, settings.get("user", "")) if "@" in it), "")
        if "host" not in settings:
            address = EmailAddress.typed(typed or self._dialogue.ask("Your mail address"))
            if not self._name or self._name == typed:
                self._name = str(address)
            if self._name in self._existing:
                self._settings = {}
                return
            self._find(address)
        elif typed:
            settings.setdefault("user", typed)
        if "user" not in settings:
            settings["user"] = self._dialogue.ask("User name, often your address").strip()
        host, _, port = settings["host"].strip().partition(":")
        if port.isdecimal():
            settings |= {"host": host, "port": int(port)}
        if settings.get("port") == accounts.STARTTLS_PORT:
            settings["starttls"] = True
        for key in settings.keys() & {"ca_file", "secret_file"}:
            settings[key] = os.path.abspath(os.path.expanduser(settings[key]))
        self._name = self._name or self._free_name()
        self._refuse_twin()

    def _find(self, address: EmailAddress) -> None:
        self._dialogue.say(f"Looking for the server of {address.domain}.")
        if found := find_server(address):
            self._dialogue.say(f"Found {found.host}, port {found.port}, from {found.source}.")
        else:
            self._dialogue.say("None was found. Your provider's help pages name it, under IMAP.")
        if found and (found.is_certain or self._dialogue.confirm("Is that your provider's?")):
            if "user" not in self._settings:
                self._settings["user"], *self._other_users = found.users
            self._settings["host"] = found.host
            if "port" not in self._settings:
                self._settings |= {"port": found.port, "starttls": found.starttls}
        else:
            self._settings["host"] = self._dialogue.ask("IMAP server, such as imap.example.org")
            if "user" not in self._settings:
                self._settings["user"] = self._dialogue.ask(
                    "User name", default=str(address)
                ).strip()

    def _free_name(self) -> str:
        names = ("home", *(f"account{number}" for number in range(2, len(self._existing) + 3)))
        return next(name for name in names if name not in self._existing)

    def _refuse_twin(self) -> None:
        account = self._account()
        for other in self._existing.values():
            if (other.address, other.port) == (account.address, account.port):
                raise SpamSVMError(
                    f"this account is set up already; {other.command_to_add} tests it"
                )

    def _choose_trust(self) -> None:
        """A bridge on this computer signs its own certificate."""
        account = self._account()
        if account.ca_file or account.fingerprint or not _is_loopback(account.host):
            return
        with suppress(UntrustedError):
            fingerprint_at(account, verifying=True)
            return
        fingerprint = fingerprint_at(account, verifying=False)
        self._dialogue.say(
            f"The server on this computer, port {account.port}, has a certificate of its own:"
        )
        self._dialogue.show_table([("SHA-256", bytes.fromhex(fingerprint).hex(":").upper())])
        if not self._dialogue.confirm("Trust this certificate, and no other?"):
            raise SpamSVMError("the certificate is not trusted, so no password was sent")
        self._settings["fingerprint"] = fingerprint

    def _choose_sign_in(self) -> None:
        account = self._account()
        provider = provider_at(account.host, account.port)
        is_oauth = account.client_id or (provider and not provider.takes_passwords)
        if self._flow and (account.password_command or not is_oauth):
            raise SpamSVMError("--flow is for signing in by OAuth; give --client-id too")
        if account.password_command:
            return
        if provider and not account.client_id:
            self._dialogue.say(f"This is {provider.name}. {provider.advice}")
            if not provider.takes_passwords:
                self._settings["client_id"] = self._dialogue.ask("Application (client) ID").strip()
        if not (account.secret_file or self._dry_run or secrets.has_keyring()):
            self._offer_file()

    def _offer_file(self) -> None:
        folder = os.path.dirname(os.path.abspath(self._path))
        path = os.path.join(folder, "secrets", file_name(self._name))
        self._dialogue.say(
            f"There is no keyring here, or it is locked. The secret can be kept in {path}, which "
            "only you and root can read. It is not encrypted, so whoever gets this disk or a "
            "backup of it can read your mail."
        )
        if not self._dialogue.confirm("Keep it there?"):
            raise SpamSVMError(
                "there is nowhere to keep the secret; unlock the keyring, or give a "
                "--password-command such as 'pass show mail'"
            )
        self._settings["secret_file"] = path

    def _ask_for_secret(self) -> tuple[str, str]:
        """Returns what to log in with, and what to keep."""
        account = self._account()
        if account.password_command:
            return secrets.read_secret(account), ""
        if not account.client_id:
            question = f"Password for {account.address}"
            return (password := self._dialogue.ask(question, is_secret=True)), password
        from spamsvm.imap.setup import oauth

        issuer, client_secret = oauth.issuer_of(account), ""
        if issuer.wants_client_secret:
            client_secret = self._dialogue.ask("Client secret", is_secret=True).strip()
        token, grant = oauth.sign_in(account, issuer, client_secret, self._dialogue, self._flow)
        return token, grant.secret

    def _connection(self, secret: str) -> Connection:
        for user in self._other_users:
            with suppress(WrongSecretError):
                return Connection(self._account(), lambda: secret)
            self._settings["user"] = user
        return Connection(self._account(), lambda: secret)

    def _offer_folders(self, connection: Connection) -> Layout:
        account = self._account()
        layout = connection.layout(account)
        connection.open(layout.inbox)
        if self._dry_run or not self._dialogue.is_interactive:
            return layout
        if not (layout.junk or account.junk) and self._dialogue.confirm(
            "There is no folder for spam. Make Junk?", default=True
        ):
            made = self._make(connection, "Junk", "Spam stays in the inbox until there is one")
            if made not in (None, "Junk"):
                self._settings["junk"] = made
        if self._name not in self._existing and not account.unsure:
            self._dialogue.say(
                "Mail that the filter is unsure of gets a keyword, which few mail programs show."
            )
            if self._dialogue.confirm(f"Move it to a folder {_UNSURE} instead?", default=True):
                is_there = connection.layout(account._replace(unsure=_UNSURE)).unsure
                instead = "Unsure mail will stay in the inbox"
                if made := _UNSURE if is_there else self._make(connection, _UNSURE, instead):
                    self._settings["unsure"] = made
        return connection.layout(self._account())

    def _make(self, connection: Connection, name: str, instead: str) -> str | None:
        try:
            return connection.create(name)
        except RefusedError as error:
            self._dialogue.warn(f"{error}. {instead}")
            return None

    def _show(self, layout: Layout) -> None:
        rows = []
        for folder in layout.folders.values():
            use = _USES.get(folder.role, "left alone")
            rows.append(
                (folder.name, f"{use}; new spam goes here" if folder == layout.junk else use)
            )
        self._dialogue.show_table(rows)
        for problem in layout.problems:
            self._dialogue.warn(problem)


def _count(connection: Connection, layout: Layout, roles: Sequence[Role]) -> int:
    count = 0
    for folder in layout.having(*roles):
        with suppress(RefusedError):  # the first pass names such a folder
            count += connection.status(folder).messages
    return count


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"
