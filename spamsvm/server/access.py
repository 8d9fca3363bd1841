"""Who is asking, and in whose name they may."""

import os
import pwd
import socket
import struct
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address
from typing import NamedTuple

from spamsvm.model.personal import user_name
from spamsvm.server.log import log

_MAIL_NAME = "/etc/mailname"

Network = IPv4Network | IPv6Network


class Peer(NamedTuple):
    own_names: tuple[str, ...] | None = None  # None if they may speak for anyone
    why_not_teach: str = ""

    def acting_as(self, user: str) -> str:
        """Returns the user whose filter and history to use: the peer itself, if it may not name
        another. Refusing would leave the mail unjudged.
        """
        if self.own_names is None or not user or user in self.own_names:
            return user
        _log_once(self.own_names[0])
        return self.own_names[0]

    def teaching_refusal(self, user: str) -> str:
        """Returns why the peer may not teach this user's filter ("" is the site's), or ""."""
        if self.own_names is None or user in self.own_names:
            return self.why_not_teach
        return f"{self.own_names[0]} may teach only their own filter; see --trusted-account"


class Access:
    def __init__(self, accounts: Iterable[str], networks: Collection[Network]) -> None:
        self._trusted = {0, os.geteuid()}
        self._networks = networks
        for name in accounts:
            try:
                self._trusted.add(int(name) if name.isdecimal() else pwd.getpwnam(name).pw_uid)
            except KeyError:  # one unit serves sites with different mail programs
                log(f"there is no account {name} to trust")

    def of_account(self, uid: int) -> Peer:
        return Peer() if uid in self._trusted else Peer(_names_of(uid))

    def of_peer(self, connection: socket.socket) -> Peer:
        """Raises OSError if the peer has gone. TCP tells no account, only an address."""
        if connection.family == socket.AF_UNIX:
            return self.of_account(_peer_uid(connection))
        address = ip_address(connection.getpeername()[0])
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_loopback or any(address in network for network in self._networks):
            return Peer()
        return Peer(why_not_teach=f"{address} may not teach; see --allow-tell-from")


def _peer_uid(connection: socket.socket) -> int:
    """The uid is the second number of Linux's ucred, and of the xucred of macOS and FreeBSD."""
    level, option = (socket.SOL_SOCKET, socket.SO_PEERCRED) if sys.platform == "linux" else (0, 1)
    return int(struct.unpack_from("2I", connection.getsockopt(level, option, 128))[1])


@lru_cache(4096)
def _names_of(uid: int) -> tuple[str, ...]:
    """Returns the login name, also with the host's mail domain, as the Dovecot recipe adds it."""
    try:
        names = [pwd.getpwuid(uid).pw_name]
    except KeyError:
        return (f"uid {uid}",)
    with suppress(OSError, UnicodeError), open(_MAIL_NAME, encoding="utf-8") as file:
        names.append(f"{names[0]}@{file.readline().strip()}")
    return tuple(map(user_name, names))


@lru_cache(4096)
def _log_once(name: str) -> None:
    log(f"{name} named another user, and is answered as themselves; see --trusted-account")
