"""The web, as far as finding a server and OAuth need it: only HTTPS, even after a redirect."""

import ssl
from typing import Any

import requests

SECONDS = 10


def restrict(session: requests.Session, ca_file: str = "") -> None:
    """Also has the session trust what IMAP trusts, where the system keeps that in a file."""
    del session.adapters["http://"]
    session.mount("https://", _Trusting(ca_file or ssl.get_default_verify_paths().cafile))
    # Without these the library sends a login from ~/.netrc: at first, and after a redirect.
    session.auth = lambda request: request
    vars(session)["rebuild_auth"] = lambda request, _: request.headers.pop("Authorization", None)


class _Trusting(requests.adapters.HTTPAdapter):
    """A session's own `verify` gives way to the environment."""

    def __init__(self, ca_file: str | None) -> None:
        super().__init__()
        self._ca_file = ca_file

    def send(self, request: Any, *arguments: Any, **options: Any) -> requests.Response:
        options["verify"] = self._ca_file or True
        return super().send(request, *arguments, **options)
