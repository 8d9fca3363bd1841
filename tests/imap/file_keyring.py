"""A backend for `keyring` that stands in for a desktop's, with its passwords in $VAULT."""

import json
import os
from pathlib import Path

from keyring.backend import KeyringBackend


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        return json.loads(Path(os.environ["VAULT"]).read_text()).get(f"{service} {username}")

    def set_password(self, service, username, password):
        Path(os.environ["VAULT"]).write_text(json.dumps({f"{service} {username}": password}))
