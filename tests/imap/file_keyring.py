"""A backend for `keyring` that stands in for a desktop's, with its passwords in $VAULT."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        return _read().get(f"{service} {username}")

    def set_password(self, service, username, password):
        _write(_read() | {f"{service} {username}": password})

    def delete_password(self, service, username):
        _write({key: it for key, it in _read().items() if key != f"{service} {username}"})


def _read():
    path = Path(os.environ["VAULT"])
    return json.loads(path.read_text()) if path.exists() else {}


def _write(passwords):
    Path(os.environ["VAULT"]).write_text(json.dumps(passwords))
