"""The accounts in config.toml."""

import codecs
import difflib
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import platformdirs

from spamsvm.imap.errors import AccountError
from spamsvm.model.directory import create_file, replace_file
from spamsvm.store.transaction import cannot_write

TLS_PORT, STARTTLS_PORT = 993, 143
DIGEST_DAYS = {"never": 0, "daily": 1, "weekly": 7}

HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*")
_LARGEST = {"port": 65_535, "limit": 10**9, "alert_hours": 10**6}
_WANTED = {
    str: "a text in quotes",
    int: "a whole number",
    bool: "true or false",
    tuple: 'a list such as ["Work", "Lists/*"]',
}


class Account(NamedTuple):
    name: str
    host: str = ""
    user: str = ""
    port: int = TLS_PORT
    starttls: bool = False
    ca_file: str = ""
    fingerprint: str = ""
    password_command: str = ""
    secret_file: str = ""  # in place of the keyring
    oauth2: bool = False  # the command prints a token
    client_id: str = ""  # spamsvm gets the tokens itself
    issuer: str = ""
    scope: str = ""
    junk: str = ""
    unsure: str = ""
    exclude: tuple[str, ...] = ()
    sort: tuple[str, ...] = ()
    rescue: bool = False
    digest: str = "never"
    alert_command: str = ""
    alert_hours: int = 3  # without service, after which the user is told
    limit: int = 10_000  # how many of a folder's latest messages the first pass learns

    @property
    def address(self) -> str:
        return f"{self.user} at {self.host.lower()}"

    @property
    def command_to_add(self) -> str:
        return f"'spamsvm imap add {self.name}'"


def config_path(given: str | None) -> str:
    default = os.path.join(platformdirs.user_config_dir("spamsvm"), "config.toml")
    return os.path.expanduser(given or default)


def read_config(path: str) -> dict[str, Any]:
    """A missing file counts as an empty one."""
    try:
        tables = tomllib.loads(_text_of(path))
    except tomllib.TOMLDecodeError as error:
        raise AccountError(
            f"{path} is not valid TOML: {error}; put each text between straight quotes, "
            'as in host = "imap.example.org"'
        ) from None
    for name in tables:
        if name != name.lower() and name.lower() in ("imap", "serve", "web"):
            raise AccountError(f"{path}: write the heading {name} in small letters")
    return tables


def read_accounts(path: str) -> list[Account]:
    tables = read_config(path).get("imap", {})
    if not isinstance(tables, dict) or not all(isinstance(it, dict) for it in tables.values()):
        raise AccountError(f"{path}: give each account a heading with a name, such as [imap.home]")
    return [account_from(name, table, path) for name, table in tables.items()]


def chosen_accounts(names: Sequence[str], path: str) -> list[Account]:
    """Returns the accounts with these names, or else all."""
    known = {account.name: account for account in read_accounts(path)}
    if not known:
        raise AccountError(
            f"there is no account such as [imap.home] in {path}; set one up with 'spamsvm imap add'"
        )
    if unknown := [name for name in names if name not in known]:
        raise AccountError(f"there is no account {unknown[0]}; {path} has {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(names or known)]


def account_from(name: str, table: Mapping[str, Any], path: str) -> Account:
    """Checks the settings of one account of the file at `path`."""
    try:
        settings = {key: _checked(key, value) for key, value in table.items()}
        settings.setdefault("port", STARTTLS_PORT if settings.get("starttls") else TLS_PORT)
        account = Account(name, **settings)
        _check_together(account)
    except ValueError as error:
        raise AccountError(f"{path}, account {name}: {error}") from None

    def located(file: str) -> str:
        return file and os.path.join(os.path.dirname(path), os.path.expanduser(file))

    return account._replace(
        ca_file=located(account.ca_file), secret_file=located(account.secret_file)
    )


def save_account(name: str, settings: Mapping[str, Any] | None, path: str) -> None:
    """Adds settings to an account, or with None removes it. Comments and all else are kept."""
    import tomlkit

    document = tomlkit.parse(_text_of(path))
    tables = document.setdefault("imap", tomlkit.table(is_super_table=True))
    if settings is None:
        del tables[name]
    elif name in tables:
        tables[name].update(settings)
    else:
        tables[name] = settings
    write_file(path, tomlkit.dumps(document).encode())


def write_file(path: str, data: bytes) -> None:
    """Replaces a file whole or not at all, and keeps its mode. A new one is private."""
    target = os.path.realpath(path)
    try:
        os.makedirs(os.path.dirname(target), mode=0o700, exist_ok=True)
        create_file(target + ".new", like=target)
        with open(target + ".new", "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replace_file(target + ".new", target)
    except OSError as error:
        raise cannot_write(path, error) from error


def _text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise AccountError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise AccountError(f"{path} is not in UTF-8; save it again with that encoding") from None


def _checked(key: str, value: Any) -> Any:
    if key not in Account._field_defaults:
        raise ValueError(_advice_on_unknown(key, value))
    kind = type(Account._field_defaults[key])
    if kind is tuple and isinstance(value, str | list):
        value = (value,) if isinstance(value, str) else tuple(value)
    elif kind is int and isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if type(value) is not kind or (kind is tuple and not all(type(it) is str for it in value)):
        raise ValueError(f"{key} must be {_WANTED[kind]}")
    if kind is int and not 1 <= value <= _LARGEST[key]:
        raise ValueError(f"{key} must be from 1 to {_LARGEST[key]:,}")
    if kind is str and "\0" in value:
        raise ValueError(f"{key} holds a null character")
    if key == "fingerprint":  # programs show it in pairs, with colons or spaces
        value = re.sub(r"[:\s]", "", value).lower()
    elif key == "digest":
        value = value.lower()
    return value.strip() if kind is str else value


def _advice_on_unknown(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return 'a name with a dot needs quotes, as in [imap."example.org"]'
    if key == "password":
        return "a password is never kept in this file; use password_command or the keyring"
    known = list(Account._field_defaults)
    close = difflib.get_close_matches(key.lower(), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(known)}"
    return f"there is no setting {key}; {hint}"


def _check_together(account: Account) -> None:
    if not HOST.fullmatch(account.host):
        raise ValueError('host must be the server\'s name alone, such as "imap.example.org"')
    if not account.user or not account.user.isprintable():
        raise ValueError("user must be the name that you log in with, often your address")
    if account.oauth2 and not account.password_command:
        raise ValueError("oauth2 needs a password_command that prints an access token")
    if account.password_command and (account.client_id or account.secret_file):
        raise ValueError("a password_command goes with neither client_id nor secret_file")
    if account.issuer and not (account.client_id and account.issuer.startswith("https://")):
        raise ValueError("issuer must start with https://, and needs a client_id")
    if not re.fullmatch(r"([0-9a-f]{64})?", account.fingerprint):
        raise ValueError("fingerprint must be the certificate's SHA-256, which has 64 hex digits")
    if account.digest not in DIGEST_DAYS:
        raise ValueError('digest must be "daily", "weekly" or "never"')
