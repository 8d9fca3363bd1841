"""The links that open the page. Each says, signed, whose mail it shows and for how long."""

import hashlib
import hmac
import os
import time
from contextlib import suppress
from typing import NamedTuple

from itsdangerous import BadData, URLSafeSerializer

from spamsvm.model import secrets
from spamsvm.model.directory import SAMPLES, create_file, replace_file
from spamsvm.store.transaction import cannot_write

_ADDRESS = "web.url"  # where the page was last served


class Viewer(NamedTuple):
    """Whoever holds a link."""

    user: str | None = None  # None is the owner or the administrator, who sees all
    expires: int | None = None

    @property
    def teaches(self) -> str:
        """Whose filter their corrections and rules change."""
        return self.user or ""


def link(directory: str, user: str | None = None, days: float | None = None) -> str | None:
    """Returns None if the page has never been served. Without `days`, the link lasts."""
    if not (address := served_at(directory)):
        return None
    expires = None if days is None else int(time.time() + days * 86_400)
    signer = _signer(secrets.key(directory, secrets.LINK_KEY))
    return f"{address}/?key={signer.dumps([user, expires])}"


def viewer_with(directory: str, token: str) -> Viewer | None:
    """Returns None if the token is forged, expired, or from before `revoke_all`."""
    with suppress(BadData):
        if key := secrets.existing_key(directory, secrets.LINK_KEY):
            viewer = Viewer(*_signer(key).loads(token))
            return viewer if viewer.expires is None or viewer.expires > time.time() else None
    return None


def form_token(token: str) -> str:
    """Returns what a form must carry, which no other site can know."""
    return hmac.new(token.encode(), b"form", "sha256").hexdigest()[:32]


def revoke_all(directory: str) -> None:
    secrets.key(directory, secrets.LINK_KEY, anew=True)


def served_at(directory: str) -> str | None:
    with suppress(OSError), open(os.path.join(directory, _ADDRESS), encoding="utf-8") as file:
        return file.read().strip() or None
    return None


def note_served_at(directory: str, address: str) -> None:
    path = os.path.join(directory, _ADDRESS)
    try:
        os.makedirs(directory, mode=0o700, exist_ok=True)
        create_file(f"{path}.new", like=os.path.join(directory, SAMPLES))
        with open(f"{path}.new", "w", encoding="utf-8") as file:
            file.write(f"{address}\n")
        replace_file(f"{path}.new", path)
    except OSError as error:
        raise cannot_write(directory, error) from error


def _signer(key: bytes) -> URLSafeSerializer:
    return URLSafeSerializer(key, signer_kwargs={"digest_method": hashlib.sha256})
